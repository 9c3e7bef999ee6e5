"""Takes a page's ruling lines from PDFium: straight strokes, and fills so thin that they look like one."""

from collections.abc import Iterable, Iterator, Sequence
from ctypes import c_float, c_int, c_uint
from itertools import pairwise
from typing import Any, NamedTuple

_THICKEST = 3.0
_SAME_PLACE = 2.0
_WIDEST_BREAK = 3.0
_SHORTEST = 4.0
_DEEPEST_FORM = 8

Box = tuple[float, float, float, float]


class RulingLine(NamedTuple):
    at: float
    """The y of one that runs across, or the x of one that runs down."""
    start: float
    end: float


def upright(left: float, right: float, bottom: float, top: float, turns: int) -> Box:
    """A box of the PDF as left, right, top and bottom for a reader of text with that many quarter turns."""
    if turns == 0:
        return left, right, -top, -bottom
    if turns == 1:
        return -top, -bottom, -right, -left
    return (-right, -left, bottom, top) if turns == 2 else (bottom, top, left, right)


def rules_of(page: Any, turns: int) -> tuple[list[RulingLine], list[RulingLine]]:
    """Those that run across, and those that run down."""
    from pypdfium2 import raw  # type: ignore[import-untyped]

    objects = (raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page.raw)))
    across, down = [], []
    for box in _thin_boxes(objects, ()):
        left, right, top, bottom = upright(*box, turns)
        if right - left > bottom - top:
            across.append(RulingLine((top + bottom) / 2, left, right))
        else:
            down.append(RulingLine((left + right) / 2, top, bottom))
    return _joined(across), _joined(down)


def _joined(rules: list[RulingLine]) -> list[RulingLine]:
    """One rule for each that a reader sees. Many writers draw every cell's sides by themselves."""
    snapped, at = [], float("-inf")
    for rule in sorted(set(rules)):
        at = at if rule.at - at <= _SAME_PLACE else rule.at
        snapped.append(RulingLine(at, rule.start, rule.end))
    whole: list[RulingLine] = []
    for rule in sorted(snapped):
        if whole and whole[-1].at == rule.at and rule.start <= whole[-1].end + _WIDEST_BREAK:
            whole[-1] = RulingLine(rule.at, whole[-1].start, max(whole[-1].end, rule.end))
        else:
            whole.append(rule)
    return [rule for rule in whole if rule.end - rule.start >= _SHORTEST]


def _thin_boxes(objects: Iterator[Any], forms: tuple[Any, ...]) -> Iterator[Box]:
    from pypdfium2 import raw

    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM):
            continue
        raw.FPDFPageObj_GetMatrix(each, matrix := raw.FS_MATRIX())
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield from _boxes_of_path(each, (matrix, *forms))
        elif len(forms) < _DEEPEST_FORM:
            inner = (raw.FPDFFormObj_GetObject(each, n) for n in range(raw.FPDFFormObj_CountObjects(each)))
            yield from _thin_boxes(inner, (matrix, *forms))


def _boxes_of_path(path: Any, matrices: tuple[Any, ...]) -> Iterator[Box]:
    from pypdfium2 import raw

    raw.FPDFPath_GetDrawMode(path, is_filled := c_int(), is_stroked := c_int())
    if is_stroked and is_filled and _has_one_colour(path):
        is_stroked = c_int(0)  # Shading, whose outline cannot be seen.
    for points in _outlines(path, matrices):
        sides: Iterable[Sequence[tuple[float, float]]] = (
            pairwise(points) if is_stroked else [points] if is_filled else []
        )
        for corners in sides:
            xs, ys = zip(*corners, strict=True)
            box = min(xs), max(xs), min(ys), max(ys)
            if min(box[1] - box[0], box[3] - box[2]) <= _THICKEST:
                yield box


def _has_one_colour(path: Any) -> bool:
    from pypdfium2 import raw

    fill, stroke = ([c_uint() for _ in "rgba"] for _ in range(2))
    raw.FPDFPageObj_GetFillColor(path, *fill)
    raw.FPDFPageObj_GetStrokeColor(path, *stroke)
    return [part.value for part in fill] == [part.value for part in stroke]


def _outlines(path: Any, matrices: tuple[Any, ...]) -> list[list[tuple[float, float]]]:
    from pypdfium2 import raw

    outlines: list[list[tuple[float, float]]] = []
    read_x, read_y = c_float(), c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, read_x, read_y)
        x, y = read_x.value, read_y.value
        for m in matrices:
            x, y = m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f
        if not outlines or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            outlines.append([])
        outlines[-1].append((x, y))
    return outlines
