"""Finds the word beside a number that may be a scale, in any language. `scales` decides what it means."""

import re

from scrapeline.extract.values.numbers.phrases import CJK, Phrases, is_letter, is_word_break
from scrapeline.extract.values.numbers.vocabulary import (
    Vocabulary,
    all_languages,
    currency_at_end,
    currency_at_start,
    fold,
)

# Read on a site of any locale, unless that locale gives the word another meaning.
INTERNATIONAL = {
    word: power
    for power, words in {
        1: "十 십",
        2: "hundred 百 백",
        3: "k K thousand tsd тыс 千 천",
        4: "万 萬 만",
        5: "lakh lakhs lac lacs",
        6: "M million millions millionen millones milhões milioni mio mln mn Mn MN млн",
        7: "crore crores",
        8: "亿 億 억",
        9: "billion billions bn Bn BN milliard milliards milliarden mrd млрд",
        12: "trillion",
    }.items()
    for word in words.split()
}
# These are units or names, unless they touch an amount of money.
FOR_MONEY = {"m": 6, "b": 9, "B": 9, "T": 12, "tn": 12}

# Multipliers that CLDR lacks. They are noticed, and refused.
_INFORMAL = ("dozen", "thou", "ngàn", "tỉ", "mds", "тыщ", "т.р", "الف", "仟", "佰", "拾")
_LISTED = Phrases(word.lower() for word in (*INTERNATIONAL, *FOR_MONEY, *_INFORMAL))
# The same, but these are other things too: watts, a grand piano, or the rooms of "2к квартира".
_SLANG = re.compile(r"[wW](?=\+)|w(?=[\u4e00-\u9fff])|(?i:rb|jt)\b|[кКМ]\b(?![.-]| ?к[во])")
_SLANG_IN_PRICES = re.compile(r"[wW]\b| ?(?:LPA|(?i:mdp|mdd))\b| ?(?i:grand|arab|kharab)$")
_IN_LAKHS = re.compile(r"(?:₹|Rs\.?|INR) ?0 L\b")
_CODE = re.compile(r"[A-Z]{3}\b(?!\$)|[A-Z]{2}\$")
_WORD = re.compile(r"[^\W\d]+")
_SCALED_CURRENCY = re.compile(r"\b[kKmMT]([A-Z]{3}|€|kr)$")
_KOREAN_NUMERALS = tuple("일이삼사오육칠팔구십백천")


def word_after(text: str, locale: Vocabulary | None) -> str:
    """The scale word that starts the text, the locale's own first. Empty if it is a currency or a unit."""
    if not is_letter(text[:1]):
        return ""
    lowered = lower(text)
    own = locale.suffixes.starting(lowered) if locale else ()
    others = {*_LISTED.starting(lowered), *all_languages().suffixes.starting(lowered)}
    for length in map(len, (*own, *sorted(others, key=len, reverse=True))):
        if is_word_break(text, length) or _runs_into_currency(text, length, locale):
            word = text[:length]
        # A form that CLDR lacks, such as "миллионам", is noticed too.
        elif length > 5 and (whole := _WORD.match(text)) and 0 < len(whole[0]) - length <= 3:
            word = whole[0]
        else:
            continue
        return "" if _is_currency_or_unit(word, text, locale) else word
    return ""


def slang_after(before: str, after: str, locale: Vocabulary | None, *, is_price: bool) -> str:
    """A multiplier that one country's sites put after a number, such as the w of 3w+ for 万."""
    if _IN_LAKHS.search(f"{before[-5:]}0{after[:3]}"):
        return "L"
    match = _SLANG.match(after)
    if not match and (is_price or currency_at_end(before.rstrip(), locale)):
        match = _SLANG_IN_PRICES.match(after)
    is_kopecks = is_price and after.startswith("к")
    return match[0].strip() if match and not is_kopecks else ""


def word_behind_currency(text: str, locale: Vocabulary | None) -> str:
    """A scale word that follows the currency, as in "5 € million"."""
    currency = currency_at_start(text, locale)
    word = _LISTED.at_start(lower(text[len(currency) :].lstrip())) if currency else ""
    return word if word in INTERNATIONAL and len(word) > 2 else ""


def stray_word_before(text: str, locale: Vocabulary | None) -> str:
    """A scale word that ends the text: another language's "elfu", or a heading such as "Mio. €" or "TEUR"."""
    currency = currency_at_end(text, locale)
    scaled = _SCALED_CURRENCY.search(text[-5:])
    if scaled and len(currency) < len(scaled[0]) and scaled[1] in all_languages().currencies:
        return scaled[0]
    head = lower(text.removesuffix(currency).rstrip().removesuffix("."))
    word = _LISTED.at_end(head)
    if CJK.match(word):  # The end of a number in words, as in 三万5000.
        return word if head[-2:-1].isnumeric() or head[:-1].endswith(_KOREAN_NUMERALS) else ""
    if word in INTERNATIONAL and len(word) > 2:
        return "" if head.endswith(f"per {word}") else word
    return "" if currency else all_languages().prefixes.at_end(head)


def is_short(word: str) -> bool:
    """One or two letters of an alphabet, which are more often a unit than a scale."""
    return len(word.removesuffix(".")) <= 2 and word.lower() != word.upper()


def lower(text: str) -> str:
    """In lower case, and of the same length."""
    return text.replace("İ", "i").lower()


def _runs_into_currency(text: str, length: int, locale: Vocabulary | None) -> bool:
    """Whether a scale is joined to a currency, as in 5MSEK. The M of 5 MCF is part of the currency's code."""
    rest = text[length:]
    if locale and locale.currencies.at_start(rest):
        return True
    currency = all_languages().currencies.at_start(rest)
    is_code = _CODE.match(text, text.rfind(" ", 0, length) + 1)
    return (currency.isupper() or currency in ("kr", "kr.")) and not is_code


def _is_currency_or_unit(word: str, text: str, locale: Vocabulary | None) -> bool:
    unit = all_languages().units.at_start(text)
    if len(unit) > len(word):
        return True
    if locale and ("", fold(word)) in locale.powers:
        longest = max(locale.currencies.at_start(text), locale.units.at_start(text), key=len)
        return len(longest.removesuffix(".")) > len(word)
    currency = currency_at_start(text, locale)
    if len(currency) >= len(word) and (len(currency) > 1 or (locale and locale.symbol_follows)):
        return True
    if is_short(word) or fold(word) in INTERNATIONAL:
        return False
    is_english_unit = word.lower() in all_languages().units
    return is_english_unit or (locale is not None and len(locale.units.at_start(text)) >= len(word))
