"""An element's text as a reader sees it."""

import re
import unicodedata

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.visibility import is_folded, is_removed, shows_text
from scrapeline.extract.superscripts import RAISED_DIGITS

UNSEEN = frozenset({"script", "style", "template"})
_SET_APART = frozenset(
    re.findall(
        r"\S+",
        """address article aside blockquote body br button caption center dd details dialog div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol optgroup
        option p pre section summary table tbody td tfoot th thead title tr ul""",
    )
)
_LABEL = re.compile(r"\A\D*[:\uff1a]")


def collapse(text: str) -> str:
    return " ".join(text.split())


def readable_text(
    element: Element, *, raise_digits: bool = False, visible: bool = False, unfold: bool = False
) -> str:
    """An element's text, with whitespace collapsed.

    With `raise_digits`, `12<sup>99</sup>` reads as "12⁹⁹", and so cannot be taken for 1299. With `visible`,
    hidden descendants are left out. The element itself is read even if it is hidden. With `unfold` too, a
    closed `<details>` counts as open.
    """
    if len(element) == 0:
        return collapse(element.text or "")
    pieces = [element.text or ""]
    # A stack, since pages nest deeper than Python recurses. With each node, whether its parent's text shows.
    pending: list[tuple[Element | str, bool]] = [(child, True) for child in reversed(element)]
    while pending:
        node, shown = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
            continue
        tag, tail = node.tag, shown and node.tail
        # A comment's tag is not a string.
        if not isinstance(tag, str) or tag in UNSEEN or (visible and is_removed(node)):
            pieces.append(tail or "")
            continue
        gap = " " if tag in _SET_APART else ""
        pending.append((gap + (tail or ""), True))
        shown = not visible or shows_text(node, inherited=shown)
        if visible and not unfold and is_folded(node):
            if (summary := node.find("summary")) is None:
                continue
            node = summary
        text = (shown and node.text) or ""
        pieces.append(gap + (text.translate(RAISED_DIGITS) if raise_digits and tag == "sup" else text))
        pending += [(child, shown) for child in reversed(node)]
    return collapse("".join(pieces))


def value_text(element: Element, *, raise_digits: bool = False, regex: re.Pattern[str] | None = None) -> str:
    """The visible text that a number or a date is read from, so that a hidden sort key is left out.

    Hidden text is included if only a label or a currency sign shows, since a script or a click then reveals
    the value. It is also included if `regex` finds the value's label only there.
    """
    shown = readable_text(element, raise_digits=raise_digits, visible=True, unfold=True)
    rest = _LABEL.sub("", shown)
    if all(character == " " or unicodedata.category(character) == "Sc" for character in rest):
        return readable_text(element, raise_digits=raise_digits)
    if regex and not regex.search(shown):
        whole = readable_text(element, raise_digits=raise_digits)
        if (found := regex.search(whole)) and _has_a_label(found):
            return whole
    return shown


def _has_a_label(found: re.Match[str]) -> bool:
    value = next((group for group in found.groups() if group is not None), found[0])
    return any(character.isalpha() for character in found[0].replace(value, ""))
