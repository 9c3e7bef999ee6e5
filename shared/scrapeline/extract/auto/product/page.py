"""A product's page, seen through each of the sources that its fields are weighed from."""

import re
from collections.abc import Iterator
from functools import cached_property

from scrapeline.extract.auto.clues import Clue, CluePlace, tag_of
from scrapeline.extract.auto.declared import Declarations
from scrapeline.extract.auto.product.currencies import MoneyContext, is_code
from scrapeline.extract.auto.product.items import OwnProduct, own_products, product_items
from scrapeline.extract.auto.product.layout import PageLayout, likeness
from scrapeline.extract.auto.product.shown_prices import shown_prices
from scrapeline.extract.auto.product.state import ScriptState
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import collapse, readable_text

# What each source is worth. The page's text is worth up to 3.5, by where a value stands and what it is called.
DECLARED, META, SCRIPT = 3.0, 2.0, 1.5
_BEFORE_THE_SHOP = re.compile(r" [|–—·-] ")


class ProductPage:
    def __init__(self, document: Document) -> None:
        self.document, self.declared = document, Declarations(document)
        self.items = product_items(self.declared)
        title = collapse(document.root.findtext("head/title") or "")
        self.titles = [each for each in (self.declared.meta_text("og:title", "twitter:title"), title) if each]
        titles = [*self.titles, *(_BEFORE_THE_SHOP.split(each)[0] for each in self.titles)]
        only = [item.text("name") for item in self.items if len(self.items) < 3]
        self.layout = PageLayout(document, [*titles, *filter(None, only)])
        names = [*(readable_text(each, visible=True) for each in self.layout.headings[:1]), *titles]
        found = list(own_products(self.items, self.layout, names, document.url))
        stated = [*(clue for own in found for clue in own.currencies()), *self.currency_tags()]
        codes = frozenset(code for clue in stated if is_code(code := str(clue.value).upper()))
        self.money = MoneyContext(codes, document.url, document.locale)
        self.prices = shown_prices(self.layout, self.money)
        self.products = [own for own in found if not self._is_of_another(own, names)]
        self.state = ScriptState(
            document, [*names, *filter(None, (own.item.text("name") for own in self.products))]
        )

    def currency_tags(self) -> Iterator[Clue]:
        return self.declared.meta("product:price:currency", "og:price:currency", weight=META)

    def _is_of_another(self, own: OwnProduct, names: list[str]) -> bool:
        """A widget may declare a product where the page itself declares none. Its name and price then differ."""
        name = own.item.text("name")
        if not (name and self.layout.headings) or any(likeness(name, each) > 0.3 for each in names):
            return False
        wholes = {re.split("[.,]", str(clue.value))[0] for each in own.offers for clue in each.clues("price")}
        return wholes.isdisjoint(str(int(each.amount)) for each in self.prices)

    def declared_clues(self, *names: str, weight: float = DECLARED) -> list[Clue]:
        return [clue for own in self.products for clue in own.clues(*names, weight=weight)]

    def state_clues(self, *names: str, weight: float = SCRIPT) -> Iterator[Clue]:
        for product in self.state.products:
            variants = self.state.variants(product)
            of_the_variant = list(variants[0].clues(*names, weight=weight)) if len(variants) == 1 else []
            yield from of_the_variant or product.clues(*names, weight=weight)

    def labelled(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], int]]:
        """The matches of a label and its `value` that are about this product, each with the value's position."""
        layout = self.layout
        for match in pattern.finditer(self.lowered):
            label, value = layout.run_at(match.start()), layout.run_at(match.start("value"))
            element = layout.runs[label].element
            if element.tag == "a" and len(layout.spans[element]) == 1:  # "Brand: Acme" is often a link.
                element = next(element.iterancestors(), element)
            if layout.are_close(label, value, 80) and not layout.is_elsewhere(element):
                yield match, value

    @cached_property
    def lowered(self) -> str:
        """The layout's text in lower case, with each character where it was."""
        return self.layout.text.replace("İ", "i").lower()


def shown(value: object, weight: float, element: Element, attribute: str = "") -> Clue:
    return Clue(value, weight, CluePlace("page text", tag_of(element), element, attribute))
