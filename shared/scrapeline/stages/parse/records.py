"""Makes stored records of what a page's parser found."""

from zlib import crc32

from scrapeline.datasets.files import file_id
from scrapeline.extract import json_text
from scrapeline.extract.captures import warc
from scrapeline.extract.files import downloaded_file
from scrapeline.extract.results import Extraction, Item
from scrapeline.jobs.ids import record_id
from scrapeline.jobs.job import Job, files_prefix
from scrapeline.jobs.record import Record
from scrapeline.ports import Blobs
from scrapeline.runs.run import Run
from scrapeline.sandbox import Parsed, Unparsed, failure
from scrapeline.targets import FILE, Target
from scrapeline.targets.scope import Scope
from scrapeline.version import code_version


def keep_file(blobs: Blobs, job: Job, record: bytes) -> Parsed | Unparsed:
    """A download is copied out of its capture, so that it is a plain file and outlasts that."""
    try:
        capture = warc.decode(record)
    except warc.DamagedCapture as damage:
        return failure(damage)
    values = downloaded_file(capture, files_prefix(job.target))
    blobs.put(values["location"], capture.body)
    item = Item(job.url, json_text.dumps(values | {"location": blobs.uri(values["location"])}), ())
    return Parsed(capture.url, capture.fetched_at, Extraction([item], [], {}))


def checksum_of_page(scope: Scope, extraction: Extraction, *, is_spiders: bool) -> int:
    """Of its records, and the links that can be followed. Their order does not count."""
    # What a spider passes on with a request often has a token or the time of day in it.
    links = (
        f"{link.page} {link.identity} {'' if is_spiders else link.context}"
        for link in extraction.links
        if scope.allows(link.host)
    )
    parts = sorted((*(item.values for item in extraction.items), *links))
    return crc32("\n".join(parts).encode(errors="surrogatepass"))


def records_of(target: Target, run: Run, job: Job, page: Parsed) -> list[Record]:
    """One for each item, in the page's order, even where two share a key."""
    assert job.capture and job.worker
    is_file, owner = job.page == FILE, run.records_owner
    return [
        Record(
            id=file_id(target, item.key, owner=owner) if is_file else record_id(owner, job.page, item.key),
            target=target.name,
            page=job.page,
            values=item.values,
            problems=item.problems,
            files=item.files,
            key_suffix=item.key_suffix,
            url=page.url,
            fetched_at=page.fetched_at,
            run=job.run,
            job=job.id,
            edition=run.edition,
            generation=job.generation,
            trace_id=job.trace_id,
            worker=job.worker,
            parser_version=target.parser_version(job.page),
            code_version=code_version(),
            capture=job.capture,
        )
        for item in page.extraction.items
    ]
