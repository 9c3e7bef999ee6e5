"""Parses a record's capture again, and sees whether it gives the same record."""

from itertools import groupby
from typing import Any, NamedTuple

from scrapeline.datasets.diff import differences
from scrapeline.operations.errors import Unavailable, UsageError
from scrapeline.operations.evidence.tracing import Trace
from scrapeline.operations.reparse import job_behind, parse_stored
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.ids import is_submission
from scrapeline.sandbox import Unparsed
from scrapeline.stages.publish import rows_of


class Reproduction(NamedTuple):
    id: str
    same_parser: bool
    differences: dict[str, tuple[Any, Any]]
    """The stored value, and the one that the capture gives now."""
    failure: str | None = None

    @property
    def holds(self) -> bool:
        return not (self.differences or self.failure)


def reproduce(workspace: Workspace, trace: Trace) -> list[Reproduction]:
    if not trace.rows:
        raise UsageError(
            "--reproduce needs a record: give its id, or the URL of a page that has published records."
        )
    target, backend = workspace.target(trace.target), workspace.pipeline.backend
    of, results = trace.rows[0].meta["run"], []
    run = (
        workspace.pipeline.runs.get(of)
        if is_submission(of)
        else workspace.pipeline.states.get(target.name).run
    )
    if run is None:
        raise Unavailable(
            "The record's submission has expired. The target's `retention` says how long one lasts."
        )
    for _, group in groupby(sorted(trace.rows, key=lambda row: row.capture), key=lambda row: row.capture):
        rows = list(group)
        if rows[0].page not in target.pages:
            raise Unavailable(f"{target.name} no longer has the page type {rows[0].page!r}.")
        job = job_behind(rows[0], backend.jobs.get([rows[0].meta["job"]]))
        if job is None:
            raise Unavailable(
                "The record's job has expired. The target's `retention` says how long one lasts."
            )
        ((_, outcome),) = parse_stored(workspace, target, run, [job])
        if isinstance(outcome, Unparsed) and outcome.damaged:
            raise Unavailable(trace.why_no_capture or outcome.detail)
        found = {} if isinstance(outcome, Unparsed) else rows_of(backend.records, target, outcome, as_in=rows)
        for row in rows:
            same_parser = row.meta["parser_version"] == target.parser_version(row.page)
            if again := found.get(row.id):
                results.append(Reproduction(row.id, same_parser, differences(row.values, again.values)))
            else:
                why = (
                    outcome.detail
                    if isinstance(outcome, Unparsed)
                    else "The capture gives no record of this key."
                )
                results.append(Reproduction(row.id, same_parser, {}, why))
    return results
