"""The parser that a page type describes: a capture goes in, and records and links come out."""

from contextlib import suppress

from scrapeline.extract import auto
from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart, describe
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.links import Follower, fingerprint, next_request
from scrapeline.extract.records import ItemMaker, RawRecord, RecordReader, check_reads_a_pdf, split
from scrapeline.extract.results import (
    BinaryBody,
    Extraction,
    Mismatch,
    ParserFault,
    RequestInfo,
    UnreadableFile,
)
from scrapeline.extract.urls import request_identity
from scrapeline.targets import FILE, Target

MOST_RECORDS = 200_000
_MOST_SCANS_NAMED = 5


class Extractor:
    """Parses captures of one page type. Build it once and keep it. It may run the project's own Python."""

    def __init__(self, target: Target, page: str) -> None:
        self._target, self._name, self._page = target, page, target.pages[page]
        self._record, self._items = RecordReader(self._page.fields, target), ItemMaker(self._page)
        self._followers = [Follower(follow, target) for follow in self._page.follow]
        self._required = [name for name, field in self._page.fields.items() if field.required]

    def extract(self, capture: Capture, request_info: RequestInfo) -> Extraction:
        """The page's records and links. Raises `Mismatch` if the page is not of this type."""
        document = Document(capture, request_info.context, html=self._target.html, locale=self._target.locale)
        links = LinkSet(self._target.ignore_params)
        records = [self._record.read(part) for part in self._parts(document, request_info)]
        self._check_recognised(records, document)
        if self._page.parser or self._page.model:
            records = self._through_python(capture, document, records, links)
        page_identity = request_identity(capture.url, self._target.ignore_params, request_info.payload)
        items = self._items.make_all(records, page_identity)
        for url in (url for item in items for url in item.files):
            links.add(url, url, FILE, "normal")
        for follower in self._followers:
            # A file has no links, and a crawl of all links is bound to meet some.
            with suppress(*() if follower.reads_rows else (BinaryBody, UnreadableFile)):
                follower.find(document, links)
        if (rule := self._page.paginate) and (items or not document.binary):
            # Where there is a list of records, a menu's or a banner's links say nothing of its end.
            found = [] if self._page.each else links.results()[0]
            if (digest := fingerprint(items, found)) == request_info.page_before and (items or found):
                return Extraction([], [], {})
            # Paging by number or offset stops at an empty page. A cursor or `more` says for itself when to
            # stop.
            if (items or found or rule.cursor or rule.more) and (
                request := next_request(rule, document, request_info)
            ):
                more = {"payload": request[1], "context": request_info.context, "page_before": digest}
                links.add(request[0], request[0], self._name, "normal", **more)
        notes = (_about_scans(document, request_info),) if document.scanned_pages else ()
        return Extraction(items, *links.results(), notes=notes)

    def _parts(self, document: Document, request_info: RequestInfo) -> list[PagePart]:
        if (kind := self._page.auto) and (why := auto.read(document, kind).mismatch):
            raise Mismatch(f"auto finds no {kind} on this page: {why}")
        check_reads_a_pdf(self._page, document)
        each = self._page.each
        if each is None:
            return [PagePart(document)] if self._page.fields else []
        parts = split(each, self._page.fields, document, may_be_absent=bool(request_info.page_before))
        if len(parts) > MOST_RECORDS:
            raise ParserFault(
                f"each: {describe(each)} matches {len(parts):,} times, and a page may have "
                f"{MOST_RECORDS:,} records. Narrow it, or ask the site for smaller pages."
            )
        if not (parts or each.allow_empty or request_info.page_before):
            found = "finds the heading, and no row under it" if each.rows else "matches nothing"
            raise self._mismatch(
                document, f"each: {describe(each)} {found}; set allow_empty if that is normal"
            )
        return parts

    def _check_recognised(self, records: list[RawRecord], document: Document) -> None:
        if self._required and records and all(r.absent.issuperset(self._required) for r in records):
            raise self._mismatch(document, f"every required field is missing: {', '.join(self._required)}")

    def _mismatch(self, document: Document, why: str) -> Mismatch:
        """A PDF that a page type meets among its pages says nothing about the site's design."""
        is_stray = document.is_pdf and not self._page.reads_rows
        return Mismatch(f"{BinaryBody.OPENING}a PDF, and in its text {why}" if is_stray else why)

    def _through_python(
        self, capture: Capture, document: Document, records: list[RawRecord], links: LinkSet
    ) -> list[RawRecord]:
        # Imported here, so that a target of selectors alone does not wait for parsel.
        from scrapeline.extract import python
        from scrapeline.extract.api import Page

        if code := self._page.parser:
            page = Page(capture, document, self._target.timezone)
            records = python.run_parser(code, page, self._name, self._target, links)
        if code := self._page.model:
            model = python.load_model(code)
            records = [python.validated(record, model, document.resolve) for record in records]
        return records


def _about_scans(document: Document, request_info: RequestInfo) -> str:
    """It names the job and not the URL, since a run's warnings are out of the reach of `forget`."""
    numbers = document.scanned_pages
    named = ", ".join(map(str, numbers[:_MOST_SCANS_NAMED]))
    if len(numbers) > _MOST_SCANS_NAMED:
        named += f" and {len(numbers) - _MOST_SCANS_NAMED:,} more"
    file = f"the PDF of job {request_info.job}" if request_info.job else "the PDF"
    return (
        f"Nothing was read from page{'s' * (len(numbers) > 1)} {named} of {file}: "
        "there is only a picture, such as a scan. Reading pictures takes OCR."
    )
