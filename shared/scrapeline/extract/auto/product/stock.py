"""Whether the product can be had, in the words of schema.org's `ItemAvailability`."""

import re
from collections.abc import Iterator

from scrapeline.extract.auto.clues import Clue, Verdict, weigh
from scrapeline.extract.auto.product import words
from scrapeline.extract.auto.product.layout import names_of
from scrapeline.extract.auto.product.page import DECLARED, META, ProductPage, shown

# The most available first.
_STATES = """InStock LimitedAvailability OnlineOnly InStoreOnly MadeToOrder PreSale PreOrder BackOrder Reserved
    OutOfStock SoldOut Discontinued"""
_BY_SPELLING = {state.lower(): state for state in _STATES.split()} | {
    **dict.fromkeys(("true", "available"), "InStock"),
    **dict.fromkeys(("false", "oos", "unavailable"), "OutOfStock"),
    "availablefororder": "BackOrder",
}
_PHRASES = (("OutOfStock", words.OUT_OF_STOCK), ("PreOrder", words.PRE_ORDER), ("InStock", words.IN_STOCK))
_LONGEST_NOTICE = 45


def availability(page: ProductPage) -> Verdict:
    clues = _as_states(page.declared.meta("product:availability", "og:availability", weight=META))
    clues += _as_states(page.state_clues("available", "instock", "isinstock", "availability", "stockstatus"))
    for own in page.products:
        offered = _as_states(
            c for each in own.offers or [own.item] for c in each.clues("availability", weight=DECLARED)
        )
        # A product is as available as the most available of its variants.
        clues += sorted(offered, key=lambda clue: _STATES.split().index(clue.value))[:1]
    notices = list(_notices(page))
    # Beside a working button to buy, "not available" may be about one store. Then other sources must decide.
    doubt = max((each.weight for each in notices if each.value == "OutOfStock"), default=1)
    return weigh([*clues, *notices, *_buttons(page, doubt)])


def _as_states(clues: Iterator[Clue]) -> list[Clue]:
    states = []
    for clue in clues:
        text = str(clue.value).rstrip("/").rpartition("/")[2].rpartition(":")[2].lower()
        if state := _BY_SPELLING.get(re.sub(r"[\W_]", "", text)) or _state_in(text):
            states.append(clue._replace(value=state))
    return states


def _state_in(text: str) -> str | None:
    return next((state for state, phrase in _PHRASES if phrase.search(text)), None)


def _notices(page: ProductPage) -> Iterator[Clue]:
    layout = page.layout
    anchors = [layout.spans[each].start for each in (*layout.headings, *layout.buy_buttons[:1])]
    for position in sorted({at for start in anchors for at in range(max(start - 25, 0), start + 60)}):
        text, element = layout.runs[position] if position < len(layout.runs) else ("", None)
        if element is None or len(text) > _LONGEST_NOTICE or not (state := _state_in(text.lower())):
            continue
        wrappers = list(layout.wrappers(element, 3))
        # Beside a size, it is about that size. "Tell me when it is back in stock" says the opposite.
        is_of_an_option = any(
            each.tag == "label" or re.search("size|swatch|variant|option", names_of(each))
            for each in wrappers
        )
        is_wish = state == "InStock" and re.search(r"\b(?:back|when|wieder|retour)\b", text.lower())
        # Themes write every badge and error message, and leave it to a style sheet to show one.
        is_spare = any(re.search("badge.*sold ?out|error", names_of(each)) for each in wrappers)
        if not (
            is_of_an_option
            or is_wish
            or is_spare
            or layout.is_hidden(element)
            or layout.is_elsewhere(element)
        ):
            is_named = any(
                words.STOCK_NAME.search(names_of(each)) or each.tag == "button" for each in wrappers
            )
            yield shown(state, 0.9 + is_named + layout.nearness(position), element)


def _buttons(page: ProductPage, weight: float) -> Iterator[Clue]:
    for button in page.layout.buy_buttons[:1]:
        is_off = button.get("disabled") is not None or "disabled" in names_of(button)
        if not (is_off or page.layout.is_hidden(button)):
            yield shown("InStock", weight, button)
