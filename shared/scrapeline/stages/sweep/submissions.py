"""The sweep of a target's submissions, of which thousands may be open."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.invoking import Invoke
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports.documents import DocumentKind
from scrapeline.runs.run import Run
from scrapeline.stages.sweep.sweeper import sweep_submission

MOST_IN_A_SWEEP = 200
"""Of one target. Workers prompt the sweep of each that needs one, so the regular sweep is only the fallback."""


@dataclass
class SweptSoFar:
    submission: str = ""


SWEPT_SO_FAR = DocumentKind("submissions-swept", SweptSoFar)


def next_in_turn(pipeline: Pipeline, name: str) -> list[Run]:
    """All that are open or not yet archived. Where those are too many, each sweep goes on from the one before."""
    cursors = SWEPT_SO_FAR.register(pipeline.backend.documents)
    after = cursors.get(name).submission
    runs = list(islice(pipeline.runs.open_submissions(name, after=after), MOST_IN_A_SWEEP))
    if (last := runs[-1].id if len(runs) == MOST_IN_A_SWEEP else "") != after:
        cursors.put(name, SweptSoFar(last))
    return runs


def sweep_submissions(
    pipeline: Pipeline,
    name: str,
    runs: Iterable[Run | None],
    deadline: Deadline,
    invoke: Invoke | None = None,
) -> None:
    """One's error does not stop the others, and is raised at the end."""
    has_news, failure = False, None
    for run in filter(None, runs):
        if deadline.has_passed(pipeline.clock.now()):
            break
        try:
            has_news |= sweep_submission(pipeline, run, deadline).is_announced and not run.is_announced
        except Exception as error:
            failure = error
    if has_news and invoke:
        invoke("publisher", name)
    if failure:
        raise failure
