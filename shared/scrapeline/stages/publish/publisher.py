"""Takes a run from its last job to its dataset. Nothing shows until the one write that moves the pointer."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from scrapeline.datasets.gate.sample import Sample
from scrapeline.datasets.gate.verdict import pass_judgement
from scrapeline.datasets.known import KnownIndex
from scrapeline.datasets.manifest import Manifest
from scrapeline.datasets.refetch.history import Refetching
from scrapeline.datasets.removal import Absence, reachable
from scrapeline.jobs import stored
from scrapeline.jobs.ids import new_token
from scrapeline.jobs.ledger import INCOMPLETE, Ledger
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import MissingBlob
from scrapeline.runs import lifecycle
from scrapeline.runs.events import Event, EventKind
from scrapeline.runs.run import Publication, Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import Held, TargetState
from scrapeline.stages.deliver import call_for_attention
from scrapeline.stages.publish import pages
from scrapeline.stages.publish.adaptive import AdaptivePages
from scrapeline.stages.publish.draft import Draft, DraftStep, new_manifest
from scrapeline.stages.publish.merge import Merge
from scrapeline.stages.publish.other_args import warning_of_other_args
from scrapeline.storage.columns import columns_by_version
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target

_SAVE_EVERY = 30.0


def publish(pipeline: Pipeline, name: str, deadline: Deadline) -> None:
    """Goes on until the run is published or held, or the deadline passes. Does nothing if another worker is at it."""

    def take_lease(run: Run) -> Run | None:
        is_free = run.state is RunState.PUBLISHING and not pipeline.is_leased(run)
        return run.but(lease=pipeline.new_lease()) if is_free else None

    target, latest = pipeline.target(name), pipeline.states.get(name).run
    if not (target and latest and latest.state is RunState.PUBLISHING):
        return
    if run := pipeline.runs.change(latest.id, take_lease):
        try:
            _Publisher(pipeline, target, run, pipeline.states.get(name).dataset, deadline).run()
        finally:
            pipeline.runs.release(run.id, pipeline.worker)


class _Publisher:
    def __init__(
        self, pipeline: Pipeline, target: Target, run: Run, current: str, deadline: Deadline
    ) -> None:
        self._pipeline, self._target, self._run, self._deadline = pipeline, target, run, deadline
        self._revisions = Revisions(pipeline.backend.blobs, target.name)
        self._base = self._revisions.manifest(current) if current else None
        self._saved_as, self._saved_at = run.draft, pipeline.clock.now()
        draft = self._saved_draft()
        # A rollback or an acceptance may have moved the pointer from under it.
        if draft is None or draft.manifest.base != current:
            draft = Draft(new_manifest(target, run.id, self._base, pipeline.clock.now()))
            draft.manifest.columns = columns_by_version(pipeline.backend.documents, target)
            for page in target.adaptive_pages:
                before = self._base.refetching.get(page) if self._base else None
                draft.manifest.refetching[page] = before.for_next_run() if before else Refetching()
            if run.partial:
                draft.manifest.partial = True
                draft.manifest.last_full = self._base.full_baseline if self._base else None
        self._draft = draft

    def _saved_draft(self) -> Draft | None:
        try:
            text = self._saved_as and self._pipeline.backend.blobs.read(self._saved_as).decode()
        except MissingBlob:
            return None
        return stored.from_json(Draft, text) if text else None

    def run(self) -> None:
        for _ in self._steps():
            if not self._save() or (self._draft.step is not DraftStep.COMMIT and self._is_out_of_time()):
                return
        # All that follows comes from a draft that is final, so a publisher that stalled would write the same.
        manifest, backend = self._draft.manifest, self._pipeline.backend
        self._revisions.write_manifest(manifest)
        self._revisions.delete_unused_files(manifest, spare=self._saved_as)
        ended = self._pipeline.runs.change_with_target(self._run.id, partial(self._commit, self._warning()))
        if ended is None or (publication := ended.publication) is None:
            return
        backend.blobs.delete([self._saved_as])
        # The next merge finds any stale records that there is no time to delete here.
        for part in () if publication.is_held else manifest.parts:
            if part.has_notes and not self._is_out_of_time():
                backend.records.drop(self._revisions.notes(manifest.revision, part).stale)

    def _steps(self) -> Iterator[None]:
        draft, base, jobs = self._draft, self._base, self._pipeline.backend.jobs
        if draft.step is DraftStep.COMMIT:
            return
        listed = (
            (yield from pages.gather_listed(self._revisions, draft, self._should_save)) if base else set()
        )
        absence = Absence(
            target=self._target,
            known=self._revisions.known(base) if base else KnownIndex(),
            listed=listed,
            step=0 if self._run.partial or (base and base.run == self._run.id) else 1,
            is_partial=self._run.partial,
            refetching=base.refetching if base else {},
        )
        adaptive = AdaptivePages(self._pipeline, draft, base, absence) if draft.manifest.refetching else None
        if draft.step is DraftStep.SURVEY:
            yield from pages.survey(self._pipeline.backend, draft, absence, adaptive, self._should_save)
            draft.step, draft.cursor = DraftStep.INDEX, ""
        absence = replace(
            absence, failed=draft.manifest.failed, doubted=self._doubted(), links=draft.manifest.links
        )
        if draft.step is DraftStep.INDEX:
            yield from pages.index(jobs, self._revisions, draft, absence, adaptive, self._should_save)
            draft.step, draft.cursor = DraftStep.MERGE, ""
        if draft.step is DraftStep.MERGE:
            yield from Merge(self._pipeline, self._run, draft, base, absence).run(self._should_save)
            pass_judgement(
                self._target,
                draft.manifest,
                base,
                profile=draft.profile,
                sample=draft.sample,
                quarantine=draft.quarantine,
                ledger=self._run.ledger or Ledger(),
                unreached=draft.unreached.kept,
                rereading=draft.rereading,
            )
            # The last draft may outlive a crash, and must not keep values where `forget` does not look.
            draft.step, draft.sample = DraftStep.COMMIT, Sample()
            yield

    def _doubted(self) -> set[str]:
        """The page types of which the run may have missed some pages, so that their absence proves nothing."""
        run, dropped = self._run, self._run.ledger.dropped if self._run.ledger else {}
        if run.starts_cut or run.unusable_starts or any(reason in dropped for reason in INCOMPLETE):
            return {*self._target.pages, *(self._base.versions if self._base else ())}
        return reachable(self._draft.manifest.failed, self._draft.manifest.links)

    def _warning(self) -> str:
        run, base = self._run, self._base
        if base and base.run == run.id:  # What it removed the first time is still gone.
            return run.publication.warning if run.publication else ""
        return (
            warning_of_other_args(self._pipeline.runs, run, base.run, self._draft.unreached) if base else ""
        )

    def _is_out_of_time(self) -> bool:
        return self._deadline.has_passed(self._pipeline.clock.now())

    def _should_save(self) -> bool:
        return self._is_out_of_time() or self._pipeline.clock.now() >= self._saved_at + _SAVE_EVERY

    def _is_still_mine(self, run: Run, state: TargetState) -> bool:
        """False once the run has been reopened or cancelled, another publisher has saved, or the pointer has moved."""
        expected = (RunState.PUBLISHING, self._run.reopened, self._saved_as, self._draft.manifest.base)
        return (run.state, run.reopened, run.draft, state.dataset) == expected

    def _save(self) -> bool:
        pipeline, now = self._pipeline, self._pipeline.clock.now()
        key = f"{self._revisions.folder}{self._draft.manifest.revision}/drafts/{new_token()}.json"
        pipeline.backend.blobs.put(key, stored.as_json(self._draft).encode())

        def advance(run: Run, state: TargetState) -> Run | None:
            if run.draft == key:  # The write has landed already, and its answer was lost.
                return run
            return run.but(draft=key, lease=pipeline.new_lease()) if self._is_still_mine(run, state) else None

        is_saved = pipeline.runs.change_with_target(self._run.id, advance) is not None
        self._saved_as, self._saved_at = key, now
        return is_saved

    def _commit(self, warning: str, run: Run, state: TargetState) -> Run | None:
        """The one write that ends the run, moves the pointer or holds the revision, and stores the event."""
        if not self._is_still_mine(run, state):
            return None
        manifest, now = self._draft.manifest, self._pipeline.clock.now()
        was_rolled_back = state.held is not None and state.held.was_rolled_back and state.held.run == run.id
        reasons = [finding.sentence for finding in manifest.findings]
        if was_rolled_back:
            reasons.append("This run was rolled back.")
        if why := " ".join(reasons):
            state.held = Held(manifest.revision, run.id, was_rolled_back)
            state.announce(event_of(manifest, EventKind.HELD, now, reason=f"{warning} {why}".strip()[:1000]))
        else:
            state.point_to(event_of(manifest, EventKind.PUBLISHED, now, reason=warning))
        collisions = max((run.ledger.records if run.ledger else 0) - self._draft.profile.records, 0)
        publication = Publication(
            manifest.revision,
            bool(reasons),
            manifest.size,
            manifest.changes,
            collisions,
            self._draft.emptied,
            warning,
        )
        return call_for_attention(
            lifecycle.finish_publishing(run, now, publication), state, manifest.findings
        )


def event_of(manifest: Manifest, kind: EventKind, now: float, *, by: str = "", reason: str = "") -> Event:
    return Event(
        kind=kind,
        at=now,
        run=manifest.run,
        revision=manifest.revision,
        before=manifest.base,
        partial=manifest.partial,
        full_run=manifest.last_full.run if manifest.last_full else "",
        records=manifest.size,
        changes=manifest.changes,
        by=by,
        reason=reason,
    )
