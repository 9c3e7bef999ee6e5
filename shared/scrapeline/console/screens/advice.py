"""Turns the command that a diagnosis advises into a button, wherever the console can do the same."""

from typing import NamedTuple

from scrapeline.console.frame import TargetHealth, count, target_url
from scrapeline.operations.health import Diagnosis


class Advice(NamedTuple):
    title: str
    explanation: str
    command: str
    button: str = ""
    """Empty if only a terminal can do it."""
    address: str = ""
    acts: bool = False
    """Whether the button sends a form, and is no link."""


def advice_for(target: TargetHealth) -> list[Advice]:
    return [_advice(target, diagnosis) for diagnosis in target.diagnoses]


def _advice(target: TargetHealth, diagnosis: Diagnosis) -> Advice:
    name, status = target.name, target.status
    title = "" if diagnosis.is_a_concern else diagnosis.pattern.capitalize()
    advice = Advice(title, diagnosis.explanation, diagnosis.command)

    def button(label: str, *path: str, acts: bool = False, **query: str) -> Advice:
        return advice._replace(button=label, address=target_url(name, *path, **query), acts=acts)

    match diagnosis.command.split():
        case ["run", _]:
            return button("Go on with the run" if target.is_open else "Run again", "run", acts=True)
        case ["resume", _]:
            return button("Resume", "resume", acts=True)
        case ["load", _]:
            return button("Load again", "load", acts=True)
        case ["repair", _]:
            return button("See the proposed repair", "repair")
        case ["review", "list", _] if diagnosis.is_a_concern and (waiting := target.in_review):
            explanation = f"{count(waiting, 'record')} {'waits' if waiting == 1 else 'wait'} for review."
            return button("Review the records", "review")._replace(explanation=explanation)
        case ["review", "list", _]:
            return button("Review the records", "review")
        case ["dlq", "list", _] if diagnosis.is_a_concern and (dead := target.dead_letters):
            explanation = f"The run gave up on {count(dead, 'page')}."
            return button("See the dead letters", "dead-letters")._replace(explanation=explanation)
        case ["dlq", "list", _, *failure]:
            return button("See the dead letters", "dead-letters", failure="".join(failure[1:]))
        case ["jobs", _] if status.run:
            return button("See the run's pages", "runs", status.run.id)
        case ["runs", _]:
            return button("See the runs", "runs")
        case ["changes", _, "--to", _] if diagnosis.is_a_concern and (held := status.state.held):
            why = "It was rolled back." if held.was_rolled_back else "The gate found signs of a broken site."
            explanation = f"{why} Consumers keep the dataset before, until someone decides."
            return button("See why it is held", "held")._replace(
                title="A run is held", explanation=explanation
            )
        case ["changes", *_]:
            return button("See why it is held", "held")
    return advice
