"""Checks each part of a deployment: that it starts, that something calls it, and that it gets its work done."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING

from scrapeline.monitoring.signals import STALLED_AFTER
from scrapeline.operations.faults.failures import Failures
from scrapeline.operations.faults.fault import (
    FETCHER,
    NO_TARGET,
    PARSER,
    PUBLISHER,
    RENDER,
    SCHEDULER,
    SUBMISSIONS,
    SWEEP,
    Checkup,
    Fault,
    named,
)
from scrapeline.operations.faults.open_runs import open_runs
from scrapeline.operations.figures import span
from scrapeline.operations.text import one_line
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import MissingPermission, StoreError
from scrapeline.targets.units import MINUTE

if TYPE_CHECKING:
    from scrapeline.operations.workspace import Deployment

CHECK_EVERY = 30.0
_UNSERVED_AFTER = 4 * MINUTE
_UNSWEPT_AFTER = 3 * MINUTE
_TIME_TO_START_A_TASK = 6 * MINUTE
"""For the queue's metric, the alarm on it, and the pull of the image."""
_TASKS_SEEN = 15 * MINUTE
_NO_WORK: dict[str, object] = {
    SCHEDULER: {"target": NO_TARGET},
    FETCHER: {"Records": []},
    PARSER: {"Records": []},
    PUBLISHER: {"target": NO_TARGET},
}
"""Events for which a function of any release starts, and then does nothing. The sweep is started every minute."""
_NOT_ALLOWED = (
    "Some errors may go unseen, since you may not read the logs or try every function. "
    "A deploy of this version adds that to the operator's policy."
)


def check_up(workspace: Workspace) -> Checkup:
    """It is at most `CHECK_EVERY` seconds old. On one machine it is empty: there an error ends the command."""
    pipeline, deployment = workspace.pipeline, workspace.deployment
    if deployment is None:
        return Checkup()
    if not workspace.is_operator:
        return Checkup(gaps=["The functions were not checked. That takes an operator."])
    period = pipeline.clock.now() // CHECK_EVERY
    return pipeline.cache.get("checkup", period, lambda: _Examination(pipeline, deployment).run())


class _Examination:
    def __init__(self, pipeline: Pipeline, deployment: "Deployment") -> None:
        self._pipeline, self._deployment, self._account = pipeline, deployment, deployment.account
        deployed = pipeline.project.names()
        states = {name: state for name, state in pipeline.states.all().items() if name in deployed}
        self._now, self._runs = pipeline.clock.now(), open_runs(pipeline, states)
        self._failures = Failures(pipeline, deployment, states, self._runs)
        self._gaps: set[str] = set()

    def run(self) -> Checkup:
        parts = (SCHEDULER, FETCHER, PARSER, RENDER, SWEEP, PUBLISHER)
        with ThreadPoolExecutor(len(parts)) as pool:
            faults = [fault for found in pool.map(self._examine, parts) for fault in found]
        return Checkup(faults, sorted(self._gaps))

    def _examine(self, part: str) -> list[Fault]:
        faults = self._tried(self._switches, part) or []
        if part == SWEEP and faults:
            return faults
        if dead := self._tried(self._start, part):
            return [*faults, *dead]
        logged = self._tried(self._failures.of, part)
        return [*faults, *((self._tried(self._symptoms, part) or []) if logged is None else logged)]

    def _tried(self, check: Callable[[str], Iterable[Fault]], part: str) -> list[Fault] | None:
        """None if the check could not be made."""
        try:
            return list(check(part))
        except MissingPermission:
            self._gaps.add(_NOT_ALLOWED)
        except StoreError as error:
            self._gaps.add(f"{named(part)} could not be checked. {error}")
        return None

    def _switches(self, part: str) -> Iterator[Fault]:
        names = self._deployment.names
        if part == SWEEP and not self._account.schedules().get(names.sweep_schedule):
            yield Fault(
                SWEEP,
                "The sweep's schedule is switched off or missing. Switch it on in EventBridge Scheduler; "
                "a deploy does not undo that.",
            )
        if part not in (FETCHER, PARSER):
            return
        mappings = self._account.mappings(part)
        queues: dict[str, str | None] = {names.parse_queue: None}
        if part == FETCHER:
            kinds, targets = (names.fetch_queue, names.urgent_queue), self._pipeline.project.names()
            queues = {kind(target): target for kind in kinds for target in targets}
            queues[names.submissions_queue] = SUBMISSIONS
        for queue, target in queues.items():
            if (mapping := mappings.get(queue)) and mapping.is_off:
                fix = f"aws lambda update-event-source-mapping --uuid {mapping.id} --enabled"
                yield Fault(
                    part, f"The mapping of the queue {queue} is switched off. To switch it on: {fix}", target
                )
        # A deploy makes a new target's mapping last, so one is missed only once a run has waited for it.
        for each in self._runs:
            queue = names.fetch_queue(each.target.name) if part == FETCHER else names.parse_queue
            if queue not in mappings and each.unserved_for(part) >= _UNSERVED_AFTER:
                yield Fault(part, f"No mapping leads from the queue {queue} to the {part}.", each.target.name)

    def _start(self, part: str) -> Iterator[Fault]:
        if part == RENDER:
            yield from self._render_service()
        elif part in _NO_WORK:
            call = partial(self._account.error_from, part, _NO_WORK[part])
            if error := call() and call():  # Twice, since one call may meet a passing error.
                yield Fault(part, f"{named(part)} fails whenever it is called: {one_line(error, 600)}")

    def _render_service(self) -> Iterator[Fault]:
        waiting = [each for each in self._runs if each.needs(RENDER)]
        if not (waiting and self._account.is_render_queue_unread()):
            return
        try:
            stops = self._account.render_task_failures(self._now - _TASKS_SEEN)
            why = f"Its last task stopped: {stops[-1]}" if stops else self._account.render_service_news()
        except MissingPermission:
            stops, why = [], _NOT_ALLOWED
        for each in waiting:
            if len(stops) > 1 or each.unserved_for(RENDER) >= _TIME_TO_START_A_TASK:
                explanation = f"{named(RENDER)} does not start, and pages wait for it. {why}"
                yield Fault(RENDER, one_line(explanation + self._last_words(stops), 900), each.target.name)

    def _last_words(self, stops: list[str]) -> str:
        """A container that dies at its start prints a traceback, whose lines are events apart."""
        lines = self._deployment.logs.read(RENDER, self._now - _TASKS_SEEN, all_of=["Error"]) if stops else ()
        said = [line.message for line in lines if not line.fields and not line.message.startswith(" ")]
        return f" Its log says: {said[-1]}" if said else ""

    def _symptoms(self, part: str) -> Iterator[Fault]:
        """What the store alone shows, for whoever cannot read the logs."""
        for each in self._runs:
            name = each.target.name
            if part == SWEEP and (late := each.unswept_for()) >= _UNSWEPT_AFTER:
                yield Fault(part, f"{named(part)} is {span(late)} late for run {each.run.id}.", name)
            elif part in (FETCHER, PARSER) and (waited := each.unserved_for(part)) >= _UNSERVED_AFTER:
                explanation = (
                    f"{named(part)} has taken none of the jobs that have been due for {span(waited)}."
                )
                yield Fault(part, explanation, name, is_lasting=waited >= STALLED_AFTER)
            elif part == PUBLISHER and each.needs(part) and not self._pipeline.is_leased(each.run):
                # The sweep makes the same call every minute, but does not wait for its answer.
                error = self._account.error_from(part, {"target": name})
                if error:
                    yield Fault(part, f"{named(part)} fails: {one_line(error, 600)}", name)
