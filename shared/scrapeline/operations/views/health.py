"""How a target and its environment stand, and what has happened lately."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from scrapeline.extract.timestamps import iso
from scrapeline.monitoring.log_lines import LogLine
from scrapeline.operations.savings import Savings
from scrapeline.operations.views.datasets import LoadView, load_view
from scrapeline.operations.views.runs import RunView, jobs_view, run_view
from scrapeline.runs.target_state import TargetState

if TYPE_CHECKING:
    from scrapeline.operations.actions import LoggedAction
    from scrapeline.operations.health import Diagnosis, DoctorFinding, Status

LogView = dict[str, Any]
"""`time`, `source`, `level` and `message`, and whatever else the line has."""


class DiagnosisView(TypedDict):
    pattern: str
    explanation: str
    command: str


class StatusView(TypedDict):
    """A target, with its latest run. An empty `diagnosis` means that nothing needs attention."""

    target: str
    owner: str | None
    condition: str
    run: RunView | None
    paused: str | None
    parked_because: list[str]
    dataset: str | None
    held: str | None
    adaptive: Savings | None
    loads: list[LoadView]
    next_run: str | None
    robots_permission: str | None
    vitals: dict[str, float | None]
    signals: dict[str, Any] | None
    diagnosis: list[DiagnosisView]


class PauseView(TypedDict):
    """`paused` is the reason."""

    target: str
    paused: str | None


class DoctorView(TypedDict):
    check: str
    verdict: str
    detail: str


class ActionView(TypedDict):
    """Something that a person or a program did to a target."""

    at: str
    by: str
    action: str
    detail: str


def status_view(
    found: "Status", diagnoses: Sequence["Diagnosis"], pastable: Callable[[str], str] = "scrapeline {}".format
) -> StatusView:
    """`pastable` makes a whole command of the words after `scrapeline`."""
    run, state, target = found.run, found.state, found.target
    return {
        "target": found.name,
        "owner": target.about.owner if target else None,
        "condition": found.condition,
        "run": {**run_view(run, run.ledger), "jobs": jobs_view(found.tally.states)} if run else None,
        "paused": state.paused,
        "parked_because": list(found.parked_because),
        "dataset": state.dataset or None,
        "held": state.held.revision if state.held else None,
        "adaptive": found.savings,
        "loads": list(map(load_view, found.loads)),
        "next_run": iso(found.next_firing) if found.next_firing else None,
        "robots_permission": target.fetch.robots_permission if target else None,
        "vitals": found.vitals._asdict(),
        "signals": asdict(found.signals) if found.signals else None,
        "diagnosis": [
            {"pattern": each.pattern, "explanation": each.explanation, "command": pastable(each.command)}
            for each in diagnoses
        ],
    }


def pause_view(name: str, state: TargetState) -> PauseView:
    return {"target": name, "paused": state.paused}


def doctor_view(finding: "DoctorFinding") -> DoctorView:
    return {"check": finding.check, "verdict": finding.verdict, "detail": finding.detail}


def log_view(line: LogLine) -> LogView:
    own = {"time": iso(line.at), "source": line.source, "level": line.level, "message": line.message}
    return own | {name: value for name, value in line.fields.items() if name not in own}


def action_view(action: "LoggedAction") -> ActionView:
    return {"at": iso(action.at), "by": action.by, "action": action.verb, "detail": action.detail}
