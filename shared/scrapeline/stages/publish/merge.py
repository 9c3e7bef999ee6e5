"""Streams the dataset before and the table of records, both in order of id, into the next dataset."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

from scrapeline.datasets.diff import differences
from scrapeline.datasets.known import packed_request
from scrapeline.datasets.manifest import Manifest
from scrapeline.datasets.pairing import paired
from scrapeline.datasets.refetch.history import PageHistory
from scrapeline.datasets.removal import Absence
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.results import has_value
from scrapeline.jobs.ids import owned_by
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import PARSED
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.ports import Jobs
from scrapeline.runs.run import Run
from scrapeline.stages.publish.draft import Draft
from scrapeline.stages.publish.parts import PartWriter, files_folder, relocated, rows_of
from scrapeline.storage.decisions import in_quarantine_of
from scrapeline.storage.revisions import Revisions

_AT_ONCE = 100
_ID = attrgetter("id")


class Merge:
    def __init__(
        self, pipeline: Pipeline, run: Run, draft: Draft, base: Manifest | None, absence: Absence
    ) -> None:
        self._backend, self._run, self._draft, self._absence = pipeline.backend, run, draft, absence
        self._forgotten = forgotten(pipeline, run.target)
        revisions = Revisions(self._backend.blobs, run.target)
        self._rows = revisions.rows(base.revision, after=draft.cursor) if base else iter(())
        self._missed = revisions.missed(base) if base else {}
        self._files = files_folder(self._backend.blobs, run.target)
        self._parts = PartWriter(revisions, draft.manifest, base)

    def run(self, should_save: Callable[[], bool]) -> Iterator[None]:
        """Yields after each part."""
        draft = self._draft
        records = self._backend.records.scan(self._run.target, after=draft.cursor)
        for pairs in chunks(paired(self._rows, records, _ID, _ID), _AT_ONCE):
            self._merge([pair for pair in pairs if _ID(pair[0] or pair[1]) not in self._forgotten])
            draft.cursor = _ID(pairs[-1][0] or pairs[-1][1])
            if self._parts.is_full or should_save():
                self._parts.flush(draft.cursor)
                yield
        self._parts.flush(draft.cursor)

    def _merge(self, pairs: Sequence[tuple[Row | None, Record | None]]) -> None:
        absence, notes = self._absence, self._parts.notes
        own = rows_of(
            self._backend.records,
            absence.target,
            own_records(self._backend.jobs, self._run, [record for _, record in pairs if record]),
        )
        absent = [
            old
            for old, _ in pairs
            if old and old.id not in own
            if old.meta["run"] == self._run.id or not absence.is_kept_for_ever(old.page)
        ]
        jobs = self._backend.jobs.get({self._job_of(old) for old in absent}) if absent else {}
        jobs = {id: job for id, job in jobs.items() if not job.is_spared}
        in_quarantine = {id: in_quarantine_of(self._backend.records, job) for id, job in jobs.items()}
        rejected = rows_of(
            self._backend.records,
            absence.target,
            [record for held in in_quarantine.values() for record in held if record.rejected],
        )
        for old, record in pairs:
            if new := own.get(record.id) if record else None:
                values = json_text.loads(new.values)
                self._draft.profile.add(new.page, values, new.meta["url"])
                new = old if old and is_better(old, new, values) else new
            elif old and old.id in rejected and not differences(old.values, rejected[old.id].values):
                new = None  # What was published is the very thing that a reviewer has rejected.
            elif old:
                job = self._job_of(old)
                missed = absence.of_record(
                    old, self._missed.get(old.id, 0), jobs.get(job), in_quarantine.get(job, ())
                )
                new = None if missed is None else old
                if job not in jobs:
                    self._draft.unreached.add(missed)
                if missed:
                    notes.missed[old.id] = missed
            if record and not new:
                notes.stale[record.id] = record.order
            if self._draft.manifest.base:
                self._draft.sample.add(old, new, self._stands_for)
            self._parts.add(old, new and relocated(new, self._files))

    def _stands_for(self, row: Row) -> int:
        is_adaptive = row.page in self._absence.target.adaptive_pages
        page = self._absence.known.get(packed_request(row.meta["job"])) if is_adaptive else None
        return PageHistory.unpack(page.history).stands_for if page and page.history else 1

    def _job_of(self, row: Row) -> str:
        return owned_by(self._run.id, row.meta["job"])


def own_records(table: Jobs, run: Run, records: list[Record]) -> list[Record]:
    """The records that the run's jobs gave when they were last parsed. The table also holds older ones."""
    records = [record for record in records if record.run == run.id]
    if not (run.reopened and records):
        return records
    jobs = table.get({record.job for record in records})
    return [
        record
        for record in records
        if (job := jobs.get(record.job)) is None
        or (job.generation == record.generation and (job.state in PARSED or job.records))
    ]


def is_better(old: Row, new: Row, values: dict[str, Any]) -> bool:
    """Whether the published row should stay in place of the run's."""
    if old.meta["run"] != new.meta["run"] and old.meta["fetched_at"] > new.meta["fetched_at"]:
        return True  # A replay has parsed an old run's capture.
    # Where no field is required, an error page gives a record with nothing in it.
    return not _filled(values) and _filled(json_text.loads(old.values)) > 1


def _filled(values: dict[str, Any]) -> int:
    return sum(map(has_value, values.values()))
