"""A page as a reader would see it with no style sheet, script or picture.

Nothing of the page's markup is copied. It is written anew from a few plain tags with no attribute that can
name an address, so there is nothing left in it that could make a request, run, or look like a mark.
"""

import re
from collections.abc import Sequence

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import collapse
from scrapeline.extract.documents.visibility import is_removed
from scrapeline.extract.marking.marks import TAIL, TEXT, MarkWriter, ValueMark, classes_of, escaped, text_at

LARGEST = 4_000_000
"""Characters. A browser would labour over more, and the source view has the marks too."""
_DEEPEST = 200
"""Browsers rearrange what nests deeper than a few hundred levels."""
_LONGEST_DETAIL = 60


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LEFT_OUT = _names("script style template svg link meta base object embed source track map col colgroup")
_KEPT = _names("h1 h2 h3 h4 h5 h6 ul ol blockquote pre table sup sub")
_KEPT_IN = {
    "li": _names("ul ol"),
    **dict.fromkeys(("caption", "thead", "tbody", "tfoot"), _names("table")),
    "tr": _names("table thead tbody tfoot"),
    **dict.fromkeys(("td", "th"), _names("tr")),
}
_HOLDS_NO_TEXT = _names("table thead tbody tfoot tr")
_BLOCKS = _names(
    "html body address article aside center dd details dialog div dl dt fieldset figcaption figure footer form "
    "header hgroup hr legend main menu nav p section summary"
)
# A browser repeats a <b> or an <a> that it finds badly nested, and would repeat a mark with it. So these are spans.
_LOOKS = {
    **dict.fromkeys(("b", "strong", "dt", "summary", "legend"), "bold"),
    **dict.fromkeys(("i", "em", "cite"), "italic"),
    **dict.fromkeys(("s", "del", "strike"), "struck"),
    **dict.fromkeys(("button", "input", "select", "textarea"), "control"),
    **dict.fromkeys(("nav", "footer"), "menu"),
    **{tag: tag for tag in ("a", "p", "hr", "img", "option", "small", "code", "dd")},
}
_COUNT = re.compile(r"[1-9][0-9]?")


def page_view(document: Document, marks: MarkWriter, record: Element | None) -> str | None:
    """`record` is the element that holds this record, among others. None if the page is too large."""
    pieces: list[str] = []
    waiting: list[str] = []  # A label cannot stand between a table's rows, so it waits for a cell.
    pending: list[tuple[Element, str, int] | str] = [(document.root, "", 0)]
    while pending:
        if isinstance(step := pending.pop(), str):
            pieces.append(step)
            continue
        element, parent, depth = step
        if depth < 0:
            pieces.append(marks.text(element.tail or "", marks.at(element, TAIL)))
            continue
        pending.append((element, parent, -1))
        if not _shows(element, document):
            continue
        if element.tag == "br":
            pieces.append("<br>")
            continue
        own = [mark for slot in ("", *element.attrib) for mark in marks.at(element, str(slot))]
        tag = _tag_for(element, parent)
        is_needless = depth > _DEEPEST or (
            parent in _HOLDS_NO_TEXT and tag not in _KEPT_IN and _has_rows(element)
        )
        if is_needless and not own:
            tag, depth = parent, depth - 1
            pieces.append(" ")
        else:
            pieces.append(f"<{tag}{_attributes(element, tag, own, is_record=element is record)}>")
            pending.append(f"</{tag}>")
        waiting += (marks.label(mark, _detail(mark, element)) for mark in own)
        if tag not in _HOLDS_NO_TEXT or not len(element):
            pieces += waiting
            waiting.clear()
        pieces.append(_stand_in(element) + marks.text(element.text or "", marks.at(element, TEXT)))
        pending += ((child, tag, depth + 1) for child in reversed(element))
    return body if len(body := "".join((*pieces, *waiting))) <= LARGEST else None


def _shows(element: Element, document: Document) -> bool:
    if not isinstance(element.tag, str) or element in document.inert:
        return False
    if element.tag == "template":
        return "shadowrootmode" in element.attrib
    if element.tag == "input" and element.get("type", "").lower() == "hidden":
        return False
    # A page may hide all of itself until its scripts have run.
    return element.tag in ("html", "body", "noscript") or not (
        element.tag in _LEFT_OUT or is_removed(element)
    )


def _has_rows(element: Element) -> bool:
    return any(child.tag in _KEPT_IN for child in element)


def _tag_for(element: Element, parent: str) -> str:
    tag = str(element.tag)
    if tag in _KEPT or parent in _KEPT_IN.get(tag, ()):
        return tag
    return "div" if tag in _BLOCKS or tag in _KEPT_IN else "span"


def _attributes(element: Element, tag: str, marks: Sequence[ValueMark], *, is_record: bool) -> str:
    looks = (_LOOKS.get(str(element.tag)), marks and classes_of(marks), is_record and "record")
    written = {"class": " ".join(look for look in looks if isinstance(look, str))}
    if (direction := element.get("dir", "").lower()) in ("ltr", "rtl"):
        written["dir"] = direction
    if tag in ("td", "th"):
        written |= {
            name: n for name in ("colspan", "rowspan") if _COUNT.fullmatch(n := element.get(name, ""))
        }
    return "".join(f' {name}="{value}"' for name, value in written.items() if value)


def _stand_in(element: Element) -> str:
    """For what has no text of its own."""
    if element.tag == "img":
        return escaped(collapse(element.get("alt", ""))[:_LONGEST_DETAIL] or "picture")
    return escaped(element.get("value") or element.get("placeholder") or "") if element.tag == "input" else ""


def _detail(mark: ValueMark, element: Element) -> str:
    """An attribute does not show, so its label says what it holds."""
    if not (name := str(mark.spot[1])):
        return ""
    if name in ("href", "src"):
        return f" · {name}"
    text = collapse(text_at(element, name))
    return f' · {name}="{text[:_LONGEST_DETAIL]}{"…" if len(text) > _LONGEST_DETAIL else ""}"'
