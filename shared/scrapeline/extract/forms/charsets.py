"""The encodings in which a browser sends a form."""

from functools import cache

_NOT_IN_UPPER_CASE = {"shift_jis": "Shift_JIS", "big5": "Big5"}


def codec_of(label: str) -> str | None:
    """The Python codec that a page with this charset is read with."""
    from webencodings.labels import LABELS

    return _codecs().get(LABELS.get(label.lower(), ""))


def charset_of(codec: str) -> str:
    """A codec's name as the Encoding standard spells it."""
    name = next((name for name, its_codec in _codecs().items() if its_codec == codec), codec)
    return name if name.startswith(("windows", "mac", "x-")) else _NOT_IN_UPPER_CASE.get(name, name.upper())


def form_codecs() -> set[str]:
    """Every codec in which a form may be sent."""
    return {codec for codec in _codecs().values() if not codec.startswith("utf-16")}


@cache
def _codecs() -> dict[str, str]:
    from webencodings.labels import LABELS

    from scrapeline.extract.captures import decode

    names = sorted(set(LABELS.values()) - {"replacement", "x-user-defined", "gb18030"})
    return {name: decode(b"", f"charset={name}")[1] for name in (*names, "gb18030")}
