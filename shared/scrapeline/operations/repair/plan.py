"""A repair that is shown to someone first, and applied later if nothing has changed in between."""

import hashlib
import threading
from typing import NamedTuple

from scrapeline.operations import runs
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict
from scrapeline.operations.repair.proposals import RepairReport, diagnose
from scrapeline.operations.repair.target_file import TargetFile
from scrapeline.operations.reparse import reparse
from scrapeline.operations.workspace import Workspace

_PAGES_COMPARED = 60


class RepairPlan(NamedTuple):
    target: str
    report: RepairReport
    file: TargetFile
    text: str | None
    """The file as it would be. None if nothing is proposed."""

    @property
    def fingerprint(self) -> str:
        """It differs if the file does, or what would be made of it."""
        return hashlib.sha256(f"{self.file.digest} {self.text}".encode()).hexdigest()


def plan(workspace: Workspace, name: str) -> RepairPlan:
    """For the workspace's own copy of the target, which with `env` is the deployed one."""
    target = workspace.target(name)
    file = TargetFile(workspace.pipeline.project, name)
    report = diagnose(workspace, target, pages=_PAGES_COMPARED)
    has_proposals = any(finding.locator for finding in report.findings)
    return RepairPlan(name, report, file, file.with_repairs(report.findings) if has_proposals else None)


def apply(
    workspace: Workspace, plan: RepairPlan, *, by: str, stop: threading.Event | None = None
) -> runs.RunHandle | None:
    """Writes the file, and parses the latest run again. If links were mended, it starts a new run instead."""
    if workspace.env or plan.text is None:
        raise Conflict(f"There is nothing here to write. In the project, use `repair {plan.target} --write`.")
    plan.file.write(plan.text)
    mended = ", ".join(finding.key for finding in plan.report.findings if finding.locator)
    record_action(workspace, plan.target, by, "repair --write", mended)
    if plan.report.needs_a_run(is_paused=bool(workspace.pipeline.states.get(plan.target).paused)):
        return runs.start(workspace, plan.target, by=by)
    return reparse(workspace, plan.target, by=by, stop=stop).run
