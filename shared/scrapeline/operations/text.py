"""Keeps scraped text from acting on a terminal or breaking a line."""

import re

_BEYOND_ASCII = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_RAW_IN_JSON = re.compile(f"[{_BEYOND_ASCII}]")
_CONTROL = re.compile(f"[\x00-\x1f{_BEYOND_ASCII}]")


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def json_line(json: str) -> str:
    """Escapes the controls that JSON allows raw. The value stays the same."""
    return _RAW_IN_JSON.sub(_escape, json)


def printable(text: str) -> str:
    """Keeps line breaks and tabs, and shows any other control as its escape."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in "\n\t" else _escape(found), text)


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 3] + "..."
