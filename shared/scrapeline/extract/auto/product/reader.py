"""Decides whether a page is about one product, and gathers its fields."""

from scrapeline.extract.auto.clues import Reading, Verdict
from scrapeline.extract.auto.product import codes, price, stock, wording, words
from scrapeline.extract.auto.product.page import ProductPage
from scrapeline.extract.documents.document import Document

_ARTICLES = frozenset({"article", "newsarticle", "blogposting", "review", "recipe"})
_MOST_SIBLINGS = 8
_CALLED_A_PRICE = 2.4
"""A weight that an amount reaches only if it is near the heading, and its markup calls it a price."""


def read_product(document: Document) -> Reading:
    page = ProductPage(document)
    amount = price.price(page)
    verdicts = {
        "name": wording.name(page),
        "price": amount,
        "currency": price.currency(page, amount),
        "sku": codes.sku(page),
        "gtin": codes.gtin(page),
        "brand": wording.brand(page),
        "availability": stock.availability(page),
        "image": wording.image(page),
        "description": wording.description(page),
    }
    why_not = _why_not_a_product(page, verdicts)
    return Reading({}, why_not) if why_not else Reading(verdicts)


def _why_not_a_product(page: ProductPage, verdicts: dict[str, Verdict]) -> str:
    found = {name for name, verdict in verdicts.items() if verdict.value is not None}
    if "name" not in found:
        return "it names no product"
    can_buy, has_code = bool(page.layout.buy_buttons), bool(found & {"sku", "gtin"})
    is_list = page.declared.is_a_list
    if (is_list or _has_a_row_of_offers(page)) and not (page.products and (has_code or not is_list)):
        return "it lists several products"
    kind = page.declared.meta_text("og:type").lower()
    is_price_stated = any(place.origin != "page text" for place in verdicts["price"].places)
    is_said_to_be_one = is_price_stated or kind == "product" or (page.products and has_code)
    if not is_said_to_be_one and (kind == "product.group" or _can_be_sorted(page)):
        return "it lists several products"
    # Any page may declare a product, only to get stars in a search engine's results.
    if any(own.offers or not own.item.items("aggregateRating") for own in page.products):
        return ""
    is_article = any(placed.distance <= 0 for _, placed in page.declared.items(_ARTICLES))
    has_price = "price" in found or any(each.role == "range" for each in page.prices)
    is_priced_plainly = any(each.role == "price" and each.weight > _CALLED_A_PRICE for each in page.prices)
    signs = (
        kind in ("product", "og:product", "product.item"),
        has_price,
        has_code,
        len(verdicts["sku"].places) > 1,
        can_buy or "availability" in found,
        is_priced_plainly or is_price_stated,
    )
    if sum(signs) >= 2 + is_article:
        return ""
    return (
        "it lists several products"
        if len(page.items) > 2
        else "it declares none, and has no price or SKU of its own"
    )


def _can_be_sorted(page: ProductPage) -> bool:
    """Whether it offers an order before any price of its own. A product's reviews come after."""
    layout = page.layout
    end = next((each.position for each in page.prices if each.role in ("price", "range")), 0)
    start = min((layout.spans[each].start for each in layout.headings), default=0)
    return any(len(run.text) < 30 and words.SORT_BY.match(run.text.lower()) for run in layout.runs[start:end])


def _has_a_row_of_offers(page: ProductPage) -> bool:
    """Whether the price is one of several alike, each with a name and a link or a button of its own."""
    live = [each for each in page.prices if each.role == "price"]
    if not live:
        return False
    best = max(live, key=lambda each: each.weight)
    for holder in page.layout.wrappers(best.element, 25):
        alike = [
            each for each in holder.itersiblings(str(holder.tag)) if each.get("class") == holder.get("class")
        ]
        priced = [
            each
            for each in (holder, *alike[:_MOST_SIBLINGS])
            if each.xpath("boolean(.//h2 | .//h3 | .//h4 | .//a[@href])")
            and any(other.position in page.layout.spans[each] for other in live)
        ]
        if len(priced) > 2:
            return True
    return False
