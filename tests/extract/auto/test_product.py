"""`auto = "product"`, on pages in the manner of schema.org's examples and of the common shop platforms."""

import json
from decimal import Decimal

import pytest

from scrapeline.extract.json_text import loads
from scrapeline.extract.results import Mismatch

BUY = "<button>Add to cart</button>"
CARDS = "".join(
    f'<div class="t"><a href="/p/{n}"><img src="/{n}.jpg"></a><h3><a href="/p/{n}">Mug {n}</a></h3>'
    f'<span class="price">£{n}.00</span><span>SKU: MUG-{n}</span>{BUY}</div>'
    for n in (3, 4, 5)
)


def shop(body="", head=""):
    return (
        f"<html><head><title>Iron pot | Wares</title>{head}</head><body><main><h1>Iron pot</h1>{body}</main>"
    )


def ld(**properties):
    item = {"@type": "Product", "name": "Iron pot"} | properties
    return f'<script type="application/ld+json">{json.dumps(item)}</script>'


@pytest.fixture
def product(extract):
    def read(html, more="", **options):
        (item,) = extract(html, f'auto = "product"\n{more}', **options).items
        assert item.problems == ()
        return loads(item.values)

    return read


def test_every_field_is_read_from_json_ld_with_its_type(product):
    offer = {"price": "42.50", "priceCurrency": "eur", "availability": "https://schema.org/PreOrder"}
    data = ld(
        sku=103,
        gtin13="4006381333931",
        brand={"@type": "Brand", "name": "Oigen &amp; Co"},
        image=[{"@type": "ImageObject", "contentUrl": "/pot.jpg"}],
        description="<p>Cast iron.</p><p>Heavy.</p>",
        offers=[offer],
    )
    assert product(shop(head=data), top='locale = "de"') == {
        "name": "Iron pot",
        "price": Decimal("42.50"),
        "currency": "EUR",
        "sku": "103",
        "gtin": "4006381333931",
        "brand": "Oigen & Co",
        "availability": "PreOrder",
        "image": "https://shop.test/pot.jpg",
        "description": "Cast iron. Heavy.",
    }


def test_every_field_is_read_from_a_page_that_declares_nothing(product):
    body = f"""<img src="pot.jpg" alt="Iron pot"><p class="price">1.042,50 €</p><p>Auf Lager</p>{BUY}
        <div class="product-description">Cast in one piece, and very heavy.</div>
        <table><tr><th>Marke</th><td>Oigen</td><tr><th>Art.-Nr.</th><td>W-103</td><tr><th>EAN</th><td>4006381333931"""
    assert list(product(shop(body)).values()) == [
        *("Iron pot", Decimal("1042.50"), "EUR", "W-103", "4006381333931", "Oigen", "InStock"),
        *("https://shop.test/dir/pot.jpg", "Cast in one piece, and very heavy."),
    ]


@pytest.mark.parametrize(
    "markup",
    [
        '<p class="price"><del><bdi><span>£</span>60.00</bdi></del> <span class="screen-reader-text">Original price '
        "was: £60.00.</span><ins><bdi><span>£</span>42.50</bdi></ins></p>",
        '<div class="price-box"><span class="old-price"><span>Regular Price</span><span class="price">$60.00</span>'
        '</span><span class="special-price"><span>Special Price</span><span class="price">$42.50</span></span></div>',
        '<div class="product-prices"><span class="regular-price">60,00 €</span><div class="current-price"><span>'
        '42,50 €</span><span class="discount">Économisez 17,50 €</span></div></div>',
        '<div class="price"><span class="strike-through list"><span class="value">$60.00</span></span>'
        '<span class="sales"><span class="value">$42.50</span></span></div>',
        '<div><span>MSRP:</span><span class="price price--rrp">$70.00</span></div><div><span>Was:</span><span '
        'class="price price--non-sale">$60.00</span></div><span class="price price--withoutTax">$42.50</span>',
        '<ul><li><span style="text-decoration: line-through">$60.00</span><li><h2>$42.50</h2><li>Ex Tax: $35.00'
        "<li>10 or more $30.00</ul>",
        '<p class="detail-price">42,50 €*</p><div class="price-unit">Inhalt: 2 Liter (21,25 €* / 1 Liter)</div>',
        '<div><span class="x1">€60.00</span><span class="x2">€42.50</span></div>',
        "<p>Free shipping on orders over $50</p><p>or 4 payments of $10.63</p><p><b>$42.50</b></p>",
        '<p class="price">$3.55/month</p><p class="price">$42.50</p><p class="price">+ $4.99 shipping</p>',
        '<p class="price">12x de R$ 3,99</p><p class="price">R$ 42,50</p>',
        '<p class="price">Was £60.00 Now £42.50 Save £17.50</p>',
        '<p class="price">£35.42 ex VAT</p><p class="price">£42.50 inc VAT</p>',
        '<p class="price"><span>$</span><span>42</span><sup>50</sup></p>',
        '<div class="price"><div>42</div><div>€</div><div>50</div></div>',
        '<p class="price"><span>42</span><span>,50</span> <span>zł</span></p>',
        '<p class="price" hidden>£0.00</p><p class="price" style="display:none">£9.00</p><p class="price">£42.50</p>',
        f'{CARDS}<p class="price">£42.50</p>',
        '<p class="detail-price with-list-price">42,50 €*</p><p><span class="list-price-price">60,00 €*</span></p>',
        '<p class="price"><span>As low as</span> <span>$42.50</span></p>',
        '<p class="unit-price">$42.50</p>',
        '<div class="overflow-hidden"><b class="before:block">$42.50</b><i class="line-through">$60.00</i></div>',
        "<p><span>Save 20%</span><b>£42.50</b></p>",
        "<p><span>Free delivery</span><b>£42.50</b></p>",
        '<p class="price">٤٢٫٥٠ ر.س</p>',
    ],
)
def test_the_price_is_the_one_that_a_shopper_pays(product, markup):
    assert product(shop(markup + BUY))["price"] == Decimal("42.50")


@pytest.mark.parametrize(
    ("text", "price", "currency"),
    [
        ("₹1,23,456", 123456, "INR"),
        ("CHF 1'299.–", 1299, "CHF"),
        ("KWD 12.500", 12.5, "KWD"),
        ("2,900円", 2900, "JPY"),
        ("<del>60</del><ins>45</ins> €", 45, "EUR"),
    ],
)
def test_a_price_is_read_in_its_own_notation(product, text, price, currency):
    found = product(shop(f'<p class="price">{text}</p>{BUY}'))
    assert (found["price"], found["currency"]) == (price, currency)


@pytest.mark.parametrize("declared", [60, 4250, 0, 35.42, "42,50"])
def test_the_page_corrects_data_that_is_stale_in_cents_or_without_tax(product, declared):
    body = f'<p class="price"><s>£60.00</s> £42.50</p>{BUY}'
    assert product(shop(body, ld(offers={"price": declared})))["price"] == Decimal("42.50")


def test_a_list_price_and_a_members_price_are_passed_over(product):
    prices = [
        {"price": 60, "priceType": "https://schema.org/StrikethroughPrice"},
        {"price": 30, "validForMemberTier": {"name": "Gold"}},
        {"price": 42.5},
    ]
    assert product(shop(head=ld(offers={"priceSpecification": prices})))["price"] == Decimal("42.5")


@pytest.mark.parametrize(
    ("body", "offers"),
    [
        ("", {"price": "0.00"}),
        ("", {"@type": "AggregateOffer", "lowPrice": 42, "highPrice": 58}),
        ("", [{"price": 42}, {"price": 58}]),
        ('<p class="price"><span>£42.00</span> – <span>£58.00</span></p>', {"price": 42}),
        ('<p class="price">42,00 – 58,00 €</p>', {}),
        ('<p class="price">$42-58</p>', {}),
        (f"<p>Sold out</p>{CARDS}", {}),
        ('<p>Sold out</p><section class="related"><p class="price">£9.00</p></section>', {}),
        ('<p class="price"><del>£60.00</del> Call us</p>', {}),
        ("<p>Call us</p><p>Free delivery over £50</p>", {}),
        ('<p class="price">Rs 6.35 Lakh</p>', {}),
        ('<p class="price">$1.25 billion</p>', {}),
        ('<p class="price">€ 1,25 Mio.</p>', {}),
        ('<p class="price">$450K</p>', {}),
        ('<p class="price">¥128万</p>', {}),
    ],
)
def test_there_is_no_price_rather_than_a_wrong_one(product, body, offers):
    found = product(shop(body, ld(offers=offers)))
    assert (found["name"], found["price"], found["currency"], found["sku"]) == ("Iron pot", None, None, None)


@pytest.mark.parametrize(
    "words", ["each", "T-shirt", "MXN", "€", "incl. VAT", "TTC", "Kč", "zł", "lei", "kr"]
)
def test_a_word_after_a_price_that_is_no_scale_leaves_it(product, words):
    assert product(shop(f'<p class="price">$42.00 {words}</p><button>Add to cart</button>'))["price"] == 42


def test_the_variant_is_the_one_that_the_url_asks_for_or_else_that_the_page_shows(product):
    variants = [
        {"sku": sku, "offers": {"url": f"/dir/page?size={sku}", "price": price, "availability": stock}}
        for sku, price, stock in (("S-1", 42, "InStock"), ("L-1", 58, "OutOfStock"))
    ]
    html = shop('<p class="price">£42.00</p>', ld(**{"@type": "ProductGroup", "hasVariant": variants}))
    shown, asked = product(html), product(html, url="https://shop.test/dir/page?size=L-1&utm=x")
    assert (shown["price"], shown["availability"]) == (42, "InStock")
    assert (asked["price"], asked["sku"], asked["availability"]) == (58, "L-1", "OutOfStock")


def test_a_related_products_data_is_not_taken_for_the_pages(product):
    other = ld(name="Tea bowl", sku="B-1", offers={"price": 9})
    found = product(shop(head=other + ld(sku="W-103", offers={"price": 42})))
    assert (found["sku"], found["price"]) == ("W-103", 42)
    found = product(shop(f'<p class="price">£42.00</p>{BUY}', other))
    assert (found["name"], found["sku"], found["price"]) == ("Iron pot", None, 42)


STATE = {"name": "Iron pot", "sku": "W-103", "price": 42.5}


@pytest.mark.parametrize(
    "source",
    [
        '<div itemscope itemtype="http://schema.org/Product"><b itemprop="name">Iron pot</b><i itemprop="sku">W-103'
        '</i><p itemprop="offers" itemscope><span itemprop="price">42<sup>50</sup></span></div>',
        '<div vocab="https://schema.org/" typeof="Product"><meta property="name" content="Iron pot"><meta '
        'property="sku" content="W-103"><p property="offers" typeof="Offer"><meta property="price" content="42.5">',
        '<meta property="product:price:amount" content="60"><meta property="product:sale_price:amount" '
        'content="42.50"><meta property="product:retailer_item_id" content="W-103">',
        f'<script id="__NEXT_DATA__" type="application/json">{json.dumps({"props": {"product": STATE}})}</script>',
        f"<script>self.__next_f.push([1,{json.dumps('5:' + json.dumps(['$', {'product': STATE}]))}])</script>",
        '<script id="__NUXT_DATA__">[{"name":1,"sku":2,"price":3},"Iron pot","W-103",42.5]</script>',
        "<script>$(function() { gtag('event', 'view_item', {value: total(), items: [{item_name: 'Iron pot', "
        "sku: 'W-103', price: '42.50',}]}) })</script>",
        '<script>var p = {"title":"Iron pot","handle":"pot","variants":[{"id":1,"sku":"W-103","price":4250}]}</script>',
    ],
)
def test_any_one_source_is_enough(product, source):
    found = product(shop(source))
    assert (found["price"], found["sku"]) == (Decimal("42.5"), "W-103")


def test_a_whole_number_in_a_script_may_be_cents_so_it_only_confirms(product):
    script = f"<script>window.state = {json.dumps(STATE | {'price': 4250})}</script>"
    assert product(shop(script + BUY))["price"] is None


@pytest.mark.parametrize(
    "markup",
    [
        "<p>SKU: <span>W-103</span></p>",
        "<dl><dt>Référence</dt><dd>W-103</dd></dl>",
        "<p>Артикул: W-103</p>",
        "<p>商品番号：W-103</p>",
        "<p>Manufacturer item no. X-77</p><p>Use code: SAVE10</p><p>Item #W-103</p>",
        '<span class="product-sku">W-103</span>',
        '<form data-product-sku="W-103"></form>',
        f"<p>Kod produktu: W-103</p>{ld(sku='88121')}",
        f"<p>W-103</p><h3>Parts</h3><p>Article number: W-7</p>{ld(sku='W-103')}",
        f"{CARDS}<p>Código do produto: W-103</p>",
    ],
)
def test_the_sku_is_the_shops_own_number_for_this_product(product, markup):
    assert product(shop(f'<p class="price">£42</p>{markup}{BUY}'))["sku"] == "W-103"


@pytest.mark.parametrize(
    ("written", "sku"), [("iron-pot", "iron-pot"), ("W103 XL", "W103 XL"), ("N/A", None)]
)
def test_a_labelled_sku_may_have_no_digit_or_a_space(product, written, sku):
    assert product(shop(f"<p>SKU: <span>{written}</span></p>", ld()))["sku"] == sku


def test_a_number_in_the_url_is_a_sku_only_if_the_page_calls_it_the_products(product):
    body, url = f'<p class="price">£42</p>{BUY}', "https://shop.test/p/iron-pot-88121"
    assert product(shop(body), url=url)["sku"] is None
    assert (
        product(shop(body + '<input type="hidden" name="product_id" value="88121">'), url=url)["sku"]
        == "88121"
    )


@pytest.mark.parametrize(
    ("written", "gtin"),
    [
        ("4006381333932", None),
        ("0000000000000", None),
        (36000291452, "036000291452"),
        ("978-0-306-40615-7", "9780306406157"),
    ],
)
def test_a_gtin_needs_its_check_digit(product, written, gtin):
    assert product(shop(head=ld(gtin=written)))["gtin"] == gtin


@pytest.mark.parametrize(
    ("text", "head", "host", "currency"),
    [
        ("$42", "", "shop.test", None),
        ("$42", "", "shop.co", None),
        ("$42", "", "shop.com.au", "AUD"),
        ("$42 CAD", "", "shop.test", "CAD"),
        ("$42", '<script>Shopify.currency = {"active":"NZD"}</script>', "shop.test", "NZD"),
        ("42 kr", '<meta property="og:price:currency" content="NOK">', "shop.se", "NOK"),
        ("42 €", '<meta property="og:price:currency" content="USD">', "shop.test", "EUR"),
    ],
)
def test_a_shared_sign_gives_a_currency_only_if_something_else_says_which(
    product, text, head, host, currency
):
    found = product(shop(f'<p class="price">{text}</p>{BUY}', head), url=f"https://{host}/p")
    assert (found["price"], found["currency"]) == (42, currency)


@pytest.mark.parametrize(
    ("markup", "availability"),
    [
        (BUY, "InStock"),
        ("<button disabled>Add to cart</button>", None),
        ('<button name="add" class="add-to-cart" disabled>Sold out</button>', "OutOfStock"),
        ('<p class="stock">Nicht auf Lager</p>', "OutOfStock"),
        (f"<label>XL <span>Sold out</span></label><p hidden>Out of stock</p>{BUY}", "InStock"),
        ("<p>Tell me when it is back in stock</p>", None),
    ],
)
def test_availability_is_read_from_notices_and_buttons(product, markup, availability):
    assert product(shop(markup, ld()))["availability"] == availability


@pytest.mark.parametrize(
    "html",
    [
        f"<title>Mugs</title><h1>Mugs</h1>{CARDS}",
        "<title>Mugs</title><h1>Mugs</h1>"
        + "".join(ld(name=f"Bowl {n}", offers={"price": n}) for n in (1, 2, 3)),
        "<h1>Mugs</h1>"
        + "".join(f'<div><h3>Bowl {n}</h3><p class="price">£{n}</p>{BUY}</div>' for n in (1, 2, 3)),
        "<h1>Mugs</h1>"
        + "".join(f'<li><a href="/{n}">Bowl {n}</a><p class="price">£{n}</p></li>' for n in (1, 2)),
        "<title>Delivery</title><h1>Delivery</h1><p>Standard: £3.95</p><p>Express: £6.95</p>",
        f"<title>Not found</title><h1>Page not found</h1>{CARDS}",
        '<div id="root"></div>',
        '{"name": "Iron pot", "price": 42}',
        "",
    ],
)
def test_a_page_that_is_not_of_one_product_is_a_mismatch(extract, html):
    with pytest.raises(Mismatch, match="auto finds no product on this page: it "):
        extract(html, 'auto = "product"')


def test_fields_add_to_the_products_and_change_or_replace_one(product):
    more = """fields.name = { css = "i" }
        fields.currency = { auto = "product.currency", default = "USD" }
        fields.brand = { default = "Wares" }
        fields.sku = { regex = '\\d+', type = "int" }
        fields.cost = { css = ".gone", type = "price", fallback = { auto = "product.price" } }"""
    found = product(shop("<i>Pot</i>", ld(sku="W-103", brand="Oigen", offers={"price": 42})), more)
    assert [found[name] for name in ("name", "currency", "brand", "sku", "cost")] == [
        "Pot",
        "USD",
        "Wares",
        103,
        42,
    ]


def test_a_required_field_says_what_looked_for_it(extract):
    page = 'auto = "product"\nfields.name.required = true\nfields.price.required = true'
    (item,) = extract(shop(head=ld()), page).items
    assert item.problems == ('price: is required; auto "product.price" finds no value',)


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Regular price: $60.00</p><p>Sale price: $42.50</p>",
        "<p>Regular price $42.50</p><p>Sale price $42.50</p>",
        "<p>Reg. $42.50</p><p>Lid $3.00</p>",
        "<p>Normalpreis 60,00 €</p><p>Sonderpreis 42,50 €</p>",
        "De R$ 60,00 por R$ 42,50",
        "<p>Members: $30.00</p><p>Non-members: $42.50</p>",
        "<p>Subscribe: $30.00</p><p>One-time purchase: $42.50</p>",
        "<p>Used from $30.00</p><p>New $42.50</p>",
        "<p>Used: $42.50</p>",
        "<p>6 x 330ml</p><p>£42.50</p>",
        "<p>$42.50</p><table class=price><tr><td>1–9</td><td>42</td></table>",
    ],
)
def test_a_label_tells_the_price_from_a_regular_one_and_from_one_on_a_condition(product, markup):
    assert product(shop(f'<div class="price">{markup}</div>{BUY}', ld()))["price"] == Decimal("42.50")


@pytest.mark.parametrize(
    ("text", "offer", "locale", "price", "currency"),
    [
        ("£1.459", {}, "", "1.459", "GBP"),
        ("$1.459", {"price": "1.459", "priceCurrency": "USD"}, "", "1.459", "USD"),
        ("$1.459", {"price": "1.459", "priceCurrency": "CLP"}, "", "1459", "CLP"),
        ("", {"price": "1.459", "priceCurrency": "CLP"}, "", None, None),
        ("$1.459", {}, "en-CA", "1.459", "CAD"),
        ("$1.459", {}, "es-CL", "1459", "CLP"),
        ("1,459 €", {}, "de", "1.459", "EUR"),
        ("1.459 €", {}, "", "1459", "EUR"),
        ("€42.50", {}, "de", "42.50", "EUR"),
        ("$42.50", {}, "en", "42.50", None),
        ("99p", {}, "", "0.99", "GBP"),
        ("99¢", {}, "en-US", "0.99", "USD"),
        ("１，９８０円", {}, "", "1980", "JPY"),
        ("", {"price": "16.658333", "priceCurrency": "EUR"}, "", "16.66", "EUR"),
        ("", [{"price": 12, "itemCondition": "UsedCondition"}, {"price": 20}], "", "20", None),
    ],
)
def test_the_currency_or_the_targets_locale_settles_a_notation(product, text, offer, locale, price, currency):
    html = shop(f'<p class="price">{text}</p>{BUY}', ld(offers=offer))
    found = product(html, top=locale and f'locale = "{locale}"')
    assert (found["price"], found["currency"]) == (price and Decimal(price), currency)


@pytest.mark.parametrize(
    "html",
    [
        shop(f'<label>Sort by</label><div><p class="price">£3.00</p>{BUY}</div>'),
        shop(f'<p class="toolbar-amount"><span>22</span></p>{BUY}'),
        shop(head=ld(aggregateRating={"ratingValue": 5})),
        shop(f'<p class="price">£3.00</p>{BUY}', '<meta property="og:type" content="product.group">'),
    ],
)
def test_a_listing_is_known_by_its_order_or_its_data(extract, html):
    with pytest.raises(Mismatch, match="auto finds no product"):
        extract(html, 'auto = "product"')


def test_reviews_that_can_be_sorted_do_not_make_a_listing(product):
    assert product(shop(f'<p class="price">£3.00</p>{BUY}<label>Sort by</label>'))["price"] == 3


def test_what_platforms_leave_in_their_markup_is_not_in_the_values(product):
    data = ld(name="Iron pot — Wares", description="Cast%20in%20one%20piece")
    head = f'{data}<meta property="og:site_name" content="Wares">'
    spare = '<span class="badge price__badge-sold-out">Sold out</span><p class="error">Out of stock</p>'
    found = product(shop(spare + BUY, head))
    assert [found[name] for name in ("name", "description", "availability")] == [
        "Iron pot",
        "Cast in one piece",
        "InStock",
    ]


@pytest.mark.parametrize("text", ["R15", "6 Ft", "RM 11", "Get a $10 gift card", "Rated best under £50"])
def test_a_size_a_model_or_a_slogan_does_not_outweigh_the_declared_price(product, text):
    found = product(shop(f"<b>{text}</b>{BUY}", ld(offers={"price": 42, "priceCurrency": "GBP"})))
    assert (found["price"], found["currency"]) == (42, "GBP")


def test_an_encoded_price_and_a_price_by_the_piece_are_not_the_price(product):
    script = '<script>state = {"name": "Iron pot", "price": "MzI5Ljk5"}</script>'
    body = f'<p class="price"><span>MzI5Ljk5</span><span>$</span></p>{script}{BUY}'
    assert product(shop(body, ld()))["price"] is None
    body = f'<p class="price"><b>€ 19,99</b><span>€ <i>2,00</i> / 1 Paar</span></p>{BUY}'
    assert product(shop(body))["price"] == Decimal("19.99")
