"""Tells whether the words beside a number multiply it, as in "35 tys.", or are a unit, as in "12 ml"."""

import re
from functools import lru_cache
from typing import NamedTuple

from scrapeline.extract.values.numbers.phrases import CJK, is_letter, is_word_break
from scrapeline.extract.values.numbers.scale_words import (
    FOR_MONEY,
    INTERNATIONAL,
    is_short,
    lower,
    slang_after,
    stray_word_before,
    word_after,
    word_behind_currency,
)
from scrapeline.extract.values.numbers.vocabulary import (
    Vocabulary,
    all_languages,
    currency_at_end,
    currency_at_start,
    fold,
)

_NO_SCALE = 0
_MOST_WORDS = 3
_GAP = re.compile(r" ?\+ ?|-(?=\w{4})| ")
# m², m/s, T-shirt and M&M.
_PART_OF_A_NAME = re.compile(r"[²³]|[-&'][^\W\d]|/(?:[sh]|min)\b")
# What is counted rather than measured: "1.2m views".
_PLURAL = re.compile(r" (?:de )?(?:[^\W\d]{2,}[^\W\dsu]s|people|sold)\b", re.IGNORECASE)
_SCREEN_OR_GOLD = re.compile(
    r" (?:(?:\w+ )?(?:tv|gold)|uhd|hdr|ultra|[oq]?led|monitor|display|screen|resolution|video)\b",
    re.IGNORECASE,
)
# What a number and a letter may be the name or the size of: "Apt 5B", "Size 4T".
_NAMED_THING = re.compile(
    r"(?:\b(?:apt|apartment|flat|unit|suite|room|gate|seat|size|model|no)[.:]?|#) ?$", re.I
)
_BYTES = frozenset(str(2**power) for power in range(5, 13))


class Scale(NamedTuple):
    before: str
    after: str
    """With `before`, what is left around the number once the scale's words are taken out."""
    words: str = ""
    powers: tuple[int, ...] = ()
    """One for each word: 2千万 has 3 and 4."""
    is_doubtful: bool = False
    """The words may multiply the number, but not by a known amount."""


class _Number(NamedTuple):
    """All that the meaning of a word depends on in the number itself."""

    is_whole: bool
    may_be_kelvins: bool
    may_be_bytes: bool
    has_shop_cents: bool
    is_price: bool


class _Word(NamedTuple):
    """A possible scale word after a number, in its setting."""

    number: _Number
    is_spaced: bool
    text: str
    rest: str
    has_currency: bool

    @property
    def is_money(self) -> bool:
        return self.has_currency or self.number.is_price

    @property
    def key(self) -> str:
        return fold(self.text)


def find_scale(before: str, digits: str, after: str, locale: Vocabulary | None, *, is_price: bool) -> Scale:
    is_whole = digits.isdigit()
    may_be_kelvins = is_whole and len(digits) == 4 and digits.endswith("0") and not is_price
    has_shop_cents = digits[-3:] in (".99", ".95", ".00")
    number = _Number(is_whole, may_be_kelvins, digits in _BYTES, has_shop_cents, is_price)
    return _scale(before, after, number, locale)


# A field's values differ in their digits, and seldom in the words around them.
@lru_cache(maxsize=512)
def _scale(before: str, after: str, number: _Number, locale: Vocabulary | None) -> Scale:
    scale = Scale(before, after)
    head = before.removesuffix("-").rstrip()
    if locale and (prefixed := _with_prefix(scale, head.removesuffix("."), locale)):
        scale = prefixed
    elif word := stray_word_before(head, locale):
        return Scale(before, after, word, is_doubtful=True)
    while scale.after and not scale.is_doubtful and (longer := _with_suffix(scale, number, locale)):
        scale = longer
    if not scale.words and (word := slang_after(before, after, locale, is_price=number.is_price)):
        return scale._replace(words=word, is_doubtful=True)
    return scale


def _with_prefix(scale: Scale, head: str, locale: Vocabulary) -> Scale | None:
    """Takes in the locale's word before the number, as in "elfu 35", and any that goes with it after."""
    for found in locale.prefixes.ending(lower(head)):
        rest, word = head[: -len(found)], head[-len(found) :]
        if len(currency_at_end(head, locale)) > len(word):
            return None
        if not (is_word_break(head, len(rest)) or currency_at_end(rest, locale)):
            continue
        tail = scale.after.lstrip()
        for suffix in (tail[: len(locale.suffixes.at_start(lower(tail)))], ""):
            if powers := locale.powers.get((fold(word), fold(suffix))):
                sign = "-" if scale.before.endswith("-") else ""
                after = tail[len(suffix) :] if suffix else scale.after
                return Scale(rest + sign, after, word + suffix, (min(powers),), len(powers) > 1)
    return None


def _with_suffix(scale: Scale, number: _Number, locale: Vocabulary | None) -> Scale | None:
    """Takes in the next word after the number. None if that is no scale."""
    gap = _GAP.match(scale.after)
    tail = scale.after[gap.end() :] if gap else scale.after
    text = word_after(tail, locale)
    if not text:
        stray = word_behind_currency(tail, locale)
        return scale._replace(words=stray, is_doubtful=True) if stray else None
    if scale.powers and is_short(text):  # The m of "5 million m".
        return None
    if tail[len(text) :].startswith("."):
        text += "."
    rest = tail[len(text) :]
    has_currency = bool(currency_at_end(scale.before.rstrip(" -−"), locale) or _own_currency(rest, locale))
    power = _power(_Word(number, bool(gap), text, rest, has_currency), locale)
    is_in_a_name = scale.before[-1:].isupper() and not (has_currency or gap or scale.powers)  # B2B
    if power and is_in_a_name and is_short(text):
        power = None
    may_be_no_count = _NAMED_THING.search(scale.before[-12:]) or (number.may_be_bytes and not rest)
    if power and text in ("B", "T") and may_be_no_count and not (has_currency or number.is_price):
        power = None
    if power == _NO_SCALE:
        return None
    # "2 mil millones" multiplies, but "2 million thousand" is no number.
    if power is None or (scale.powers and power < scale.powers[-1]) or len(scale.powers) == _MOST_WORDS:
        return Scale(scale.before, rest, text, is_doubtful=True)
    return Scale(scale.before, rest, scale.words + text, (*scale.powers, power))


def _own_currency(rest: str, locale: Vocabulary | None) -> bool:
    """Whether a currency follows that is not the next number's."""
    currency = currency_at_start(rest.lstrip(), locale)
    return bool(currency) and not rest.lstrip()[len(currency) :].isdigit()


def _power(word: _Word, locale: Vocabulary | None) -> int | None:
    """The word's power of ten, or _NO_SCALE. None if that cannot be told."""
    is_plainly_scale = not word.is_spaced and (word.has_currency or word.key in INTERNATIONAL)
    # a.m., and the Dutch "€ 425.000 k.k.".
    is_dotted = word.text.endswith(".") and is_letter(word.rest[:1])
    if is_dotted and word.has_currency:
        is_dotted = not is_letter(word.rest[1:2]) and not _own_currency(word.rest, locale)
    if is_short(word.text) and (is_dotted or _PART_OF_A_NAME.match(word.rest)) and not is_plainly_scale:
        return _NO_SCALE
    if word.key in ("k", "K") and not word.has_currency:
        if _SCREEN_OR_GOLD.match(word.rest):
            return None
        if (
            word.key == "K"
            and word.number.may_be_kelvins
            and not (locale and _powers_as_written(word, locale))
        ):
            return _NO_SCALE if word.is_spaced else None  # A lamp's colour, in kelvins.
    if is_letter(word.rest[:1]) and not word.has_currency and _may_start_another_word(word):
        return None
    if word.text.lower() == "bio" and not _own_currency(word.rest, locale):
        return None  # Without its full stop, it is more often "organic".
    if word.key == "MN" and word.is_spaced and not (locale and locale.language == "en"):
        return _NO_SCALE if locale and locale.language == "es" else None  # Mexico's "moneda nacional".
    if locale and ("", word.key) in locale.powers:
        return _power_in_locale(word, locale)
    if word.key in INTERNATIONAL:
        return None if _may_be_unit(word, locale) else INTERNATIONAL[word.key]
    if word.key in FOR_MONEY and word.has_currency and not word.is_spaced and not is_letter(word.rest[:1]):
        return FOR_MONEY[word.key]
    return None if _may_be_scale(word, locale) else _NO_SCALE


def _power_in_locale(word: _Word, locale: Vocabulary) -> int | None:
    powers = locale.powers["", word.key]
    power = min(powers)
    if locale.symbol_follows and word.text in locale.symbols and not word.has_currency:
        return None
    is_everyday_unit = word.text in ("m", "t", "L") or word.text in locale.everyday_units
    if as_written := _powers_as_written(word, locale):
        return None if (is_everyday_unit and not word.is_money) or as_written != {power} else power
    # Spelled otherwise than the locale does, it may be English: 5M is not Indonesian's 5 M.
    if len(powers) > 1 or INTERNATIONAL.get(word.key, FOR_MONEY.get(word.key, power)) != power:
        return None
    is_letter_apart = word.is_spaced and is_short(word.text) and len(word.key) == 1
    is_unit = is_everyday_unit or is_letter_apart or word.text in locale.units
    if is_unit and not word.has_currency and (word.is_spaced or word.key not in INTERNATIONAL):
        return None if _may_be_scale(word, locale) else _NO_SCALE
    # "£12 m" may be by the metre, and "$12.99 M" for a medium shirt.
    may_be_per_unit = is_letter_apart and (word.text in ("m", "t") or word.number.has_shop_cents)
    return None if may_be_per_unit and not _own_currency(word.rest, locale) else power


def _powers_as_written(word: _Word, locale: Vocabulary) -> set[int]:
    """The powers for which the locale's compact formats write the word just so."""
    suffix = f" {word.text}" if word.is_spaced else word.text
    return {form.power for form in locale.scale_forms if form.suffix == suffix and not form.prefix}


def _may_start_another_word(word: _Word) -> bool:
    """In scripts without spaces. 3万人 is 30,000 people, but 5조각 is five pieces."""
    if is_short(word.text):
        return word.text in ("k", "K", "M")  # 4Kテレビ
    if not CJK.match(word.text):
        return len(word.text) < 4
    if word.text + word.rest[:1] == "千米":  # Kilometres.
        return True
    if word.text in ("조", "京") or (word.is_spaced and INTERNATIONAL.get(word.key, 3) < 3):
        return not word.rest.startswith(("원", "달러", "万", "萬", "만"))
    return False


def _may_be_unit(word: _Word, locale: Vocabulary | None) -> bool:
    """Whether an international scale word may be a unit here: 5 K kelvins, 5 M molar, 18 k carats, 45 mn."""
    if word.key in ("K", "M"):
        return word.is_spaced and not currency_at_start(word.rest, locale)
    is_english = locale is not None and locale.language == "en"
    is_counted = word.is_money or _PLURAL.match(word.rest) or not word.number.is_whole
    return not is_counted and ((word.key == "k" and word.is_spaced) or (word.key == "mn" and not is_english))


def _may_be_scale(word: _Word, locale: Vocabulary | None) -> bool:
    """Whether a word that is not the locale's own may still be a scale. Short units are taken as units."""
    key = word.key
    if not is_short(key):
        return True
    if len(key) == 2:
        if locale and not word.is_spaced and key.lower() in locale.suffixes:  # 10RB in Indonesian.
            return True
        if key in all_languages().units or key.isupper():
            return word.is_money and key.lower() in ("mi", "mm", "tn", "cr") and key != "mm"
        return word.is_money or not (locale and key in locale.units)
    if word.is_money:
        if word.rest.startswith(("$", "£")):  # J$ and E£ are currencies.
            return key in "mbBGT"
        touches = not word.is_spaced and key.isupper()
        return key in "kmbtBKMT" or touches or (key != "a" and _own_currency(word.rest, locale))
    if key in "kKM" or (key in "BT" and not word.is_spaced):
        return True
    return (key == "B" or (key in "mb" and not word.is_spaced)) and bool(_PLURAL.match(word.rest))
