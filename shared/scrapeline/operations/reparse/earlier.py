"""Rebuilds earlier datasets with the current parser. Each becomes a new revision, and the original stays."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter

from scrapeline.datasets.gate.findings import Finding
from scrapeline.datasets.gate.profile import Profile
from scrapeline.datasets.gate.sample import Sample
from scrapeline.datasets.gate.verdict import pass_judgement
from scrapeline.datasets.manifest import Manifest
from scrapeline.datasets.pairing import paired
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.jobs.job import CaptureRef, Job
from scrapeline.jobs.ledger import Ledger
from scrapeline.operations.actions import record_action
from scrapeline.operations.datasets import History
from scrapeline.operations.errors import Interrupted, NeverRun
from scrapeline.operations.reparse.offline import is_parseable, parse_stored
from scrapeline.operations.workspace import Workspace, scratch_backend
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import Backend
from scrapeline.runs.events import EventKind
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.sandbox import Unparsed
from scrapeline.stages.publish import PartWriter, event_of, is_better, new_manifest, rows_of
from scrapeline.storage.columns import columns_by_version
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target

_AT_ONCE = 100
_ID = attrgetter("id")


@dataclass
class Backfill:
    original: str
    run: str
    revision: str | None = None
    """None unless it was stored."""
    records: int = 0
    changes: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    expired: int = 0
    failed: int = 0
    """Like `expired`, it counts pages whose records stay as they were."""
    is_held: bool = False
    """The gate has findings, which were not accepted."""


def revisions_since(workspace: Workspace, name: str, since: str) -> list[str]:
    history = History(workspace, name)
    return history.current_since(history.start_of(since))


def backfill(
    workspace: Workspace,
    target: Target,
    revision: str,
    *,
    store: bool,
    by: str,
    accept: bool = False,
    reason: str = "",
    stop: threading.Event | None = None,
) -> Backfill:
    """Rebuilds one revision.

    The gate compares it with the original, since the parser may not fit old pages.
    """
    if (latest := workspace.pipeline.states.get(target.name).run) is None:
        raise NeverRun(target.name)
    with scratch_backend() as scratch:
        remake = _Remake(workspace, target, latest, revision, scratch)
        remake.parse(stop)
        manifest = remake.merge()
        remake.result.is_held = bool(manifest.changes and manifest.findings and not accept)
        if store and manifest.changes and not remake.result.is_held:
            remake.store(manifest, by, reason)
            record_action(workspace, target.name, by, "reparse --since", revision)
            workspace.deliver_events(target.name, stop)
        return remake.result


class _Remake:
    def __init__(
        self, workspace: Workspace, target: Target, latest: Run, revision: str, scratch: Backend
    ) -> None:
        self._workspace, self._target, self._latest, self._scratch = workspace, target, latest, scratch
        self._backend = workspace.pipeline.backend
        self._revisions = Revisions(self._backend.blobs, target.name)
        self._original = self._revisions.manifest(revision)
        self._forgotten = workspace.pipeline.states.get(target.name).forgotten
        self._ids: dict[CaptureRef, set[str]] = {}
        self._replaced: set[CaptureRef] = set()
        self.result = Backfill(revision, self._original.run)

    def _pages(self) -> Iterator[Job]:
        """The jobs behind the revision's rows, and those of its run that gave no row."""
        captures: dict[str, set[CaptureRef]] = {}
        for row in self._revisions.rows(self._original.revision):
            captures.setdefault(row.meta["job"], set()).add(row.capture)
            self._ids.setdefault(row.capture, set()).add(row.id)
        for ids in chunks(captures, _AT_ONCE):
            jobs = self._backend.jobs.get(ids)
            self.result.expired += len(ids) - len(jobs)
            for job in (job for job in jobs.values() if job.page in self._target.pages):
                yield from (job.but(capture=capture) for capture in captures[job.id])
        for job in self._backend.jobs.scan(self._original.run):
            if job.id not in captures and is_parseable(self._target, job):
                yield job

    def parse(self, stop: threading.Event | None) -> None:
        for job, outcome in parse_stored(self._workspace, self._target, self._latest, self._pages(), stop):
            assert job.capture
            ids = self._ids.get(job.capture, set())
            if isinstance(outcome, Unparsed):
                self.result.expired += outcome.damaged
                self.result.failed += not outcome.damaged
                continue
            # Some records of an older run's page may have left the site since, and must not come back.
            is_whole = job.run == self._original.run or len(ids) >= job.records
            valid = [record for record in outcome if not record.problems]
            self._scratch.records.put([record for record in valid if is_whole or record.id in ids])
            if is_whole and len(valid) == len(outcome):
                self._replaced.add(job.capture)

    def merge(self) -> Manifest:
        target, original = self._target, self._original
        manifest = new_manifest(target, original.run, original, self._workspace.pipeline.clock.now())
        manifest.columns = columns_by_version(self._backend.documents, target)
        manifest.failed = original.failed
        # With no parser versions to compare, every added or removed record is attributed to the parser.
        parts = PartWriter(
            Revisions(self._scratch.blobs, target.name), manifest, replace(original, versions={})
        )
        missed, before, after, last = self._revisions.missed(original), Profile(), Profile(), ""
        pairs = paired(
            self._revisions.rows(original.revision), self._scratch.records.scan(target.name), _ID, _ID
        )
        for batch in chunks(pairs, _AT_ONCE):
            records = [record for _, record in batch if record]
            rows = rows_of(self._backend.records, target, records, as_in=(old for old, _ in batch if old))
            for old, record in batch:
                last = _ID(old or record)
                new = self._choose(old, rows.get(last))
                for row, profile in ((old, before), (new, after)):
                    if row:
                        profile.add(row.page, json_text.loads(row.values), row.meta["url"])
                if new and last in missed:
                    parts.notes.missed[last] = missed[last]
                parts.add(old, new)
            if parts.is_full:
                parts.flush(last)
        parts.flush(last)
        baseline = replace(original, history=[before.summary(original.size)], partial=False)
        # The pages are the same, so only the parser can have changed a value, and there is no drift to sample.
        if not pass_judgement(
            target, manifest, baseline, profile=after, sample=Sample(), quarantine={}, ledger=Ledger()
        ):
            manifest.history = original.history
        manifest.partial, manifest.last_full = original.partial, original.last_full
        result = self.result
        result.records, result.changes, result.findings = manifest.size, manifest.changes, manifest.findings
        return manifest

    def _choose(self, old: Row | None, new: Row | None) -> Row | None:
        if old and new:
            return old if is_better(old, new, json_text.loads(new.values)) else new
        return None if old and old.capture in self._replaced else old or new

    def store(self, manifest: Manifest, by: str, reason: str) -> None:
        pipeline, name, original = self._workspace.pipeline, self._target.name, self._original.revision
        for key in self._scratch.blobs.list(self._revisions.folder):
            self._backend.blobs.put(key, self._scratch.blobs.read(key))
        self._revisions.copy_known(self._original, manifest)
        self._revisions.write_manifest(manifest)
        event = event_of(manifest, EventKind.REPAIRED, pipeline.clock.now(), by=by, reason=reason)

        def announce(state: TargetState) -> bool:
            if state.forgotten != self._forgotten:
                self._revisions.delete(manifest.revision)
                raise Interrupted("`forget` was used meanwhile. Run the command again.")
            if is_current := state.dataset == original:
                held = state.held
                state.point_to(event)
                state.held = held
            else:
                state.announce(event)
            return is_current

        if pipeline.states.update(name, announce):
            self._refresh_table()
        self.result.revision = manifest.revision

    def _refresh_table(self) -> None:
        """Updates the stored records too, so that `export --live` is not behind the dataset."""
        table = self._backend.records
        for records in chunks(self._scratch.records.scan(self._target.name), _AT_ONCE):
            older = {record.id: record for record in records if record.run != self._latest.id}
            stored = table.get(older) if older else {}
            table.put(
                [new.but(edition=stored[id].edition + 1 if id in stored else 0) for id, new in older.items()]
            )
