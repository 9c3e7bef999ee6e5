"""What the sandbox's process can be asked to do, and what it answers."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from scrapeline.datasets.columns import Columns
from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.results import Extraction, Item, Link, Mismatch, ParserFault, RequestInfo
from scrapeline.extract.sourcing import Marked, StoredValue
from scrapeline.jobs.ids import OWNER_LENGTH, record_id
from scrapeline.jobs.job import Job
from scrapeline.sandbox.dataset_parts import DatasetRows, ReadPart
from scrapeline.spiders import SpiderDescription, SpiderReview
from scrapeline.targets import SITEMAP, BlockRule, Start, Target
from scrapeline.targets.spider import SpiderCode

STARTS_AT_ONCE = 500
_CARRIED_AT_ONCE = 10**7
_PACKAGE = str(Path(__file__).parents[1])

extractors: dict[tuple[str, str], Callable[[Capture, RequestInfo], Extraction]] = {}
"""By target and page type, which is "" for a spider's. `Namespaces` changes its content with the target."""


class Parsed(NamedTuple):
    url: str
    fetched_at: float
    extraction: Extraction

    def plain(self) -> tuple[Any, ...]:
        """For the pipe. To pickle a class's name takes longer than a page's links do, in both processes."""
        items, links, *rest = self.extraction
        return self.url, self.fetched_at, [*map(tuple, items)], [*map(tuple, links)], rest

    @classmethod
    def of_plain(cls, plain: tuple[Any, ...]) -> "Parsed":
        url, fetched_at, items, links, rest = plain
        return cls(url, fetched_at, Extraction([*map(_as_item, items)], [*map(_as_link, links)], *rest))


# As `_make`, without a call of Python for each.
_as_item, _as_link = partial(tuple.__new__, Item), partial(tuple.__new__, Link)


class Unparsed(NamedTuple):
    detail: str
    mismatch: bool = False
    damaged: bool = False


OUT_OF_MEMORY = Unparsed("Parsing needs more memory than limits.parser_memory. Select less, or raise that.")


class Starts(NamedTuple):
    links: list[Link]
    unusable: int
    rows: int
    """How many of the entry's rows have now been read."""
    is_heavy: bool = False
    """Its bodies and contexts are so large that it should be stored before more are read."""


def in_chunks(
    target: Target, rows: Iterable[Any], skip: int, add: Callable[[Any, LinkSet], None]
) -> Iterator[Starts]:
    """The requests that `add` makes of a start entry's rows, after the first `skip`."""
    remaining, read = islice(rows, skip, None), skip
    while True:
        links, before = LinkSet(target.ignore_params), read
        for row in islice(remaining, STARTS_AT_ONCE):
            add(row, links)
            read += 1
            if is_heavy := links.carried > _CARRIED_AT_ONCE:
                break
        if read == before:
            return
        usable, unusable = links.results()
        yield Starts(usable, sum(unusable.values()), read, is_heavy)


class PartWanted(NamedTuple):
    """The child's one question: it has no access to the store, and a dataset may not fit the disk."""

    number: int


Reply = Parsed | Unparsed | Starts | Marked | Columns | SpiderDescription | SpiderReview | list[str] | bool


class ParsePages(NamedTuple):
    target: Target
    pages: list[tuple[RequestInfo, bytes]]
    """Each with its WARC record."""
    keyboard: int | None = None
    """An inherited descriptor, from which a debugger may read."""

    def replies(self) -> Iterator[Reply]:
        for asked, record in self.pages:
            try:
                capture = warc.decode(record)
                extraction = self._extractor(asked.page)(capture, asked)
                outcome: Reply = Parsed(capture.url, capture.fetched_at, extraction)
            except BaseException as error:  # A parser may call sys.exit().
                outcome = failure(error)
            yield outcome

    def _extractor(self, page: str) -> Callable[[Capture, RequestInfo], Extraction]:
        is_callback = page in self.target.pages and self.target.pages[page].takes_any_response
        if (key := (self.target.name, "" if is_callback else page)) in extractors:
            return extractors[key]
        if page == SITEMAP:
            from scrapeline.extract.links import SitemapExtractor

            return extractors.setdefault(key, SitemapExtractor(self.target).extract)
        if is_callback:
            from scrapeline.spiders.pages import SpiderExtractor

            return extractors.setdefault(key, SpiderExtractor(self.target).extract)
        from scrapeline.extract.page import Extractor

        return extractors.setdefault(key, Extractor(self.target, page).extract)


class ComputeStarts(NamedTuple):
    target: Target
    start: Start
    run: str
    scheduled_at: float
    args: dict[str, str]
    skip: int

    def replies(self, read_part: ReadPart) -> Iterator[Reply]:
        if not isinstance(self.start.python, SpiderCode):
            return self._of_function(read_part)
        from scrapeline.spiders.starts import start_links

        chunks = start_links(self.target, self.args, self.run, self.skip, STARTS_AT_ONCE, _CARRIED_AT_ONCE)
        return (Starts(*chunk) for chunk in chunks)

    def _of_function(self, read_part: ReadPart) -> Iterator[Reply]:
        from scrapeline.extract import python
        from scrapeline.extract.api import Request, Run
        from scrapeline.extract.documents.scripts import parse_json
        from scrapeline.extract.urls import absolute

        target, start = self.target, self.start
        assert start.python

        def add(output: object, links: "LinkSet") -> None:
            if not isinstance(request := Request(output) if isinstance(output, str) else output, Request):
                raise ParserFault(
                    f"{start.python} yields a {type(output).__name__}. Yield a Request or a URL."
                )
            if start.context and not python.has_context(request):
                request = replace(request, context=start.context)
            python.add_request(
                request, links, target, resolve=absolute, page=start.page, priority=start.priority
            )

        moment = datetime.fromtimestamp(self.scheduled_at, ZoneInfo(target.timezone))
        run = Run(self.run, moment, self.args, DatasetRows(read_part, parse_json))
        yield from in_chunks(target, python.outputs(start.python, run), self.skip, add)


class LoadCode(NamedTuple):
    """Imports all of a target's Python, and answers only if that fails."""

    target: Target

    def replies(self) -> Iterator[Reply]:
        from scrapeline.extract import python

        for code in self.target.code:
            if isinstance(code, SpiderCode):
                from scrapeline.spiders.loading import load_class

                load_class(self.target)
            else:
                python.load(code)
        for page in self.target.pages.values():
            if page.model:
                python.load_model(page.model)
        return iter(())


class DescribeModel(NamedTuple):
    """Answers with the columns of a page type's model."""

    target: Target
    page: str

    def replies(self) -> Iterator[Reply]:
        from scrapeline.datasets.model_columns import columns_of_model
        from scrapeline.extract import python

        page = self.target.pages[self.page]
        assert page.model
        yield columns_of_model(python.load_model(page.model), page.fields)


class DescribeSpider(NamedTuple):
    """Makes the target's spider, and answers with what it is. It opens no pipeline, and calls no callback."""

    target: Target
    args: dict[str, str]

    def replies(self) -> Iterator[Reply]:
        from scrapeline.spiders.describing import describe

        yield describe(self.target, self.args)


class ReviewSpider(NamedTuple):
    target: Target

    def replies(self) -> Iterator[Reply]:
        from scrapeline.spiders.review import review

        assert self.target.spider
        try:
            yield SpiderReview(self.target.spider.name, review(self.target))
        except Exception as error:
            yield SpiderReview(self.target.spider.name, error=failure(error).detail.strip())


class ListSpiderModules(NamedTuple):
    target: Target
    """It stands for the Scrapy project, and needs no spider."""

    def replies(self) -> Iterator[Reply]:
        from scrapeline.spiders.listing import spider_modules
        from scrapeline.spiders.loading import load_settings

        yield spider_modules(load_settings(self.target))


class ReviewModule(NamedTuple):
    """Answers with a review of each spider in one of those modules."""

    target: Target
    module: str

    def replies(self) -> Iterator[Reply]:
        from scrapeline.spiders.review import spiders_in

        for target in spiders_in(self.target, self.module):
            yield from ReviewSpider(target).replies()


class TryRule(NamedTuple):
    target: Target
    rule: BlockRule
    capture: Capture

    def replies(self) -> Iterator[Reply]:
        from scrapeline.extract.rules import rule_holds

        yield rule_holds(self.rule, self.capture, self.target.html)


class MarkSources(NamedTuple):
    """Finds where a record's values stand in its capture, and makes views of that which are safe to show."""

    target: Target
    asked: RequestInfo
    record: bytes
    """The capture's WARC record."""
    values: list[StoredValue]
    ids: list[str]
    """Those that the parser may have given the record."""

    def replies(self) -> Iterator[Reply]:
        from scrapeline.extract.marking import mark

        def is_own(key: str) -> bool:
            return any(id.endswith(record_id("", self.asked.page, key)[OWNER_LENGTH:]) for id in self.ids)

        yield mark(self.target, warc.decode(self.record), self.asked, self.values, is_own)


Task = (
    ParsePages
    | ComputeStarts
    | LoadCode
    | DescribeModel
    | DescribeSpider
    | ReviewSpider
    | ListSpiderModules
    | ReviewModule
    | TryRule
    | MarkSources
)


def failure(error: BaseException) -> Unparsed:
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)
        return OUT_OF_MEMORY
    if isinstance(error, Mismatch | ParserFault | warc.DamagedCapture):
        detail = str(error) or "The parser does not recognise this page."
        return Unparsed(detail, isinstance(error, Mismatch), isinstance(error, warc.DamagedCapture))
    if type(error).__name__ == "BdbQuit":
        return Unparsed("The debugger was quit, or had no input. It has that only under `scrapeline try`.")
    report = traceback.TracebackException.from_exception(error)
    # The frames that lead to a project's code are of no use to its author.
    if theirs := [frame for frame in report.stack if not frame.filename.startswith((_PACKAGE, "<frozen"))]:
        report.stack[:] = theirs
    return Unparsed("".join(report.format()))


def asked_by(job: Job) -> RequestInfo:
    """Take the job from `WholeRequests`, or a large body or context is missing."""
    return RequestInfo(job.page, job.url, job.payload, job.context, job.page_before, job.id, job.handling)
