"""Starting, following and ending runs."""

from collections.abc import Callable, Iterator, Mapping
from threading import Event

from scrapeline.client.arguments import Count, Name, Seconds
from scrapeline.client.connection import Methods, public
from scrapeline.client.results import RunResult, result_after, result_of, results_after
from scrapeline.operations import runs, submissions
from scrapeline.operations.views import ProgressView, RunView, progress_view, run_view


class RunMethods(Methods):
    @public
    def run(
        self,
        target: Name,
        *,
        args: Mapping[Name, str] | None = None,
        limit: Count | None = None,
        partial: bool = False,
        wait: bool = True,
        timeout: Seconds | None = None,
    ) -> RunResult:
        """Starts a run, or joins the open one. With `limit` it is a trial of that many pages.

        A `partial` run adds and updates records, and removes none that it did not reach.
        """
        self._workspace.warm_up()
        if run := runs.start(self._workspace, target, by=self._by, args=args, trial=limit, partial=partial):
            return result_after(run, wait, timeout)
        # The latest run's outcome is not this call's, and must not pass for fresh data.
        paused = self._workspace.pipeline.states.get(target).paused
        why = f"No run was started, because the target is paused: {paused}"
        return RunResult(target=target, ok=False, paused=paused, attention=[why])

    @public
    def wait(
        self,
        id: Name,
        *,
        timeout: Seconds | None = None,
        stop: Event | None = None,
        on_progress: Callable[[ProgressView], object] | None = None,
    ) -> RunResult:
        """Waits until a run or a submission has ended, or its target has paused.

        A timeout raises `WaitTimeout`, and setting `stop` raises `Interrupted`. Either way the work goes on.
        """

        def show(progress: runs.Progress) -> None:
            if on_progress:
                on_progress(progress_view(progress))

        run = runs.join(self._workspace, id)
        return result_of(run.wait(timeout=timeout, stop=stop, on_progress=show if on_progress else None))

    @public
    def result(self, id: Name) -> RunResult:
        """How a run or a submission stands now. It does not wait."""
        return result_of(runs.outcome_so_far(self._workspace, runs.get(self._workspace, id)))

    @public
    def runs(self, target: Name) -> Iterator[RunView]:
        """The target's runs, oldest first, with the scheduled ones that were skipped."""
        history = self._workspace.pipeline.runs.history(self._workspace.known(target))
        return (run_view(run, run.ledger) for run in history)

    @public
    def pause(self, target: Name, *, reason: Name = "an operator asked for it.") -> None:
        """Stops the target's requests within seconds."""
        runs.pause(self._workspace, target, reason, by=self._by)

    @public
    def resume(self, target: Name, *, wait: bool = True, timeout: Seconds | None = None) -> RunResult | None:
        """Lifts a pause, and sees the open run and submissions through. None if no run is open."""
        workspace = self._workspace
        run = runs.resume(workspace, target, by=self._by)
        # On AWS they go on by themselves, and here only for as long as the client is open.
        waiting = submissions.join_all(workspace, target) if wait and not workspace.env else []
        results = results_after([*waiting, run] if run else waiting, wait, timeout)
        return results[-1] if run else None

    @public
    def cancel(self, target: Name, *, wait: bool = True, timeout: Seconds | None = None) -> RunResult | None:
        """Ends the open run. None if no run is open."""
        run = runs.cancel(self._workspace, target, by=self._by)
        return result_after(run, wait, timeout) if run else None
