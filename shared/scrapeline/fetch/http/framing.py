"""Where a body ends, also after the malformed Content-Length and Transfer-Encoding that browsers accept."""

import re
from typing import NamedTuple

import pycurl

_NUMBER = re.compile(r"[0-9]{1,19}")
_SPACE_BEFORE_COLON = re.compile(r"\n(content-length|transfer-encoding)[ \t]+:", re.IGNORECASE)


class Framing(NamedTuple):
    to_count: int | None = None
    """The body's length, if libcurl will not heed it and would wait for the connection to close."""
    ends_with_connection: bool = False
    problem: str | None = None
    """Why the body cannot be read."""


AS_USUAL = Framing()
"""libcurl finds the end itself."""


def option_to_pass_over(reason: str) -> int | None:
    """The option that makes libcurl read on past the header that it has refused for this reason."""
    if "Invalid Content-Length" in reason:
        return pycurl.IGNORE_CONTENT_LENGTH
    return pycurl.HTTP_TRANSFER_DECODING if "Unsolicited Transfer-Encoding" in reason else None


def pass_over(curl: pycurl.Curl, option: int) -> None:
    curl.setopt(option, option == pycurl.IGNORE_CONTENT_LENGTH)  # The other one is switched off.


def framing_of(head: str, lengths: list[str], codings: list[str], passed_over: int | None) -> Framing:
    """`lengths` and `codings` are the values of its Content-Length and Transfer-Encoding headers."""
    is_plain = len(lengths) == 1 and not (codings or passed_over or " :" in head or "\t:" in head)
    if is_plain and _NUMBER.fullmatch(lengths[0]):
        return AS_USUAL
    unheeded = {name.lower() for name in _SPACE_BEFORE_COLON.findall(head)}
    if "chunked" in ",".join(codings).lower():
        is_unheeded = passed_over == pycurl.HTTP_TRANSFER_DECODING or "transfer-encoding" in unheeded
        return Framing(problem="its Transfer-Encoding header is malformed" if is_unheeded else None)
    written = {part.strip() for part in ",".join(lengths).split(",")}
    if not all(map(_NUMBER.fullmatch, written)):
        return Framing(ends_with_connection=True)
    length, *others = set(map(int, written))
    if others:
        return Framing(problem="its Content-Length gives two lengths")
    return Framing(to_count=length if passed_over or codings or unheeded else None)
