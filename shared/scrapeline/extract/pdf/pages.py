"""Takes each page's words from PDFium, turned so that most of them read from left to right."""

import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from scrapeline.extract.libraries import needing_extra
from scrapeline.extract.pdf.lines import Word
from scrapeline.extract.pdf.rules import RulingLine, rules_of, upright
from scrapeline.extract.pdf.streams import check_streams
from scrapeline.extract.results import UnreadableFile

MOST_PAGES = 2000
MOST_CHARACTERS_ON_A_PAGE = 500_000
_TOUCHING = 0.03
"""The widest gap within a word, as a share of its height."""
_WRAPPING_HYPHEN = "\x02"
_LIGATURES = re.compile("[\ufb00-\ufb06]")
_ONE_AT_A_TIME = threading.RLock()
"""PDFium is not thread-safe."""


@dataclass
class PdfPage:
    number: int
    words: list[Word]
    across: list[RulingLine]
    down: list[RulingLine]
    is_a_picture: bool
    """It has an image, and no text."""
    top: float
    bottom: float


def read_pages(body: bytes, *, with_rules: bool = False) -> Iterator[PdfPage]:
    """Raises `UnreadableFile`, which for a PDF with no text comes after its last page."""
    with needing_extra("a PDF"):
        import pypdfium2  # type: ignore[import-untyped]

    # PDFium would give the pages that came before the cut, and no sign of the rest.
    end = body.rfind(b"%%EOF")
    if end < 0 or re.search(rb"\d obj\b", body[end:]):
        raise UnreadableFile("it is a PDF that is cut off.")
    check_streams(body)
    has_text = False
    try:
        with _ONE_AT_A_TIME:
            document = pypdfium2.PdfDocument(body[body.find(b"%PDF-") :])
        try:
            if len(document) > MOST_PAGES:
                raise UnreadableFile(
                    f"it is a PDF of {len(document):,} pages, and the limit is {MOST_PAGES:,}."
                )
            for index in range(len(document)):
                with _ONE_AT_A_TIME, closing(document[index]) as source:
                    page = _page(source, index + 1, with_rules=with_rules)
                has_text |= bool(page.words)
                yield page
        finally:
            with _ONE_AT_A_TIME:
                document.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UnreadableFile("it is a PDF that is encrypted, and needs a password.") from None
        raise UnreadableFile(f"it is a PDF that is damaged ({str(error).rstrip('.')}).") from None
    if not has_text:
        raise UnreadableFile("it is a PDF with no text, such as a scanned one. Reading pictures takes OCR.")


def _page(source: Any, number: int, *, with_rules: bool) -> PdfPage:
    from pypdfium2 import raw

    source.set_rotation(0)  # The text's own direction counts, and PDFium would reverse that of a turned page.
    with closing(source.get_textpage()) as text:
        if (count := text.count_chars()) > MOST_CHARACTERS_ON_A_PAGE:
            raise UnreadableFile(f"its page {number} has over {MOST_CHARACTERS_ON_A_PAGE:,} characters.")
        sample = [
            n for n in range(0, count, count // 100 + 1) if raw.FPDFText_GetUnicode(text.raw, n) > ord(" ")
        ]
        ((turns, _),) = Counter(_turns(text.raw, index) for index in sample).most_common(1) or [(0, 0)]
    source.set_rotation(90 * (-(turns or 0) % 4))
    with closing(source.get_textpage()) as text:
        words = _words(text.raw, text.count_chars(), turns or 0)
    across, down = rules_of(source, turns or 0) if with_rules and words else ([], [])
    is_a_picture = not words and any(source.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    left, low, right, high = source.get_bbox()
    _, _, top, bottom = upright(left, right, low, high, turns or 0)
    return PdfPage(number, words, across, down, is_a_picture, top, bottom)


def _turns(text: Any, index: int) -> int | None:
    """A character's direction in clockwise quarter turns. None if it is aslant, as a watermark is."""
    from pypdfium2 import raw

    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    quarters = -math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else None


def _words(text: Any, count: int, page_turns: int) -> list[Word]:
    from pypdfium2 import raw

    words: list[Word] = []
    word, spaces, box = None, 0, raw.FS_RECTF()
    for index in range(count):
        code = raw.FPDFText_GetUnicode(text, index)
        character = chr(code) if 0 < code <= 0x10FFFF else "\ufffd"
        if character.isspace():
            spaces += not raw.FPDFText_IsGenerated(text, index)
            continue
        raw.FPDFText_GetLooseCharBox(text, index, box)
        left, right, top, bottom = upright(box.left, box.right, box.bottom, box.top, page_turns)
        if word and _touches(word, left, right, top, bottom, spaces):
            word.text += " " * (spaces > 0 and not word.is_upright) + character
            word.left, word.right = min(word.left, left), max(word.right, right)
            word.top, word.bottom = min(word.top, top), max(word.bottom, bottom)
        elif bottom > top and (turns := _turns(text, index)) is not None:
            words.append(
                word := Word(character, left, right, top, bottom, index, spaces, turns == page_turns)
            )
        spaces = 0
    for word in words:
        if not (word.text.isascii() and word.text.isprintable()):
            word.text = _tidied(word.text)
    return words


def _touches(word: Word, left: float, right: float, top: float, bottom: float, spaces: int) -> bool:
    if not word.is_upright:  # A heading on its side is one word, spaces and all.
        width = right - left
        return abs(right - word.right) < width / 3 and max(top - word.bottom, word.top - bottom) < width
    height = bottom - top
    if abs(bottom - word.bottom) > 0.2 * height:
        return False
    gap = left - word.right
    # The letters of a ligature share one box. Hebrew and Arabic go on to the left.
    if abs(gap) < _TOUCHING * height or abs(right - word.right) < 0.01:
        return True
    return word.text[-1] >= "\u0590" and not spaces and abs(word.left - right) < 0.2 * height


def _tidied(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace(_WRAPPING_HYPHEN, "-")
    text = _LIGATURES.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return re.sub("[\x00-\x1f\ufffe\uffff]", "\ufffd", text)
