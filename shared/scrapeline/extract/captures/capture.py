"""A response as it was received: the input of every parser."""

from dataclasses import dataclass, field
from typing import NamedTuple

from scrapeline.targets.render import PictureKind

NO_RESPONSE = 0
"""The status of a capture that stands for a request which got no answer. Its body is "CLASS: DETAIL"."""


class Picture(NamedTuple):
    """A screenshot or a PDF that a page type's `keep` asks for."""

    kind: PictureKind
    content: bytes | None
    note: str = ""
    """Why there is no content, or what it leaves out."""


@dataclass(frozen=True, slots=True)
class Capture:
    url: str
    """The final URL, after any redirects."""
    status: int
    headers: tuple[tuple[str, str], ...]
    body: bytes
    """Already decompressed."""
    fetched_at: float
    not_modified: bool = False
    """The site answered 304, so the body is a copy of an earlier capture's."""
    rendered: bool = False
    """The body is the page as a browser had it, once its scripts had run."""
    screenshot: bytes | None = None
    """A PNG of a render that failed. It is stored as a record of its own."""
    pictures: tuple[Picture, ...] = ()
    """Each is stored as a record of its own, right after the capture's."""
    downloaded_at: float | None = None
    """After a 304, when the site last sent the body."""
    by_name: dict[str, str] = field(init=False, repr=False, compare=False)
    """The first value of each header, by its name in lower case."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "by_name", {name.lower(): value for name, value in reversed(self.headers)})

    def header(self, name: str) -> str | None:
        return self.by_name.get(name.lower())
