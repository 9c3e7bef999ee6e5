"""Runs the commands over moto, with the rig in the place of Lambda."""

from types import SimpleNamespace

from scrapeline.operations.workspace import LocalWorkspace, Workspace


class RigWorkspace(Workspace):
    def __init__(self, rig, pipeline):
        super().__init__(pipeline, None)
        self._rig = rig

    def launch(self, target):
        pass

    deliver_events = LocalWorkspace.deliver_events
    default_actor = LocalWorkspace.default_actor

    def work_on(self, run, target):
        def finish(seconds):
            self._rig.sandbox.close()
            if run.is_submission:
                self._rig.finish_submissions(run.target)
            elif target:
                self._rig.finish(run.target)
            else:
                self._rig.sweep(run.target)
            if target:
                self.deliver_events(target.name)
            return True

        return SimpleNamespace(wait=finish)
