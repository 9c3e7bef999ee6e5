"""The amounts in a page's text, and what each is: the price, a former one, an end of a range or something else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, pairwise
from typing import Literal

from scrapeline.extract.auto.product import words
from scrapeline.extract.auto.product.currencies import MoneyContext, codes_of, sign_after, sign_before
from scrapeline.extract.auto.product.layout import PageLayout, names_of
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.results import InvalidValue
from scrapeline.extract.values.numbers.prices import parse_price
from scrapeline.extract.values.numbers.scales import find_scale

Role = Literal["price", "former", "range", "other"]

# A line break is a tag. Styling often sets the cents apart, with or without their mark or the euro's sign.
_AMOUNT = re.compile(
    r"""(?<![\d.,])(?P<whole>\d{1,3}(?:(?:,\d\d)*[ .,'’٬，]\d{3})+(?!\d)|\d+)
        (?: [.,٫]\d{1,3}(?!\d) | (?P<gap>\n?[.,]\n?|\n|\s?€\n?)(?P<cents>\d\d)(?![\d%]|[.,]\d|\ [^\W\d]{4}) )?""",
    re.VERBOSE,
)
_LOW_END = re.compile(rf"(?<![\w.,])(\d[\d.,]*){words.RANGE_LINK.pattern}\Z")
_HIGH_END = re.compile(r" ?[-–~〜～] ?(\d[\d.,]*+)(?! ?%)")
_THREE_AFTER_A_MARK = re.compile(r"\d{1,3}[.,]\d{3}")
_WITH_CENTS = re.compile(r"[.,]\d\d\Z")
_IN_A_WORD = re.compile(r"[A-Za-z]{2}\d")
_IN_CENTS = re.compile(r"\d\d?(?:\.\d)?([p¢])")
_STRUCK = frozenset({"del", "s", "strike"})
_LONGEST_RUN, _LONGEST_LABEL = 90, 35
_MOST_AMOUNTS = 3000
_MOST_PRICES = 40
_BESIDE = 12


@dataclass
class ShownPrice:
    amount: Decimal
    sign: str
    element: Element
    position: int
    span: tuple[int, int]
    """In the layout's text, with the sign."""
    role: Role = "price"
    weight: float = 0
    is_untaxed: bool = False
    is_regular: bool = False
    """Whether its label calls it the regular price, which is a former one only in a sale."""
    stands_if_alone: bool = False
    """Whether it is the price after all, if there is no other beside it."""


def shown_prices(layout: PageLayout, money: MoneyContext) -> list[ShownPrice]:
    """The amounts that may be about the page's own product, in the page's order."""
    prices = list(islice(_amounts(layout, money), _MOST_PRICES))
    for index, price in enumerate(prices):
        start = prices[index - 1].span[1] if index else 0
        end = prices[index + 1].span[0] if index + 1 < len(prices) else len(layout.text)
        _judge(price, layout, *_words_beside(price, layout, start, end))
        if price.role == "price" and _has_an_unsigned_end(price, layout.text[start:end], start):
            price.role = "range"
    for one, other in pairwise(prices):
        if one.role == other.role == "price" and one.amount != other.amount:
            _judge_pair(one, other, layout)
    for price in (each for each in prices if each.is_regular and each.role == "price"):
        lower = (each for each in _beside(price, prices) if price.amount / 5 < each.amount < price.amount)
        if any(each.role == "price" and each.weight > price.weight - 0.5 for each in lower):
            price.role = "former"
    # Some templates call their only price "old", and add a new one in a sale. Others call it the unit price.
    for price in (each for each in prices if each.stands_if_alone):
        if not any(each.role in ("price", "range") for each in _beside(price, prices)):
            price.role, price.weight = "price", price.weight - 0.3
    return prices


def _beside(price: ShownPrice, prices: list[ShownPrice]) -> list[ShownPrice]:
    return [each for each in prices if abs(each.position - price.position) < _BESIDE and not each.is_untaxed]


def _amounts(layout: PageLayout, money: MoneyContext) -> Iterator[ShownPrice]:
    text, taken = layout.text, 0
    for _ in range(_MOST_AMOUNTS):
        if not (match := _AMOUNT.search(text, taken)):
            return
        position, digits, end = layout.run_at(match.start()), match[0], match.end()
        if match["cents"]:
            if _has_its_cents(layout, match):
                digits = re.sub(r"\D", "", match["whole"]) + "." + match["cents"]
            else:
                digits, end = match["whole"], match.end("whole")
        run = layout.runs[position]
        sign, span = _sign(layout, position, (match.start(), end), taken)
        sign, taken = sign or ("€" if "€" in text[match.start() : end] else ""), span[1]
        if len(run.text) > _LONGEST_RUN or text.startswith("%", end):
            continue
        if _IN_A_WORD.search(text, max(span[0] - 2, 0), span[0] + 1):
            continue
        cents = _IN_CENTS.fullmatch(run.text)
        is_alone = cents or (len(run.text) <= len(match[0]) + 2 and not any(map(str.isalpha, run.text)))
        is_money = (
            money.is_surely_money(sign)
            or (sign and _WITH_CENTS.search(digits))
            or (
                (sign or is_alone) and _is_named(layout, run.element, words.SURE_PRICE_NAME, 6 if sign else 2)
            )
        )
        if is_money and not (layout.is_elsewhere(run.element) or _is_scaled(text, end, sign, digits)):
            mark = money.decimal_mark(sign) if _THREE_AFTER_A_MARK.fullmatch(digits) else None
            if (amount := _value(digits, mark)) and cents:
                amount, sign = amount.scaleb(-2), "£" if cents[1] == "p" else "$"
            if amount:
                yield ShownPrice(amount, sign, run.element, position, span)


def _is_scaled(text: str, end: int, sign: str, digits: str) -> bool:
    """Whether a word follows that may multiply the amount, as in "Rs 6.35 Lakh"."""
    after = text[end : end + _LONGEST_LABEL].partition("\n")[0]
    return bool(find_scale(sign, digits, after, None, is_price=True).words)


def _has_its_cents(layout: PageLayout, match: re.Match[str]) -> bool:
    """Whether two digits in a run of their own belong to the amount, and are not a count or another price."""
    whole, cents = layout.run_at(match.start()), layout.run_at(match.end() - 1)
    if match["gap"].strip() in (".", ","):
        return layout.are_close(whole, cents, 8)
    if re.search(r"(?:[A-Za-z]-?|\d[-–])\Z", layout.text[max(match.start() - 2, 0) : match.start()]):
        return False
    elements = [layout.runs[each].element for each in (whole, cents)]
    if (
        len({_is_struck(layout, each) or _is_named(layout, each, words.FORMER_NAME, 2) for each in elements})
        > 1
    ):
        return False
    is_marked = elements[1].tag in ("sup", "small") or words.CENTS_NAME.search(names_of(elements[1]))
    return layout.are_close(whole, cents, 8 if is_marked else 3)


def _is_struck(layout: PageLayout, element: Element) -> bool:
    wrappers = layout.wrappers(element, 6)
    return any(each.tag in _STRUCK or "line-through" in each.get("style", "") for each in wrappers)


def _sign(
    layout: PageLayout, position: int, span: tuple[int, int], taken: int
) -> tuple[str, tuple[int, int]]:
    """The amount's currency sign, and their span together. A sign in the same run is surer than a neighbour."""
    before, after = sign_before(layout.text, span[0]), sign_after(layout.text, span[1])
    signs = [sign for sign in (before, after) if sign and sign.start(1) >= taken]
    for sign in sorted(signs, key=lambda sign: "\n" in sign[0]):
        at = layout.run_at(sign.start(1))
        is_of_the_next = sign is after and layout.text[sign.end() : sign.end() + 1].isdigit()
        is_apart = "\n" in sign[0] and (
            len(layout.runs[at].text) > 14 or not layout.are_close(position, at, 7)
        )
        if not (is_apart or is_of_the_next or ("\n" in sign[0] and re.search(r"\d", layout.runs[at].text))):
            # In "$20 CAD" the code says more than the sign.
            if after and len(after[1]) == 3 and after[1] in codes_of(sign[1]):
                return after[1], (sign.start(), after.end())
            return sign[1].replace(" ", ""), (min(span[0], sign.start()), max(span[1], sign.end()))
    return "", span


def _value(digits: str, decimal_mark: str | None = None) -> Decimal | None:
    try:
        return parse_price(digits, decimal_mark)
    except InvalidValue:
        return None


def _words_beside(price: ShownPrice, layout: PageLayout, start: int, end: int) -> tuple[str, str]:
    """The words before and after an amount: of its own run, or else of a neighbour that goes with it."""
    before = layout.text[max(start, price.span[0] - 50) : price.span[0]].split("\n")
    after = layout.text[price.span[1] : min(end, price.span[1] + 30)].split("\n")
    first, last = layout.run_at(price.span[0]), layout.run_at(price.span[1] - 1)
    label, unit = before[-1], after[0]
    if len(label.strip()) < 2 and len(before) > 1 and layout.are_close(first, first - 1, 6):
        is_heading = any(first - 1 in layout.spans[heading] for heading in layout.headings)
        is_of_the_last_amount = start > 0 and layout.run_at(start - 1) == first - 1
        if not (is_heading or is_of_the_last_amount or words.BUY.match(before[-2].lower())):
            label = f"{before[-2]} {label}"
    # "Save 20%" and "Free delivery" are complete, and say nothing of an amount that follows.
    label = label.lower().rpartition("%")[2]
    label = "" if words.FREE.search(label) and not words.THRESHOLD.search(label) else label
    # What leads up to the next amount is that one's label.
    if not unit.strip() and len(after) > 1 and layout.are_close(last, last + 1, 4):
        is_own = (
            after[1].startswith("/") or len(after) > 2 or end > price.span[1] + 30 or end == len(layout.text)
        )
        unit = after[1] if is_own and not after[1].endswith(":") else unit
    return label, unit.lower()


def _judge(price: ShownPrice, layout: PageLayout, before: str, after: str) -> None:
    element = price.element

    def is_named(name: re.Pattern[str], most_runs: int = 3) -> bool:
        return _is_named(layout, element, name, most_runs, alone=True)

    label = " ".join(before.split()[-4:])
    is_adjustment = before.rstrip().endswith(("+", "−")) or re.search(r"(?:^|[\s(])-$", before)
    if _is_struck(layout, element) or words.FORMER.search(before):
        price.role = "former"
    elif is_named(words.FORMER_NAME, 5):
        price.role, price.stands_if_alone = "former", True
    elif (
        is_adjustment
        or words.OTHER_AMOUNT_BEFORE.search(label)
        or words.FREE.search(before)
        or words.OTHER_AMOUNT_AFTER.match(after)
        or is_named(words.OTHER_AMOUNT_NAME, 5)
    ):
        price.role = "other"
    elif is_named(words.UNIT_NAME, 5) or words.ON_A_CONDITION.search(label) or words.PER_COUNT.match(after):
        price.role, price.stands_if_alone = "other", True
    price.is_regular = bool(words.REGULAR.search(label))
    says_untaxed = words.WITHOUT_TAX.search(f"{label} | {after}") and not words.WITH_TAX.search(after)
    price.is_untaxed = bool(says_untaxed) or is_named(words.UNTAXED_NAME)
    is_called_price = _is_named(layout, element, words.PRICE_NAME, 6)
    own_words = layout.runs[price.position].text.lower()
    is_in_a_sentence = (
        not is_called_price
        and words.SENTENCE.fullmatch(own_words)
        and not (words.PRICE_NAME.search(own_words) or words.WITH_TAX.search(own_words))
    )
    price.weight = (
        2 * layout.nearness(price.position)
        + 0.8 * is_called_price
        + 0.3 * bool(price.sign)
        + 0.4 * (is_called_price and is_named(words.CURRENT_NAME))
        - 0.4 * is_named(words.REGULAR_NAME)
        - 0.6 * price.is_untaxed
        - (0.85 if is_in_a_sentence else 0.6 * (len(own_words) > _LONGEST_LABEL))
        - 1.0 * layout.is_hidden(element)
    )


def _has_an_unsigned_end(price: ShownPrice, around: str, start: int) -> bool:
    """Whether it is an end of a range with one sign, as in "42-58 €" and "$42-58"."""
    before = _LOW_END.search(around[max(price.span[0] - start - 20, 0) : price.span[0] - start])
    if before and around[price.span[0] - start].isdigit():
        return price.amount / 20 < (_value(before[1]) or 0) < price.amount
    after = _HIGH_END.match(around, price.span[1] - start)
    return bool(after and around[after.start() - 1].isdigit() and (_value(after[1]) or 0) > price.amount)


def _judge_pair(one: ShownPrice, other: ShownPrice, layout: PageLayout) -> None:
    """Two prices side by side are a range, or else a price and its former one, which a style sheet strikes."""
    between = layout.text[one.span[1] : other.span[0]]
    if words.RANGE_LINK.fullmatch(between) and one.amount < other.amount:
        one.role = other.role = "range"
    elif (
        not between.strip() and one.sign == other.sign and layout.are_close(one.position, other.position, 10)
    ):
        low, high = sorted((one, other), key=lambda price: price.amount)
        if low.weight > high.weight - 0.35 and low.amount * 10 > high.amount:
            high.role = "former"


def _is_named(
    layout: PageLayout, element: Element, name: re.Pattern[str], most_runs: int, *, alone: bool = False
) -> bool:
    """With `alone`, a wrapper of several amounts does not count: its name is about one of them."""
    for each in layout.wrappers(element, most_runs):
        if name.search(names_of(each)):
            runs = layout.spans[each]
            text = "\n".join(run.text for run in layout.runs[runs.start : runs.stop][:most_runs])
            return not alone or len(set(_AMOUNT.findall(text))) < 2
    return False
