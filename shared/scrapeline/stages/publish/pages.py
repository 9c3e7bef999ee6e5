"""A publication's passes over the run's pages. Each yields when its draft is worth saving."""

from collections.abc import Callable, Generator, Iterator

from scrapeline.datasets.gate.quarantine import Quarantine
from scrapeline.datasets.known import KnownPage, packed_request, page_code
from scrapeline.datasets.pairing import paired
from scrapeline.datasets.removal import RUNS_OF_DOUBT, Absence
from scrapeline.jobs.ids import new_token, owner_prefix
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import PARSED, State
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import Backend, Jobs
from scrapeline.stages.publish.adaptive import AdaptivePages
from scrapeline.stages.publish.draft import Draft
from scrapeline.storage.decisions import in_quarantine_of
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import FILE

_AT_ONCE = 1000
_FEW_NOTES = 20
"""So few that the next invocation, if there is one, may as well read them again."""
_PAGES_PER_FILE = 100_000
_NOT_THERE = (State.GONE, State.SKIPPED)


def gather_listed(
    revisions: Revisions, draft: Draft, should_save: Callable[[], bool]
) -> Generator[None, None, set[bytes]]:
    """The pages that the run found linked, and did not fetch.

    Each parsed batch left a note of its own, and reading them all may outlast an invocation. So the notes
    that have been read are saved as one file.
    """
    listed = set[bytes]().union(*map(revisions.read_listed, draft.listed))
    unsaved, last, count = set[bytes](), draft.listed_cursor, 0

    def save() -> None:
        draft.listed.append(revisions.write_merged_listed(draft.manifest.revision, unsaved))
        draft.listed_cursor = last
        listed.update(unsaved)
        unsaved.clear()

    for key in revisions.notes_of_listed(draft.manifest.run):
        if key > last:
            unsaved |= revisions.read_listed(last := key)
            count += 1
            if should_save():
                save()
                yield
    if unsaved and count > _FEW_NOTES:
        save()
    return listed | unsaved


def survey(
    backend: Backend,
    draft: Draft,
    absence: Absence,
    adaptive: AdaptivePages | None,
    should_save: Callable[[], bool],
) -> Iterator[None]:
    """Finds which page types had failures, which link to which, and how many records are in quarantine."""
    links, failed, knows_pages = draft.manifest.links, draft.manifest.failed, bool(absence.known)
    for rows in chunks(backend.jobs.scan(draft.manifest.run, after=draft.cursor), _AT_ONCE):
        for page, links_to in dict.fromkeys((job.page, job.links_to) for job in rows):
            if linked := {*links.get(page, ()), *links_to} - {FILE}:
                links[page] = sorted(linked)
        for job in rows:
            # A link that has been dead for long must not put off every removal.
            before = absence.known.get(packed_request(job.id)) if knows_pages else None
            broken = _broken_for(job, before, absence.step)
            has_failed = broken <= RUNS_OF_DOUBT if broken else job.state not in PARSED
            if has_failed and job.page not in failed:
                failed.append(job.page)
            if broken and job.state is State.DONE:
                draft.emptied = draft.emptied or job.id
            if adaptive and before and not adaptive.survey(before, job):
                continue
            if job.records or job.invalid_records:
                if job.page not in draft.quarantine:
                    draft.quarantine[job.page] = Quarantine()
                _count_records(backend, job, draft.quarantine[job.page])
        draft.cursor = rows[-1].id
        if should_save():
            yield


def _count_records(backend: Backend, job: Job, quarantine: Quarantine) -> None:
    quarantine.valid += job.records
    quarantine.invalid += job.invalid_records
    if job.invalid_records and quarantine.wants_records:
        quarantine.read(in_quarantine_of(backend.records, job))


def _broken_for(job: Job, before: KnownPage | None, step: int) -> int:
    """For how many runs in a row the page has been gone, or has lost all of its links, as an error page does."""
    is_empty = before and before.had_links and job.state is State.DONE and not (job.links_to or job.records)
    if not (is_empty or job.state in _NOT_THERE) or job.is_spared:
        return 0
    return min(max((before.broken if before else 0) + step, 1), RUNS_OF_DOUBT + 1)


def index(
    jobs: Jobs,
    revisions: Revisions,
    draft: Draft,
    absence: Absence,
    adaptive: AdaptivePages | None,
    should_save: Callable[[], bool],
) -> Iterator[None]:
    """Writes the revision's index of known pages, which lets the next run skip those that are fresh."""
    manifest, packed, histories = draft.manifest, list[bytes](), list[bytes]()

    def flush() -> None:
        if packed:
            manifest.known.append(f"{len(manifest.known):05}-{new_token()[:6]}")
            revisions.write_known(
                manifest.revision, manifest.known[-1], b"".join(packed), b"".join(histories)
            )
            packed.clear()
            histories.clear()

    pairs = paired(
        absence.known.after(packed_request(draft.cursor)),
        jobs.scan(manifest.run, after=draft.cursor),
        lambda page: page.request,
        lambda job: packed_request(job.id),
    )
    prefix = owner_prefix(manifest.run)
    for batch in chunks(pairs, _AT_ONCE):
        for before, job in batch:
            page = _known_page(job, before, absence) if job else before
            assert page
            if (missed := 0 if job else absence.of_page(page)) is not None:
                page = page if page.missed == missed else page._replace(missed=missed)
                packed.append(page.pack())
                if adaptive:
                    histories.append(adaptive.history(before, page, job))
        assert page
        draft.cursor = prefix + page.request.hex()
        if len(packed) >= _PAGES_PER_FILE or should_save():
            flush()
            yield
    flush()


def _known_page(job: Job, before: KnownPage | None, absence: Absence) -> KnownPage:
    if before and job.is_spared:
        return before if absence.is_partial else before._replace(parent=packed_request(job.parent or ""))
    broken = _broken_for(job, before, absence.step)
    # A partial run may start at a page that full runs reach through a listing or a sitemap.
    usual = before if absence.is_partial else None
    is_sound = job.state in PARSED and not broken
    return KnownPage(
        request=packed_request(job.id),
        parent=usual.parent if usual else packed_request(job.parent or ""),
        page=page_code(job.page),
        records=before.records if before and not is_sound else job.records,
        had_links=before.had_links if before and not is_sound else bool(job.links_to),
        broken=broken,
        missed=0,
        fetched_at=_requested_at(job) if is_sound and job.state is State.DONE else 0.0,
        lastmod=job.lastmod or (usual.lastmod if usual else 0.0),
    )


def _requested_at(job: Job) -> float:
    for step in reversed(job.transitions):
        if step.state is State.FETCHING:
            return step.at
    return job.scheduled_at
