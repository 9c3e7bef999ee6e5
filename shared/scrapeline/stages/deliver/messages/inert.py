"""Keeps scraped text from mentioning anyone, linking anywhere or faking a line, in any chat or mail client.

Services differ in how they escape, some have no way to, and clients make links of bare domains whatever was
escaped. So each character that could act is swapped for one that looks like it and means nothing to any of them.
"""

import re
import unicodedata
from urllib.parse import quote, urlsplit

from scrapeline.extract.urls import host_of
from scrapeline.targets.scope import Scope

_ALWAYS = str.maketrans("@<>[]`*|~\\", "＠‹›⟦⟧ˋ∗∣∼∖")
_WHERE_THEY_ACT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\d+(?:\.\d+){3,}", lambda address: address[0].replace(".", "․")),
        (r"(?<=\S)\.(?![\s\d.,;:!?)'\"”]|$)|(?<=\S)[。．｡](?=[A-Za-z])|(?<=www)\.", "․"),  # Domains.
        (
            r"(?<!\d):(?=\S)|:(?=\S)(?!\d\d(?!\d))",
            "∶",
        ),  # Schemes and emojis, not times.
        (r"(?<![^\W_])/(?=\S)", "∕"),  # Telegram's commands, and the start of a URL.
        (r"(?<![^\W_])_|_(?![^\W_])", "ˍ"),  # Emphasis.
        (r"#(?=\S)", "♯"),
        (r"&(?=#?\w+;|♯)", "＆"),
        (r"\$(?=[^\s\d])", "＄"),
    )
]
_UNSEEN = {"Cc", "Cf", "Cs", "Co"}
_JOINERS = "\u200c\u200d"
"""Persian and Indic spelling need them, as do some emojis. Beside ASCII they could only hide a word."""
_IDLE_JOINERS = re.compile(f"(?<![^ -~])[{_JOINERS}]+|[{_JOINERS}]+(?![^ -~])")
_LONGEST_LINK = 400


def inert(text: str) -> str:
    """One line that reads as `text` does. Controls, such as those that turn text around, are left out."""
    words = _IDLE_JOINERS.sub("", " ".join(text.split()))
    seen = "".join(c for c in words if c in _JOINERS or unicodedata.category(c) not in _UNSEEN)
    line = " ".join(seen.split()).translate(_ALWAYS)
    for pattern, replacement in _WHERE_THEY_ACT:
        line = pattern.sub(replacement, line)
    return line


def own_link(url: str, scope: Scope) -> str | None:
    """The URL, with all that could end a link or begin another encoded. None unless it is on the target's hosts."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.-]+(:\d+)?", parts.netloc, re.ASCII):
        return None
    path = quote(parts.path, safe="/%;=+", errors="replace")
    rest = "".join(
        mark + quote(part, safe="/%&=+", errors="replace")
        for mark, part in (("?", parts.query), ("#", parts.fragment))
        if part
    )
    link = f"{parts.scheme}://{parts.netloc}{(path + rest).replace('~', '%7E')}"
    return link if len(link) <= _LONGEST_LINK and scope.allows(host_of(url)) else None
