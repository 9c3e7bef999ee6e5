"""Trying a parser, mending it, and running it over stored captures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scrapeline.client.arguments import Count, Name, Seconds, Text, When, as_text
from scrapeline.client.connection import Methods, public
from scrapeline.client.results import RepairResult, ReparsePreview, ReparseResult, result_of
from scrapeline.operations import authoring, datasets, repair, reparse
from scrapeline.operations.runs import outcome_of
from scrapeline.operations.views import BackfillView, backfill_view, repair_view, shadow_view
from scrapeline.targets import Project, Target
from scrapeline.targets.scope import Scope


class MendingMethods(Methods):
    """All but `check` and `reparse` use the target's file in the project's folder, also with `env`."""

    @public
    def check(self, *targets: Name) -> list[dict[str, Any]]:
        """Validates targets and replays their fixtures. Each has `ok`, `problems`, `warnings` and `findings`."""
        pipeline, folder = self._workspace.pipeline, self._connection.folder
        results = authoring.check(pipeline.project, pipeline.backend.secrets, targets, fixtures_in=folder)
        return [result.view() for result in results]

    @public
    def try_page(
        self,
        target: Name,
        source: str | Path,
        *,
        page: Name | None = None,
        url: str | None = None,
        context: Mapping[Name, str] | None = None,
    ) -> dict[str, Any]:
        """What the target makes of a URL, a saved file or a job's capture, and why, as `try --json` gives it."""
        folder, edited = self._connection.folder, self._edited(target)
        wanted = authoring.SampleSource(str(source), page, url, context or {})
        sample = authoring.get_sample(folder, self._workspace.env, edited, wanted)
        return authoring.try_sample(edited, Scope(folder, edited), sample).view()

    @public
    def repair(
        self, target: Name, *, write: bool = False, known_from: When | None = None, limit: Count = 60
    ) -> RepairResult:
        """Proposes selectors that find the last published values. With `write`, they go into the target's file."""
        edited, file = self._edited(target), repair.TargetFile(Project(self._connection.folder), target)
        found = repair.diagnose(self._workspace, edited, known_from=as_text(known_from), pages=limit)
        diff: list[str] = []
        if any(finding.locator for finding in found.findings):
            diff = file.diff(text := file.with_repairs(found.findings))
            if write:
                file.write(text)
        findings = list(map(repair_view, found.findings))
        return RepairResult(findings=findings, unchecked=found.unchecked, diff="\n".join(diff))

    @public
    def preview_reparse(
        self, target: Name, *, limit: Count | None = None, since: When | None = None
    ) -> ReparsePreview:
        """What `reparse` would change, on all pages or on a sample of `limit`. It changes nothing."""
        edited = self._edited(target)
        earlier = self._backfills(edited, as_text(since), store=False)
        return ReparsePreview(
            latest=shadow_view(reparse.shadow_run(self._workspace, edited, limit=limit)), earlier=earlier
        )

    @public
    def reparse(
        self,
        target: Name,
        *,
        since: When | None = None,
        accept: bool = False,
        reason: Text = "",
        timeout: Seconds | None = None,
    ) -> ReparseResult:
        """Runs today's parser over the latest run's captures, and with `since` over earlier datasets' too.

        With `accept`, even what the gate would hold is published.
        """
        workspace, start = self._workspace, as_text(since)
        if start:
            reparse.revisions_since(workspace, target, start)  # A bad one is refused before anything changes.
        run = reparse.reparse(workspace, target, by=self._by).run
        if run and run.wait(timeout=timeout).held and accept:
            datasets.accept(workspace, target, reason, by=self._by)
        outcome, earlier = outcome_of(workspace, target), []
        if outcome.is_settled:
            earlier = self._backfills(
                workspace.target(target), start, store=True, accept=accept, reason=reason
            )
        latest = result_of(outcome)
        return ReparseResult(
            ok=bool(latest.ok) and not any(each["held"] for each in earlier), latest=latest, earlier=earlier
        )

    def _backfills(
        self, target: Target, since: str | None, *, store: bool, accept: bool = False, reason: str = ""
    ) -> list[BackfillView]:
        workspace = self._workspace
        return [
            backfill_view(
                reparse.backfill(
                    workspace, target, revision, store=store, by=self._by, accept=accept, reason=reason
                )
            )
            for revision in (reparse.revisions_since(workspace, target.name, since) if since else ())
        ]

    def _edited(self, name: str) -> Target:
        return Project(self._connection.folder).target(name)
