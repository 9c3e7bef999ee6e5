"""Picks the page's own product among its schema.org items, and the variant that the URL asks for."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from scrapeline.extract.auto.clues import Clue
from scrapeline.extract.auto.declared import Declarations, DeclaredItem
from scrapeline.extract.auto.product.layout import SAME_NAME, PageLayout, likeness
from scrapeline.extract.documents.json_ld_ranking import is_about

PRODUCT_TYPES = frozenset(
    {"product", "productgroup", "productmodel", "individualproduct", "someproducts", "vehicle", "car", "book"}
)
_SECOND_HAND = re.compile("Used|Refurbished|Damaged")
_MOST_ITEMS = 500


class OwnProduct(NamedTuple):
    item: DeclaredItem
    variants: list[DeclaredItem]
    """The one that the URL asks for, or else all."""
    offers: list[DeclaredItem]
    """Likewise."""
    is_chosen: bool
    """Whether the URL asks for one of several."""

    def clues(self, *names: str, weight: float = 1) -> list[Clue]:
        """From the chosen variant, or else the product, or else its variants and offers if they all agree."""
        own = list(self.item.clues(*names, weight=weight))
        parts = [
            clue for part in (*self.variants, *self.offers) for clue in part.clues(*names, weight=weight)
        ]
        agree = len({str(clue.value) for clue in parts}) == 1
        return parts if agree and (self.is_chosen or not own) else own

    def currencies(self, weight: float = 1) -> Iterator[Clue]:
        for offer in self.offers or [self.item]:
            for holder in (offer, *offer.items("priceSpecification")):
                yield from holder.clues("priceCurrency", weight=weight)


def product_items(declared: Declarations) -> list[DeclaredItem]:
    """The products that are not marked as related to another, or as parts of one."""
    return [
        item
        for item, placed in declared.items(PRODUCT_TYPES)
        if not placed.is_related() and placed.property not in ("hasVariant", "isVariantOf", "model")
    ][:_MOST_ITEMS]


def own_products(
    items: Sequence[DeclaredItem], layout: PageLayout, names: Sequence[str], url: str
) -> Iterator[OwnProduct]:
    """`names` are the page's heading and titles. Plugins may each describe the product, so there can be several."""
    for origin in dict.fromkeys(item.origin for item in items):
        rivals = [item for item in items if item.origin == origin and not _is_in_a_card(item, layout)]
        fits = [_fit(item, names, url) for item in rivals]
        distinct = {item.text("name") for item in rivals}
        best_fit = max(fits, default=0)
        best = [item for item, fit in zip(rivals, fits, strict=True) if fit == best_fit]
        is_sure = best_fit >= SAME_NAME and len({item.text("name") for item in best}) < 3
        if is_sure or len(distinct) == 1:
            yield from (_with_offers(item, url) for item in _asked_for(best, url) or best)


def _fit(item: DeclaredItem, names: Sequence[str], url: str) -> float:
    name = item.text("name")
    is_exact = any(name.casefold() == each.casefold() for each in names)
    alike = max((likeness(name, each) for each in names), default=0)
    return alike + is_exact + is_about(item.node, url)


def _is_in_a_card(item: DeclaredItem, layout: PageLayout) -> bool:
    elements = [clue.place.element for clue in item.clues("name")]
    return bool(elements) and all(each is not None and layout.is_elsewhere(each) for each in elements)


def _with_offers(item: DeclaredItem, url: str) -> OwnProduct:
    variants = item.items("hasVariant")
    chosen = _asked_for(variants, url)
    offers = [offer for holder in chosen or (item, *variants) for offer in holder.items("offers")]
    offers = [each for offer in offers for each in offer.items("offers") or [offer]]
    offers = [each for each in offers if not _SECOND_HAND.search(each.text("itemCondition"))] or offers
    chosen_offers = _asked_for(offers, url)
    return OwnProduct(item, chosen or variants, chosen_offers or offers, bool(chosen or chosen_offers))


def _asked_for(parts: list[DeclaredItem], url: str) -> list[DeclaredItem]:
    """The only part whose URL or SKU the page's URL has."""
    here = urlsplit(url)
    query = set(parse_qsl(here.query))

    def is_asked_for(part: DeclaredItem) -> bool:
        for written in (each.text("url") for each in (part, *part.items("offers"))):
            path, _, own = written.partition("#")[0].partition("?")
            if written and (
                set(parse_qsl(own)) <= query if own else here.path != "/" and path.endswith(here.path)
            ):
                return True
        return part.text("sku") in {value for _, value in query}

    asked = list(filter(is_asked_for, parts)) if len(parts) > 1 else []
    return asked if len(asked) == 1 else []
