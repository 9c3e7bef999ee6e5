"""The inputs and outputs of parsing a page. They cross a process boundary, so they are plain and small."""

from collections.abc import Mapping
from typing import NamedTuple

from scrapeline.errors import ScrapelineError
from scrapeline.targets import FILE, Payload, Priority
from scrapeline.targets.handling import Handling
from scrapeline.targets.outline import Parts, RequestOutline


class RequestInfo(NamedTuple):
    """What a parser may know of the request behind a capture."""

    page: str
    url: str = ""
    payload: Payload | None = None
    context: str = ""
    page_before: str = ""
    job: str = ""
    """Its job's id, if it has one."""
    handling: Handling | None = None


class Link(NamedTuple):
    url: str
    """Absolute http(s), without a fragment or credentials. This is what gets requested."""
    identity: str
    """The canonical form of the request: its URL, and its method and body if it has those."""
    host: str
    page: str
    priority: Priority
    payload: Payload | None = None
    context: str = ""
    """A JSON object for the linked page's parser, or ""."""
    lastmod: float | None = None
    """The latest moment that a sitemap's date for the page can mean."""
    page_before: str = ""
    """In a pagination, the `fingerprint` of the previous page."""
    outline: RequestOutline | None = None
    """As a job's."""
    parts: Parts | None = None
    handling: Handling | None = None
    is_of_any_page: bool = False
    """Its parser has given the identity, which holds across page types."""
    is_sequel: bool = False
    """It goes on with its page's own request, as a redirect does, so it is followed where links are not."""

    @property
    def key(self) -> tuple[str, str]:
        """What its job's id is made of."""
        return "" if self.is_of_any_page else self.page, self.identity

    @property
    def is_part_of_page(self) -> bool:
        return self.is_sequel or self.page == FILE

    def whole(self) -> tuple[Payload | None, str]:
        """Its payload and its context."""
        if self.outline and self.parts:
            return self.outline.filled(self.payload, self.context, self.parts.__getitem__)
        return self.payload, self.context


class Item(NamedTuple):
    key: str
    """The same text for two items exactly when they are the same record."""
    values: str
    """One JSON object, in field order. An invalid value is null."""
    problems: tuple[str, ...]
    """Empty when the record is valid. Each starts with its field's name."""
    files: tuple[str, ...] = ()
    """The URLs in its fields of type `file`."""
    key_suffix: str = ""
    """Of a spider's invalid item: what its class adds to its key, and so to one that a reviewer corrects."""


def is_nan(value: object) -> bool:
    return isinstance(value, float) and value != value


def has_value(value: object) -> bool:
    """Whether a field of a record is filled. 0 and false are values."""
    return value not in (None, [], "")


class Extraction(NamedTuple):
    items: list[Item]
    links: list[Link]
    """Without duplicates, and to any host."""
    unusable: dict[str, int]
    """How many distinct links were dropped, by reason."""
    cut_off: bool = False
    """The page is a truncated sitemap, so it may have listed more."""
    fault: str = ""
    """The parser failed after it had given these, which are kept."""
    unhandled: str = ""
    """How the request had failed, if the parser has made nothing of that."""
    notes: tuple[str, ...] = ()
    """What the run must tell its user about the parser."""
    stats: Mapping[str, int] = {}
    """What the parser has counted."""


class Mismatch(ScrapelineError):
    """The page is not of the kind that the parser was written for."""


class BinaryBody(Mismatch):
    """A selector was applied to a file, such as a PDF."""

    OPENING = "The body is not a page but "

    def __init__(self, kind: str) -> None:
        super().__init__(
            f'{self.OPENING}{kind}. Keep such links out with `match`, or download them with type = "file"'
        )


class UnreadableFile(Mismatch):
    """A document is scanned, encrypted, damaged or too large. That says nothing about the site's other pages."""

    OPENING = "The file cannot be read: "

    def __init__(self, why: str) -> None:
        super().__init__(f"{self.OPENING}{why}")


class ParserFault(ScrapelineError):
    """A parser gave something that cannot be used. The message names the fix, so it needs no traceback."""


class InvalidValue(ScrapelineError):
    """A value is not of its field's type. The message continues a sentence that begins with the value."""
