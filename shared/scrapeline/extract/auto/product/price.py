"""The price that a shopper pays now for one of the product, and its currency."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from scrapeline.extract.auto.clues import Clue, CluePlace, Verdict, first, tag_of, weigh
from scrapeline.extract.auto.declared import DeclaredItem
from scrapeline.extract.auto.product.currencies import (
    codes_of,
    codes_of_domain,
    codes_of_locale,
    is_code,
    is_counted_whole,
)
from scrapeline.extract.auto.product.page import DECLARED, META, SCRIPT, ProductPage, shown
from scrapeline.extract.auto.product.state import StateObject
from scrapeline.extract.documents.scripts import ExactFloat
from scrapeline.extract.documents.text import value_text
from scrapeline.extract.results import InvalidValue
from scrapeline.extract.values.numbers.prices import parse_price

_LEAST = 1.5
_DEAREST = 10**15
_PROMINENT = 2.2
"""The weight of a shown price that a shopper could not miss."""
_ONE_OF_SEVERAL = 0.7
"""Of a value that can only confirm another."""
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d+)?")
_ENCODED = re.compile(r"[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]{2,}\d")
_SALE_KEYS = ("saleprice", "finalprice", "currentprice", "specialprice", "sellingprice", "discountedprice")
_CURRENCY_IN_CODE = re.compile(
    r"""urrency(?:_?[cC]ode)?\\?["']?\s*[:=]\s*(?:\{"active":)?\\?["']([A-Z]{3})\\?["']"""
)


def price(page: ProductPage) -> Verdict:
    live = [each for each in page.prices if each.role == "price"]
    best = max(live, key=lambda each: each.weight, default=None)
    # Beside a price with a sign, a range without one is of quantities.
    ends = [each for each in page.prices if each.role == "range" and (each.sign or not (best and best.sign))]
    amounts, all_amounts = {each.amount for each in live}, {each.amount for each in page.prices}
    is_chosen = any(own.is_chosen for own in page.products)
    is_of_variants = len(ends) > 1 and {ends[0].amount, ends[1].amount} <= amounts
    if (
        ends
        and not is_chosen
        and (best is None or ends[0].weight > best.weight - (0.6 if is_of_variants else 0.3))
    ):
        return Verdict(why_none=f"finds a range of prices in {tag_of(ends[0].element)}, and no one price")

    # Only the best of the shown prices stands by itself, unless another is as good and far from it.
    clues = [shown(each.amount, each.weight - 0.3 * (each is not best), each.element) for each in live]
    is_prominent = best is not None and best.weight >= _PROMINENT
    former = {each.amount for each in page.prices if each.role == "former"} - amounts
    for clue in _stated(page):
        if clue.value not in all_amounts and (meant := _as_shown(clue.value, amounts)):
            clue = clue._replace(value=meant)
        elif clue.value not in all_amounts and _may_be_thousands(clue.value, page):
            continue
        if clue.value in former and best and best.amount < clue.value:
            continue
        # A shop's data may be stale, without tax or in another currency. A script picks the URL's variant later.
        is_doubtful = is_prominent and clue.value not in all_amounts and not is_chosen
        clues.append(
            clue._replace(
                weight=clue.weight
                * (0.3 if is_doubtful else 2 if is_chosen and clue.weight == DECLARED else 1)
            )
        )
    verdict = weigh(clues, _LEAST)
    # As a JSON number, which a field reads alike whatever its locale.
    return verdict if verdict.value is None else verdict._replace(value=ExactFloat(f"{verdict.value:f}"))


def currency(page: ProductPage, price: Verdict) -> Verdict:
    """The price's currency. A sign that several share needs the page's data or its country to agree."""
    if price.value is None:
        return Verdict(why_none="finds no price")
    signed = [each for each in page.prices if each.amount == Decimal(str(price.value)) and each.sign]
    beside = max(signed, key=lambda each: (len(codes_of(each.sign)) == 1, each.weight), default=None)
    possible = codes_of(beside.sign) if beside else ()
    stated = [
        clue._replace(value=code)
        for clue in _stated_currencies(page)
        if is_code(code := str(clue.value).upper()) and (not possible or code in possible)
    ]
    if beside and len(possible) == 1:
        return weigh([shown(possible[0], DECLARED, beside.element), *stated])
    if stated or not beside:
        return weigh(stated)
    countries = (
        (CluePlace("URL", "by its country"), codes_of_domain(page.document.url)),
        (CluePlace("locale", "of the target"), codes_of_locale(page.document.locale)),
    )
    local = (Clue(code, 1, place) for place, codes in countries for code in codes if code in possible)
    why_none = f'finds "{beside.sign}", which several currencies share; set locale, such as "en-US"'
    return first(local)._replace(why_none=why_none)


def _may_be_thousands(amount: Decimal, page: ProductPage) -> bool:
    """As 12.990 pesos may, which have no cents."""
    return (
        amount < 1000 and amount.as_tuple().exponent == -3 and any(map(is_counted_whole, page.money.stated))
    )


def _as_shown(amount: Decimal, shown_amounts: set[Decimal]) -> Decimal | None:
    """The shown price that data gives in cents, with a point between thousands, or before it was rounded."""
    readings = (amount / 100, amount * 1000, round(amount, 2))
    return next((each for each in shown_amounts if each in readings), None)


def _stated(page: ProductPage) -> Iterator[Clue]:
    for origin in dict.fromkeys(own.item.origin for own in page.products):
        offers = (
            offer for own in page.products if own.item.origin == origin for offer in own.offers or [own.item]
        )
        yield from _shared([clue for offer in offers for clue in _of_offer(offer)])
    for names in (
        ("product:sale_price:amount",),
        ("product:price:amount", "og:price:amount", "product:price"),
    ):
        if tags := _amounts(page.declared.meta(*names, weight=META)):
            yield from _shared(tags)
            break
    in_scripts: list[Clue] = []
    for product in page.state.products:
        # Shopify's product objects, known by their handle, count in cents.
        in_cents = "handle" in product.data and "variants" in product.data
        of_variants = [
            c for each in page.state.variants(product) for c in _of_object(each, in_cents=in_cents)
        ]
        in_scripts += of_variants or _of_object(product, in_cents=in_cents)
    yield from _shared(in_scripts)


def _shared(clues: list[Clue]) -> list[Clue]:
    """A source that gives several prices leaves the choice to the others."""
    if len({clue.value for clue in clues}) < 2:
        return clues
    return [clue._replace(weight=min(clue.weight, _ONE_OF_SEVERAL)) for clue in clues]


def _of_offer(offer: DeclaredItem) -> list[Clue]:
    specifications = [each for each in offer.items("priceSpecification") if _is_the_active_price(each)]
    return (
        _amounts(offer.clues("price", weight=DECLARED))
        or _amounts(clue for each in specifications for clue in each.clues("price", weight=DECLARED))
        or _unless_open_ended(_amounts(offer.clues("lowPrice", "highPrice", weight=DECLARED)))
    )


def _unless_open_ended(ends: list[Clue]) -> list[Clue]:
    return [end._replace(weight=META) for end in ends] if len(ends) == 1 else ends


def _is_the_active_price(specification: DeclaredItem) -> bool:
    """Not a list price, a members' price, a price by weight, an instalment or a charge for delivery."""
    kind = specification.text("priceType")
    limits = {"validForMemberTier", "referenceQuantity", "billingDuration", "priceComponentType"}
    is_charge = "deliverychargespecification" in specification.types
    return (
        (not kind or kind.endswith("SalePrice")) and not is_charge and limits.isdisjoint(specification.node)
    )


def _of_object(product: StateObject, *, in_cents: bool) -> list[Clue]:
    holders = [product, *product.inner("price", "prices", "pricing")]
    holders += [inner for each in holders for inner in each.inner(*_SALE_KEYS, "current", "sales", "value")]
    for keys in (_SALE_KEYS, ("price", "current"), ("centamount",), ("value", "amount")):
        found = [clue for each in holders[keys[0] == "value" :] for clue in each.clues(*keys, weight=SCRIPT)]
        for clue in found:
            for amount in _amounts(iter([clue])):
                if not str(clue.value).isdigit():
                    return [amount]
                if in_cents or keys == ("centamount",):
                    return [amount._replace(value=amount.value.scaleb(-2))]
                return [amount._replace(weight=_ONE_OF_SEVERAL)]  # It may be in cents, or not.
    return []


def _amounts(clues: Iterator[Clue]) -> list[Clue]:
    """The clues that hold an amount. Zero is what shops write where they have no price."""
    amounts = []
    for clue in clues:
        text, place = str(clue.value), clue.place
        is_text = place.element is not None and not place.attribute and place.origin != "script"
        if is_text and place.element is not None:
            text = value_text(place.element, raise_digits=True)
        if _ENCODED.search(text):
            continue
        with suppress(InvalidValue):
            # schema.org asks for a decimal point, but a text is for people: there 1.299 is above a thousand.
            amount = Decimal(text) if _PLAIN_NUMBER.fullmatch(text) and not is_text else parse_price(text)
            if 0 < amount < _DEAREST:
                # Many digits are what is left of a sum with tax, or of a float.
                is_unrounded = amount >= 1 and amount != round(amount, 4)
                amounts.append(clue._replace(value=round(amount, 2) if is_unrounded else amount))
    return amounts


def _stated_currencies(page: ProductPage) -> Iterator[Clue]:
    for own in page.products:
        yield from own.currencies(DECLARED)
    yield from page.currency_tags()
    for script in page.state.scripts:
        for code in set(_CURRENCY_IN_CODE.findall(script.text or "")):
            yield Clue(code, SCRIPT, CluePlace("script", '"currency"', script, key="currency"))
