"""Works out each value's source by reading the capture again, and believes it only if that gives the same value."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from scrapeline.extract import json_text
from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart
from scrapeline.extract.documents.text import readable_text
from scrapeline.extract.explain import Explanation, RecordExplainer
from scrapeline.extract.marking.marks import MarkWriter, Spot, Tone, TreeSpot, ValueMark, anchor_of
from scrapeline.extract.marking.page_view import page_view
from scrapeline.extract.marking.source_view import source_view
from scrapeline.extract.marking.spots import spots_of
from scrapeline.extract.marking.style import whole_document
from scrapeline.extract.marking.text_matches import TextFinder
from scrapeline.extract.page import Extractor
from scrapeline.extract.records import split
from scrapeline.extract.results import Mismatch, RequestInfo
from scrapeline.extract.sourcing import Basis, Marked, SourcedValue, StoredValue, flattened, is_file
from scrapeline.targets import Target
from scrapeline.targets.fields import Source

MOST_MARKED_VALUES = 300
_LOOKED_AT_FOR_TAGS = 1024


def mark(
    target: Target,
    capture: Capture,
    asked: RequestInfo,
    values: Sequence[StoredValue],
    is_own: Callable[[str], bool],
) -> Marked:
    """`is_own` tells the record's key from those of the page's other records."""
    document = Document(capture, asked.context, html=target.html, locale=target.locale)
    is_json, part, explained = _is_json(document), None, {}
    if any(value.is_defined_alike for value in values):
        with suppress(Mismatch):
            if part := _own_part(target, capture, asked, document, values, is_own):
                explainer = RecordExplainer(target.pages[asked.page].fields, target)
                explained = {explanation.field: explanation for explanation in explainer.explain(part)}

    if document.binary:  # There is no view to mark, but a cell's place can still be told.
        return Marked([_source_of(target, value, explained.get(value.name))[0] for value in values], {})

    finder, sourced, marks = TextFinder(document, is_json=is_json), [], list[ValueMark]()
    unseen = set()
    for number, value in enumerate(values[:MOST_MARKED_VALUES]):
        found, spots = _source_of(target, value, explained.get(value.name))
        tone: Tone = "problem" if value.has_problem else "source"
        if spots and _is_in_hidden_text(value.value, spots[0]):
            unseen.add(number)
        if not (spots or value.is_corrected) and found.basis in (Basis.UNKNOWN, Basis.SELECTOR):
            spots, tone = list(finder.spots_of(value.refused or _as_read(value.value))), "guess"
            found = found._replace(basis=Basis.TEXT) if spots else found
        sourced.append(found)
        marks += (ValueMark(spot, number, value.name, tone) for spot in spots)

    writers = {"page": MarkWriter(marks), "source": MarkWriter(marks)}
    page = None if is_json or document.is_xml else page_view(document, writers["page"], part and part.element)
    if page and b"<" not in capture.body[:_LOOKED_AT_FOR_TAGS]:  # Such as a CSV, whose lines are its layout.
        page = f'<div class="lines">{page}</div>'
    bodies = ({"page": page} if page else {}) | {
        "source": source_view(document, writers["source"], is_json=is_json)
    }
    for number, found in enumerate(sourced):
        if views := [view for view in bodies if number in writers[view].written]:
            sourced[number] = found._replace(
                view=views[-1 if number in unseen else 0], anchor=anchor_of(number)
            )
    return Marked(
        [*sourced, *map(SourcedValue, values[MOST_MARKED_VALUES:])],
        {view: whole_document(view, body, writers[view].written) for view, body in bodies.items()},
    )


def _is_in_hidden_text(value: Any, spot: Spot) -> bool:
    """Whether it was read from a part of the element that the page does not show."""
    if not (isinstance(value, str) and isinstance(spot, TreeSpot) and not spot.slot):
        return False
    return value in readable_text(spot.element) and value not in readable_text(spot.element, visible=True)


def _is_json(document: Document) -> bool:
    with suppress(Mismatch):
        return not document.binary and isinstance(document.json, dict | list)
    return False


def _own_part(
    target: Target,
    capture: Capture,
    asked: RequestInfo,
    document: Document,
    values: Sequence[StoredValue],
    is_own: Callable[[str], bool],
) -> PagePart | None:
    """The part of the page that this record was read from."""
    page = target.pages[asked.page]
    if not page.each:
        return PagePart(document) if page.fields else None
    items = Extractor(target, asked.page).extract(capture, asked).items
    stored = {value.name: _spelled(value.value) for value in values}

    def likeness(index: int) -> int:  # A page may list one key twice, and then the last is stored.
        return sum(
            stored.get(name) == _spelled(v) for name, v in flattened(json_text.loads(items[index].values))
        )

    own = [index for index, item in enumerate(items) if is_own(item.key)]
    return split(page.each, page.fields, document)[max(reversed(own), key=likeness)] if own else None


def _source_of(
    target: Target, value: StoredValue, explanation: Explanation | None
) -> tuple[SourcedValue, list[Spot]]:
    if not (explanation and value.is_defined_alike):
        return SourcedValue(value), []
    was_replaced = value.is_corrected or (value.has_problem and value.value is None)
    if not (was_replaced or _spelled(explanation.value) == _spelled(value.value)):
        return SourcedValue(value), []
    found = SourcedValue(value, Basis.SELECTOR, explanation.source, tuple(map(str, explanation.misses)))
    if not (isinstance(source := explanation.selector, Source) and explanation.field_and_part):
        return found._replace(basis=Basis.DEFAULT if explanation.origin else Basis.ABSENT, selector=None), []
    more = (f' attr "{source.attr}"' if source.attr else "") + (
        f" regex '{source.regex}'" if source.regex else ""
    )
    found = found._replace(selector=f"{found.selector}{more}")
    if source.carried:
        return found._replace(basis=Basis.CARRIED), []
    spec, part = explanation.field_and_part
    if part.document.binary or (source.column and part.element is None):
        return found, []
    return found, list(spots_of(target, spec, source, part))


def _as_read(value: Any) -> Any:
    """A page gives only a file's URL."""
    if isinstance(value, list):
        return [_as_read(item) for item in value]
    return value["url"] if is_file(value) else value


def _spelled(value: Any) -> str:
    return json_text.dumps(_as_read(value))
