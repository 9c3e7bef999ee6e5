"""Proposes new selectors for a target whose site has changed. It makes no request."""

from dataclasses import dataclass, field

from scrapeline.operations.errors import NeverRun, Unavailable
from scrapeline.operations.repair.last_good import LastGood
from scrapeline.operations.workspace import Workspace
from scrapeline.repair.findings import RepairFinding
from scrapeline.repair.pages import repair_page_type
from scrapeline.targets import Target


@dataclass
class RepairReport:
    run: str
    revision: str
    pages: dict[str, int] = field(default_factory=dict)
    """How many pages were compared, by page type."""
    findings: list[RepairFinding] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """What could not be looked at, and why."""

    def needs_a_run(self, *, is_paused: bool) -> bool:
        """Whether links are mended. A reparse requests nothing, so it follows them only for a paused run."""
        return not is_paused and any("follow" in finding.path[2:3] for finding in self.findings)


def diagnose(
    workspace: Workspace, target: Target, *, known_from: str | None = None, pages: int
) -> RepairReport:
    """Finds a target's broken selectors, and proposes repairs.

    `target` is the local file, deployed or not.
    """
    if (run := workspace.pipeline.states.get(target.name).run) is None:
        raise NeverRun(target.name)
    last_good = LastGood(workspace, target, run, known_from, pages=pages)
    diagnosis = RepairReport(run.id, last_good.revision)
    for name, page in target.pages.items():
        cases = last_good.cases(name)
        diagnosis.pages[name] = len(cases)
        diagnosis.findings += repair_page_type(target, name, cases)
        if not cases:
            diagnosis.unchecked.append(
                f"pages.{name}: the run has no capture of a page that the dataset knows."
            )
        elif page.parser:
            diagnosis.unchecked.append(f"pages.{name}.parser: Python is not repaired.")
        elif not page.reads_rows and any(case.part.document.is_pdf for case in cases):
            diagnosis.unchecked.append(f"pages.{name}: selectors for a PDF's text are not repaired.")
        if cases and any(follow.each and follow.each.rows for follow in page.follow):
            diagnosis.unchecked.append(f"pages.{name}.follow: links in a table's rows are not repaired.")
        if cases and page.follow and not any(case.before for case in cases):
            diagnosis.unchecked.append(
                f"pages.{name}.follow: the captures that show its old links have expired."
            )
    if not any(diagnosis.pages.values()):
        raise Unavailable(
            f"Run {run.id} has no capture of a page that dataset {last_good.revision} knows. Captures expire, "
            f"and `run {target.name}` makes new ones. If the addresses have changed too, use `suggest`."
        )
    return diagnosis
