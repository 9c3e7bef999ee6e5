"""What the `response` and `auto` selectors can name."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from scrapeline.targets.errors import suggest

AutoKind = Literal["product", "article"]

AUTO_FIELDS: dict[str, dict[str, str]] = {
    "product": {
        "name": "text",
        "price": "price",
        "currency": "text",
        "sku": "text",
        "gtin": "text",
        "brand": "text",
        "availability": "text",
        "image": "url",
        "description": "text",
    },
    "article": {
        "title": "text",
        "author": "text",
        "published": "date",
        "text": "text",
        "language": "text",
        "image": "url",
    },
}
"""The type of each field, by its name."""

AUTO_RULES = 1
"""Part of a parser version. Raise it when a change to `extract/auto` can change a value."""

_RESPONSE_PARTS = ("url", "fetched_at", "status")
_HEADER = re.compile(r"headers\.([\w!#$%&'*+.^`|~-]+)", re.ASCII)
_CREDENTIAL = re.compile(
    r"cookie|auth(?!or(?!i[sz]ation))|[cx]srf|api-?key|secret|password|session|jwt|bearer"
    r"|(?:^|^x-|access-?|refresh-?|security-?|id-)token",
    re.IGNORECASE,
)


def _check_response_part(part: str) -> str:
    header = _HEADER.fullmatch(part)
    if not header and part not in _RESPONSE_PARTS:
        raise ValueError(f'a response has no "{part}"; write "url", "fetched_at", "status" or "headers.NAME"')
    if header and _CREDENTIAL.search(header[1].replace("_", "-")):
        raise ValueError(f"the header {header[1]} may hold a credential, which records must not; remove it")
    return part


def _check_auto_field(path: str) -> str:
    known = [f"{kind}.{name}" for kind, fields in AUTO_FIELDS.items() for name in fields]
    if path in AUTO_FIELDS:
        raise ValueError(
            f'for all the fields, put auto = "{path}" on the page type; for one, write "{path}.image"'
        )
    if path not in known:
        raise ValueError(f'"{path}" is not a field that is read without a selector; {suggest(path, known)}')
    return path


ResponsePart = Annotated[str, AfterValidator(_check_response_part)]
AutoField = Annotated[str, AfterValidator(_check_auto_field)]
