"""Words that multiply a number, divide it or negate it, and words that only look as if they did."""

from decimal import Decimal

import pytest

from scrapeline.extract.results import InvalidValue
from tests.extract.values.number_formats import read
from tests.extract.values.specs import typed


@pytest.mark.parametrize(
    ("locale", "text", "expected"),
    [
        ("pl", "35 tys.", 35_000),
        ("pl", "35 TYS wyświetleń", 35_000),
        ("es-MX", "650 mil", 650_000),
        ("cs", "650 mil.", 650_000_000),
        ("es", "2 mil millones", 2 * 10**9),
        ("es", "1 billón", 10**12),
        ("es", "2 billion", 2 * 10**9),
        ("de", "2 Billionen", 2 * 10**12),
        ("de", "1,2K", 1200),
        ("tr", "5 B", 5000),
        ("en-US", "5B", 5 * 10**9),
        ("id", "5 M", 5 * 10**9),
        ("id", "2jt", 2_000_000),
        ("en-IN", "1.2Cr", 12_000_000),
        ("sw", "elfu -35", -35_000),
        ("my", "ကုဋေ ၅ သောင်း", 5 * 10**11),
        ("th", "1.2 ล้านครั้ง", 1_200_000),
        ("ko", "5조원", 5 * 10**12),
        ("fr", "mille", 1000),
        ("fr-CA", "5 T$", 5 * 10**12),
        ("es", "200 mil MCF", 200_000),
        (None, "1,2 Mio.", 1_200_000),
        (None, "2.5 lakh", 250_000),
        (None, "100+ million", 10**8),
        (None, "5 MEUR", 5_000_000),
        (None, "5百万", 5_000_000),
        (None, "3万人", 30_000),
        (None, "1.2E−3", Decimal("0.0012")),
        (None, "3万5000", 35_000),
        (None, "1万零5", 10_005),
        (None, "1億2千5百万", 125_000_000),
        (None, "1억 2천만", 120_000_000),
        (None, "1 crore 20 lakh", 12_000_000),
        (None, "2 million and 300 thousand", 2_300_000),
        ("es", "2 mil 500", 2500),
        ("vi", "3 tỷ 200 triệu", 3_200_000_000),
        ("en-IN", "1 Cr 20 Lakh", 12_000_000),
        ("pt", "2 milhoes", 2_000_000),
        ("pl", "35 tysiecy", 35_000),
        ("el", "35 ΧΙΛΙΑΔΕΣ", 35_000),
        ("ar", "5 الاف", 5000),
        ("de", "2 Bio. Euro", 2 * 10**12),
    ],
)
def test_a_scale_word_multiplies_the_number(locale, text, expected):
    assert read("decimal", locale, text) == expected


@pytest.mark.parametrize("locale", [None, "en-US", "en-GB", "de"])
@pytest.mark.parametrize(
    "text",
    [
        *("12 ml", "12 m", "12 kg", "12 MB", "12 B", "12 mm", "12 km", "12 t", "12m²", "12m/s", "12 mi"),
        *("12 Min.", "12 a.m.", "12 Kunden", "12 T-shirts", "12 billionaires", "12千克", "TOP-12", "12¹"),
        *("12 m2", "12m3", "12 tr/min", "12W", "12к квартира", "12 grand pianos"),
    ],
)
def test_a_unit_is_no_scale(locale, text):
    assert read("int", locale, text) == 12


@pytest.mark.parametrize(
    ("locale", "text", "expected"),
    [("uz", "5 kun", 5), ("fr", "5 ko", 5), (None, "2700 K", 2700), (None, "5m cable", 5), (None, "5G", 5)],
)
def test_a_unit_that_is_a_scale_elsewhere_is_ignored(locale, text, expected):
    assert read("int", locale, text) == expected


@pytest.mark.parametrize(
    ("locale", "text", "expected"),
    [
        (None, "79¢", "0.79"),
        (None, "2 for 99p", "0.99"),
        (None, "139.9p/l", "1.399"),
        (None, "50 cents", "0.50"),
        (None, "79 ct", "0.79"),
        (None, "50 коп.", "0.50"),
        ("pl", "50 gr", "0.50"),
        (None, "5 zł 20 gr", "5.20"),
        (None, "5 lei 20 bani", "5.20"),
        (None, "1 200 руб. 5 коп.", "1200.05"),
        (None, "3 dollars and 50 cents", "3.50"),
        (None, "$3 and 5 cents", "3.05"),
        (None, "3元5角", "3.5"),
        (None, "3元5角2分", "3.52"),
        (None, "£1.50p", "1.50"),
        (None, "£1.50 (30p/100g)", "1.50"),
        (None, "£5 p/h", "5"),
        (None, "$5.99 24 ct", "5.99"),
        (None, "60分 3000円", "3000"),
        (None, "20 P", "20"),
        ("zh", "12.00毛里求斯卢比", "12.00"),
        ("ccp", "2TR$", "2000000000000"),
        (None, "20 C$", "20"),
        (None, "20 TT$", "20"),
        (None, "1億3500万円", "135000000"),
        (None, "$1.234 million", "1234000"),
        (None, "$1,234 million", "1234000000"),
        (None, "$10 (1.2k sold)", "10"),
        (None, "£4/ 30 m", "4"),
        (None, "2L £1.50", "1.50"),
        (None, "$25 min. order", "25"),
        (None, "$10 a month", "10"),
        ("en-IN", "₹5L", "500000"),
        ("en-GB", "£5m", "5000000"),
        ("nl", "€ 425.000 k.k.", "425000"),
        ("es-MX", "$1,500 M.N.", "1500"),
        ("es-MX", "$1,500 MN", "1500"),
        ("en-IN", "$5 MN", "5000000"),
        (None, "€5 mn.Read more", "5000000"),
        ("en-GB", "£12.99 m2", "12.99"),
        ("en-US", "$1.2 M", "1200000"),
        (None, "£1.2m", "1200000"),
        ("pt-BR", "R$ 1,2 mi", "1200000"),
        (None, "61.858 L", "61858"),
        (None, "5р 20к", "5.20"),
        ("en-GB", "500p", "5.00"),
        (None, "B/.75", "75"),
        (None, "रु.75", "75"),
        (None, "-Rs. 5", "-5"),
        (None, "minus 5 €", "-5"),
        (None, "CHF-5.00", "-5.00"),
        ("fy", "JP¥ 500-", "-500"),
        ("en-US", "(KWD 1.500)", "-1.500"),
        ("ar-MA", "١٫٥٠٠ د.ك.", "1.500"),
        ("en-US", "5.00 Afghan afghanis (1927–2002)", "5.00"),
    ],
)
def test_a_price_is_a_signed_amount_of_the_major_unit(locale, text, expected):
    assert f"{read('price', locale, text):f}" == expected


@pytest.mark.parametrize(
    ("kind", "locale", "texts", "advice"),
    [
        (
            "decimal",
            None,
            ["35 tys.", "650 mil", "elfu 35", "2jt", "2.5B", "1.2 M", "1.2m views"],
            "set locale",
        ),
        (
            "decimal",
            None,
            ["TEUR 5", "Mio. € 5", "5 € million", "2 dozen", "三万5000", "1万万万万"],
            "set locale",
        ),
        ("decimal", None, ["4K TV", "4Kテレビ", "18 k", "2700K", "45 mn"], "regex"),
        ("decimal", "de", ["35 tys.", "2 billion"], "set locale"),
        ("decimal", "en-GB", ["5m", "B2B"], "regex"),
        ("decimal", "cs", ["12 mil"], "regex"),
        ("decimal", "id", ["5M"], "regex"),
        ("decimal", "ru", ["2 миллионам"], "regex"),
        ("decimal", "ko", ["5조각"], "regex"),
        ("decimal", None, ["1k5", "3万5", "1억 2천", "2M 300K", "3万五千", "1万20000"], "several numbers"),
        ("decimal", None, ["10³", "1-2 million", "5 million and a half"], "several numbers"),
        ("price", None, ["R$ 1,2 mi", "₹5L", "$5MM", "35 tys. 500 zł", "5 mkr"], "set locale"),
        ("price", None, ["1,234 Mio. €", "$3.499/gal", "(5.00 USD)"], "set locale"),
        ("price", None, ["0.79¢", "$79¢", "500 fils", "50 gr", "500 p."], "minor unit"),
        ("price", None, ["Was £1 now 79p", "$1 or 2 million", "$12 99", "$3.49 9/10"], "no clear price"),
        ("price", None, ["1～2万円", "entre 1 et 2 M€", "50-99p"], "no clear price"),
        ("price", None, ["$1k5", "1½ €"], "several numbers"),
        ("price", None, ["20 percent off", "Free shipping over $35", "Ships May 2031"], "not a price"),
        ("price", None, ["On request (min. order: 5)"], "not a price"),
        ("decimal", None, ["2 milhoes", "2 trieu", "3w+", "1.2w粉丝", "10RB+", "12К", "12千米"], "regex"),
        ("decimal", None, ["$50 grand", "₹12 LPA", "PKR 1.2 Arab", "¥1.2w"], "regex"),
        ("decimal", "id", ["10RB"], "regex"),
        ("decimal", "de", ["6 Bio Eier", "6 Bio-Eier"], "regex"),
        ("decimal", "en-US", ["512B", "Apt 5B", "Size 4T"], "regex"),
        ("price", None, ["$2.5 MDP", "₹12 LPA", "₹ 45 L", "PKR 1.2 Arab", "$50 grand", "¥1.2w"], "regex"),
        ("price", None, ["1.2m", "1,2 mi", "£1m2", "$500 MN", "1500 K", "1 500 p", "9块9"], "regex"),
        ("price", "en-GB", ["£12 m", "£12.99 M"], "regex"),
        ("price", "ja", ["(￥1,200)", "▲500"], "regex"),
    ],
)
def test_what_may_have_two_values_is_refused_with_advice(kind, locale, texts, advice):
    for text in texts:
        with pytest.raises(InvalidValue, match=advice):
            read(kind, locale, text)


def test_a_field_reads_scale_words_in_its_locale(value, problem):
    assert value("<h1>35&nbsp;tys. zł</h1>", typed("price"), top='locale = "pl"') == 35_000
    assert '"tys."' in problem("<h1>35&nbsp;tys.</h1>", typed("int"))
