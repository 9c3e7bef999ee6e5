"""A file in a record. A page gives only its URL, and the download gives the rest."""

import hashlib
import json
import mimetypes
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import CoreSchema, core_schema

from scrapeline.extract.captures import Capture

FILE_IN_A_SCHEMA = "scrapeline_file"
_FROM_THE_DOWNLOAD = ("location", "sha256", "size", "content_type")
NO_DOWNLOAD = json.dumps(dict.fromkeys(_FROM_THE_DOWNLOAD))


class File:
    """As a value of a record, it downloads `url`, and becomes what a field of type `file` gives.

    The URL may be relative to the page. None, as from a selector that found nothing, gives null.
    """

    # It is no dataclass or tuple, which a model's dump would turn into a dict or a list.
    def __init__(self, url: str | None) -> None:
        self.url = url

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and self.url == other.url

    def __hash__(self) -> int:
        return hash(self.url)

    def __repr__(self) -> str:
        return f"File({self.url!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> CoreSchema:
        """A model's field of this type takes a `File` or a URL."""

        def validate(value: object) -> File:
            if not isinstance(value, File | str):
                raise ValueError("should be a File or a URL")
            return value if isinstance(value, File) else cls(value)

        return core_schema.no_info_plain_validator_function(
            validate, json_schema_input_schema=core_schema.str_schema(), metadata={FILE_IN_A_SCHEMA: True}
        )


def awaited_file(url: str) -> dict[str, Any]:
    return {"url": url, **dict.fromkeys(_FROM_THE_DOWNLOAD)}


def downloaded_file(capture: Capture, folder: str) -> dict[str, Any]:
    """Describes a download. Its name is its hash, so it is stored once and a site cannot choose its path."""
    digest = hashlib.sha256(capture.body).hexdigest()
    content_type = (capture.header("Content-Type") or "").partition(";")[0].strip().lower()[:100]
    written = re.search(r"/[^/]*(\.[a-z0-9]{1,5})$", capture.url.split("/", 2)[2].partition("?")[0].lower())
    known = content_type != "application/octet-stream" and mimetypes.guess_extension(content_type)
    location = f"{folder}{digest}{known or (written[1] if written else '')}"
    return dict(
        zip(_FROM_THE_DOWNLOAD, (location, digest, len(capture.body), content_type or None), strict=True)
    )


def with_downloads(value: Any, downloads: Mapping[str, Mapping[str, Any]]) -> Any:
    if isinstance(value, list):
        return [with_downloads(item, downloads) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(url := value.get("url"), str) and value == awaited_file(url):
        return {**value, **downloads.get(url, {})}
    return {name: with_downloads(item, downloads) for name, item in value.items()}


def files_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and value.keys() == awaited_file("").keys():
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from files_in(item)
