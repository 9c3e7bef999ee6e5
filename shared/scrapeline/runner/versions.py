"""When a worker must give way to an edit of its target."""

from contextlib import suppress

from scrapeline.storage.target_states import TargetStates
from scrapeline.targets import Project, Target, TargetError


class VersionCheck:
    """An edit alone changes no run. But whoever resumes or reopens one, from any process, means today's files."""

    def __init__(self, project: Project, states: TargetStates, target: Target, for_submissions: bool) -> None:
        """`project` must notice edits. Whoever submits means today's files too, so for that any edit counts."""
        self._for_submissions = for_submissions
        self._project, self._states, self._target = project, states, target
        self._checked_at = self._last_command()

    def newer(self) -> Target | None:
        """Ask once a batch has been received: a command marks the run before it sends any message."""
        if (command := self._last_command()) != self._checked_at or self._for_submissions:
            with suppress(TargetError):  # A run outlasts a broken or removed file.
                if (latest := self._project.target(self._target.name)) != self._target:
                    return latest
            self._checked_at = command
        return None

    def _last_command(self) -> object:
        state = self._states.get(self._target.name)
        return state.resumed_at, state.run and (state.run.id, state.run.reopened)
