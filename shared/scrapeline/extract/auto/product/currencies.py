"""The signs that shops write beside prices, and the ISO 4217 codes that they may stand for."""

import re
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from babel.core import get_global
from babel.numbers import get_currency_precision, get_territory_currencies

from scrapeline.targets.locales import conventions

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU"
_SIGNS = f"""
    € euro euros: EUR; £: GBP; $: {_DOLLARS}; US$ U$S: USD; C$ CA$ CDN$: CAD; A$ AU$: AUD; NZ$: NZD; S$: SGD; HK$: HKD
    NT$: TWD; MX$: MXN; R$: BRL; ¥ ￥: JPY CNY; 円: JPY; 元: CNY TWD; ₩ 원: KRW; ₹: INR; Rs ₨: INR PKR LKR NPR
    kr Kr: SEK NOK DKK ISK; zł: PLN; Kč: CZK; Ft: HUF; lei Lei: RON MDL; лв: BGN; kn Kn: HRK; din дин: RSD; Fr: CHF
    ₽ руб р: RUB BYN; ₴ грн: UAH; ₸ тг: KZT; ₺ TL: TRY; ₪ ש"ח: ILS; ฿ บาท: THB; ₫ đ VNĐ: VND; Rp: IDR; RM: MYR; ₱: PHP
    R: ZAR; ₦: NGN; KSh: KES; S/: PEN; ৳: BDT; ر.س ريال: SAR QAR OMR; د.إ درهم: AED MAD; ج.م جنيه: EGP; د.ك KD: KWD"""
_CODES_OF = {
    sign: tuple(codes.split())
    for signs, _, codes in (entry.rpartition(":") for entry in re.split("[;\n]", _SIGNS))
    for sign in signs.split()
} | {"₽": ("RUB",)}
_LETTER = "[A-Za-zà-ɏЀ-ԯ]"
_SIGN = "|".join(map(re.escape, sorted(_CODES_OF, key=len, reverse=True))) + "|[A-Z]{3}"
_SIGN_BEFORE = re.compile(rf"(?:(?<!{_LETTER})|(?=[$€£¥]))((?:US|CDN|CA|AU|NZ|C) \$|{_SIGN})\.?\s?\Z")
_SIGN_AFTER = re.compile(rf"(?:[.,]?[-–]{{1,2}})?\s?({_SIGN})(?!{_LETTER})\.?")
_POINT_IS_DECIMAL = frozenset({"USD", "GBP", "CAD", "AUD", "NZD", "SGD", "HKD", "INR", "JPY", "CNY", "CHF"})
_WHOLE_IN_PRACTICE = frozenset({"IDR", "COP", "HUF"})
# Words in capitals that are also codes, of currencies in which few shops price.
_WORDS = frozenset(
    {"ALL", "TOP", "CUP", "PEN", "GEL", "AMD", "SOS", "BOB", "MOP", "TRY", "MAD", "STD", "ROL", "SIT"}
)
# Signs that also stand in the names of models and in sizes, as in "R15" and "6 Ft".
_ALSO_NO_MONEY = frozenset({"R", "RM", "KD", "Ft", "Fr", "S/", "р"})


class MoneyContext(NamedTuple):
    """What is known of a page's money before its text is read."""

    stated: frozenset[str]
    """The currencies that its data names."""
    url: str
    locale: str | None

    def decimal_mark(self, sign: str) -> str | None:
        """Which mark is the decimal one in 1.299 or 1,299 beside this sign. None if both group thousands."""
        if self.locale:
            return conventions(self.locale).decimal_mark
        codes = self.stated.intersection(codes_of(sign)) or codes_of(sign) or self.stated
        has_point = (code in _POINT_IS_DECIMAL or get_currency_precision(code) == 3 for code in codes)
        return "." if codes and all(has_point) else None

    def is_surely_money(self, sign: str) -> bool:
        if sign not in _ALSO_NO_MONEY:
            return bool(sign)
        expected = {*self.stated, *codes_of_domain(self.url), *codes_of_locale(self.locale)}
        return not expected.isdisjoint(codes_of(sign))


def is_code(text: str) -> bool:
    return text in get_global("all_currencies")


def codes_of(sign: str) -> tuple[str, ...]:
    return _CODES_OF.get(sign) or ((sign,) if is_code(sign) else ())


def sign_before(text: str, end: int) -> re.Match[str] | None:
    return _known(_SIGN_BEFORE.search(text, max(end - 7, 0), end), text[end : end + 12])


def sign_after(text: str, start: int) -> re.Match[str] | None:
    return _known(_SIGN_AFTER.match(text, start), text[max(start - 12, 0) : start])


def is_counted_whole(code: str) -> bool:
    return code in _WHOLE_IN_PRACTICE or get_currency_precision(code) == 0


def codes_of_locale(locale: str | None) -> list[str]:
    return _of_country(conventions(locale).name.rpartition("_")[2]) if locale else []


def codes_of_domain(url: str) -> list[str]:
    """The currencies of the country whose domain the URL is under."""
    country = (urlsplit(url).hostname or "").rpartition(".")[2].upper()
    return [] if country == "CO" else _of_country(country)  # Anyone registers under .co.


@cache
def _of_country(country: str) -> list[str]:
    return get_territory_currencies(country)


def _known(match: re.Match[str] | None, amount: str) -> re.Match[str] | None:
    if match and match[1] in _WORDS and not re.search(r"\d[.,]\d\d", amount):
        return None
    return match if match and codes_of(match[1].replace(" ", "")) else None
