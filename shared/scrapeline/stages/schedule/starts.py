"""A target's start entries, as requests. Each kind is read in chunks, and can go on from a cursor."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import islice
from typing import Any

from scrapeline.extract import json_text
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.results import Link, ParserFault
from scrapeline.extract.urls import absolute
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Blobs
from scrapeline.runs.run import Run, SeedCursor
from scrapeline.sandbox import ComputeStarts, DatasetRows, ReadPart, Sandbox, Starts, Unparsed, in_chunks
from scrapeline.storage.revisions import RECORDS, Revisions
from scrapeline.targets import SITEMAP, Start, Target, TargetError
from scrapeline.targets.selectors import compile_regex
from scrapeline.targets.url_list import read_urls


def read_starts(
    pipeline: Pipeline, target: Target, run: Run, cursor: SeedCursor, between_parts: Callable[[], None]
) -> Generator[tuple[SeedCursor, Starts], None, None]:
    """Each chunk from the cursor on, with the cursor that follows it. Raises `TargetError`.

    A large dataset may be read for minutes without giving a chunk, so `between_parts` is called as it is read.
    """
    for entry, start in islice(enumerate(target.start), cursor.entry, None):
        _, skip, revision = cursor if entry == cursor.entry else SeedCursor()
        # The cursor counts this revision's rows, whatever is published meanwhile.
        if start.dataset and not (revision := revision or pipeline.states.get(start.dataset).dataset):
            raise TargetError(f"start[{entry}]: {start.dataset} has published nothing yet; run it first")
        read_part = _reader_of_parts(pipeline.backend.blobs, start, revision, between_parts)
        if start.python:
            found = _computed(pipeline, target, run, start, read_part, skip)
        else:
            found = _written(pipeline, target, start, read_part, skip)
        for starts in found:
            links: Iterable[Link] = starts.links
            if start.match and not start.sitemap:
                links = (link for link in links if compile_regex(start.match).search(link.url))
            yield SeedCursor(entry, starts.rows, revision), starts._replace(links=list(links))


def _reader_of_parts(
    blobs: Blobs, start: Start, revision: str, between_parts: Callable[[], None]
) -> ReadPart:
    if not start.dataset:
        return lambda number: None
    revisions = Revisions(blobs, start.dataset)
    parts = revisions.manifest(revision).parts

    def read_part(number: int) -> list[str] | None:
        if number >= len(parts):
            return None
        if number:
            between_parts()
        return revisions.lines(revision, RECORDS, parts[number])

    return read_part


def _written(
    pipeline: Pipeline, target: Target, start: Start, read_part: ReadPart, skip: int
) -> Iterator[Starts]:
    rows: Iterable[tuple[Any, str]]
    if start.sitemap:
        rows = [(start.sitemap, json_text.dumps({"sitemap": start.sitemap}))]
    elif start.dataset:
        rows = _urls_in(DatasetRows(read_part, json_text.loads), start)
    else:
        shared = json_text.dumps(start.context) if start.context else ""
        rows = ((url, shared) for url in read_urls(pipeline.project.root, start))
    page, payload = SITEMAP if start.sitemap else start.page, start.payload()

    def add(row: tuple[Any, str], links: LinkSet) -> None:
        written, context = row
        url = absolute(str(written)) if start.dataset else written
        try:
            links.add(
                str(written),
                url and start.address(url),
                page,
                start.priority,
                payload=payload,
                context=context,
            )
        except ParserFault as fault:
            raise TargetError(str(fault)) from None

    return in_chunks(target, rows, skip, add)


def _urls_in(dataset: DatasetRows, start: Start) -> Iterator[tuple[Any, str]]:
    """Each URL has its record as its context."""
    column, records, found = start.column or "url", 0, False
    for values in dataset:
        records += 1
        meta = values.pop("_meta")
        urls = meta["url"] if column == "_meta.url" else values.get(column)
        found = found or column in values or urls is not None
        context = json_text.dumps(start.context | values)
        yield from ((url, context) for url in (urls if isinstance(urls, list) else [urls]) if url)
    if records and not found:
        raise TargetError(
            f'no record of {start.dataset} has a field "{column}"; name the right one as column'
        )


def borrow_sandbox(pipeline: Pipeline) -> AbstractContextManager[Sandbox]:
    return pipeline.borrow_sandbox() if pipeline.borrow_sandbox else closing(Sandbox())


def _computed(
    pipeline: Pipeline, target: Target, run: Run, start: Start, read_part: ReadPart, skip: int
) -> Iterator[Starts]:
    with borrow_sandbox(pipeline) as sandbox:
        task = ComputeStarts(target, start, run.id, run.scheduled_at, run.args, skip)
        for reply in sandbox.run(task, read_part=read_part):
            if isinstance(reply, Unparsed):
                raise TargetError(f"{start.python} failed. {reply.detail}")
            assert isinstance(reply, Starts)
            yield reply
