"""The console's own addresses, and the two checks on addresses that come from outside."""

import re
from urllib.parse import quote, urlencode

_OWN = re.compile(r"/(?!/)[!-\[\]-~]*")
"""A browser reads a backslash as a slash, and drops tabs and line breaks. Either could make a host of the path."""
_WEB = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)


def target_url(name: str, *parts: str, **query: object) -> str:
    path = "/".join(quote(part, safe="@") for part in (name, *parts))
    return with_query(f"/targets/{path}", **query)


def with_query(path: str, /, **query: object) -> str:
    """Leaves out the parameters that are None or empty."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def own_path(address: str | None) -> str:
    """The address if it is a path of this console, and else the overview's."""
    return address if address and _OWN.fullmatch(address) else "/"


def web_link(value: object) -> bool:
    """Whether a scraped value may be a link. Only an http or https URL may."""
    return isinstance(value, str) and bool(_WEB.fullmatch(value)) and value.isprintable()
