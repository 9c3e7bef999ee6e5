"""Which selector is proposed for a field of a redesigned page, and when none is."""

import pytest

from tests.support.redesigns import NAME, PAGES, PRICE, Repair, cost, item, priced, sale


@pytest.mark.parametrize(
    ("markup", "locator"),
    [
        (
            '<script type="application/ld+json">{"@type": "Offer", "price": AMOUNT}</script><b id="a">AMOUNT</b>',
            {"jsonld": "Offer.price"},
        ),
        ('<b class="amount" itemprop="price">$AMOUNT</b>', {"css": "[itemprop='price']"}),
        ('<b class="css-1x9f3a mt-2 amount">$AMOUNT</b>', {"css": ".amount"}),
        ('<b>New</b><b class="Buy_amount__x7Gq2">$AMOUNT</b>', {"css": "[class*='Buy_amount__']"}),
        (
            '<dl><dt>Pot</dt><dd>9</dd><dt>Cost</dt><dd class="sc-4f9a1c">$AMOUNT</dd></dl>',
            {"xpath": "//dt[normalize-space()='Cost']/following-sibling::dd[1]"},
        ),
        ('<button data-amount="AMOUNT">Buy</button>', {"css": "[data-amount]", "attr": "data-amount"}),
        ('<script id="state">go({"a": {"cost": AMOUNT}})</script>', {"script": "#state", "json": "a.cost"}),
    ],
)
def test_the_steadiest_source_is_preferred(markup, locator):
    repair = Repair(PRICE, priced, lambda n: item(n, markup.replace("AMOUNT", cost(n))))
    assert repair.locators == {"price": locator}
    assert repair.findings["price"].verified == (5, 5)


@pytest.mark.parametrize("has_old_captures", [True, False])
@pytest.mark.parametrize(
    "markup",
    [
        '<aside><b class="sum">$7.25</b></aside><main><b class="sum">${now}</b></main>',
        '<del class="full">${then}</del><b class="sum">${now}</b>',
        '<b class="text-sm line-through">${then}</b><b class="sum">${now}</b>',
        '<p>Was <b class="full">${then}</b></p><b class="sum">${now}</b>',
    ],
)
def test_changed_prices_do_not_defeat_it_and_look_alikes_do_not_fool_it(markup, has_old_captures):
    def new(n):
        return item(n, markup.format(now=sale(n), then=cost(n)))

    repair = Repair(PRICE, priced, new, has_old_captures=has_old_captures)
    assert repair.prices() == [sale(n) for n in (11, 12, 13)]
    assert repair.findings["price"].changed == 4


def test_a_former_price_with_the_same_class_is_passed_over():
    def new(n):
        former = f'<s class="sum">${cost(n)}</s>' if sale(n) != cost(n) else ""
        return item(n, f'<div>{former}<b class="sum">${sale(n)}</b></div>')

    assert Repair(PRICE, priced, new).prices() == [sale(n) for n in (11, 12, 13)]


def test_a_reduced_price_with_markup_of_its_own_is_read_too():
    def new(n):
        then, now = (f'<b class="sum">${amount}</b>' for amount in (cost(n), sale(n)))
        shown = now if now == then else f"<del>{then}</del><ins>{now}</ins>"
        return item(n, f'<p class="cost">{shown}</p>')

    assert Repair(PRICE, priced, new).prices() == [sale(n) for n in (11, 12, 13)]


def test_a_saving_beside_a_price_is_not_taken_for_a_sale():
    def new(n):
        saving = f"Save <b>${2**n}.00</b>" * (n % 2)
        return item(n, f'<div><b class="sum">${cost(n)}</b>{saving}</div>')

    assert Repair(PRICE, priced, new).locators == {"price": {"css": ".sum"}}


def test_a_price_that_left_is_not_replaced_by_a_related_items_that_is_often_the_same():
    repair = Repair(PRICE, priced, lambda n: item(n, f'<ul class="related"><li>${sale(n)}</li></ul>'))
    assert repair.locators == {"price": None}


@pytest.mark.parametrize("between", ["", " Now "])
def test_a_known_price_beside_a_lower_one_on_some_pages_may_be_a_former_one(between):
    def new(n):
        former = f'<b class="sum faint">${cost(n)}</b>{between}' if sale(n) != cost(n) else ""
        return item(n, f'<div>{former}<b class="sum">${sale(n)}</b></div>')

    repair = Repair(PRICE, priced, new)
    assert repair.locators == {"price": None}
    assert "4 of them now stand beside a lower one" in repair.findings["price"].remark


def test_a_regex_that_still_fits_is_kept():
    repair = Repair(
        NAME + "fields.kg = { css = '.kg', regex = '(\\d+) kg', type = 'int' }",
        lambda n: item(n, f'<p class="kg">{n} kg</p>'),
        lambda n: item(n, f'<p class="mass">{n} {"kg" if n in PAGES else "g"}</p>'),
    )
    assert repair.unseen("kg", [3, 900]) == [3, None]


def test_a_list_leaves_out_the_items_that_a_further_class_sets_apart():
    def chips(n):
        return "".join(f'<i class="chip{" off" * (k % 2 != n % 2)}">Size {k}</i>' for k in range(4))

    repair = Repair(
        NAME + 'fields.sizes = { css = "li", many = true }',
        lambda n: item(n, "".join(f"<li>Size {k}</li>" for k in range(n % 2, 4, 2))),
        lambda n: item(n, f"<div>{chips(n)}</div>"),
    )
    assert repair.unseen("sizes", [11]) == [["Size 1", "Size 3"]]


def test_a_copy_that_the_old_page_had_too_does_not_win_by_being_stale():
    def table(n):
        return f"<table><tr><th>Catalogue</th><td>${cost(n)}</td></tr></table>"

    repair = Repair(PRICE, lambda n: priced(n) + table(n), lambda n: item(n, f"<b>${sale(n)}</b>") + table(n))
    assert repair.prices() == [sale(n) for n in (11, 12, 13)]


def test_prices_that_have_all_moved_a_little_are_found_where_they_stood():
    repair = Repair(PRICE, priced, lambda n: item(n, f'<b class="sum">${sale(n, 1)}</b>'))
    assert repair.locators == {"price": {"css": ".sum"}}
    assert "The values alone do not show this" in repair.findings["price"].remark


def test_a_selector_that_works_is_left_alone_whatever_has_changed():
    assert Repair(PRICE, priced, lambda n: item(n, f'<p class="price">${n}.99</p>')).findings == {}


def test_a_selector_that_now_reads_another_products_price_is_mended():
    def new(n):
        return '<aside><p class="price">$7.25</p></aside>' + f"<main>{priced(n)}</main>"

    assert Repair(PRICE, priced, new).prices() == [cost(n) for n in (11, 12, 13)]


@pytest.mark.parametrize(
    ("middle", "pages", "why"),
    [
        (lambda n: f'<b class="sum">${cost(n + 3)}</b>', PAGES, "not on the new pages"),
        (lambda n: f'<b class="sum">${cost(n)}</b>', range(2), "It takes 3 known values"),
        (lambda n: f"<br>or<b>${cost(n)}</b> or <i>${sale(n, 5)}</i>or", PAGES, "Two places fit"),
    ],
)
def test_weak_evidence_is_named_and_nothing_is_proposed(middle, pages, why):
    repair = Repair(PRICE, priced, lambda n: item(n, middle(n)), pages=pages)
    assert repair.locators == {"price": None}
    assert why in repair.findings["price"].remark


def test_a_value_that_left_is_not_replaced_by_one_that_often_equalled_it():
    fields = PRICE + '\nfields.full = { css = ".full", type = "price" }'

    def new(n):
        return item(n, f'<p class="price">${sale(n, 5)}</p>')

    assert Repair(fields, lambda n: f'{new(n)}<p class="full">${cost(n)}</p>', new).locators == {"full": None}


@pytest.mark.parametrize(("label", "is_proposed"), [("Reviews:", True), ("Basket:", False)])
def test_a_value_that_never_varies_needs_its_label(label, is_proposed):
    fields = NAME + 'fields.count = { css = ".count", type = "int" }'
    repair = Repair(
        fields,
        lambda n: item(n, 'Reviews: <b class="count">0</b>'),
        lambda n: f'{label} <i class="total">0</i>' + item(n, ""),
    )
    assert bool(repair.locators["count"]) == is_proposed


def test_two_templates_get_a_fallback():
    repair = Repair(
        PRICE, priced, lambda n: priced(n) if n % 2 else f'<b id="sum">${cost(n)}</b>{item(n, "")}'
    )
    assert repair.findings["price"].fallback
    assert repair.prices() == [cost(n) for n in (11, 12, 13)]


def test_pages_whose_product_has_gone_do_not_count():
    def new(n):
        return f"<h2>Fern {n}</h2><b>${cost(n)}</b>" if n % 3 else "<p>No longer sold</p>"

    assert Repair(PRICE, priced, new).locators == {"name": {"css": "h2"}, "price": {"css": "b"}}


@pytest.mark.parametrize(
    ("field", "old", "new", "expected"),
    [
        ("regex = '(\\d+) left', type = 'int'", "{n} left", "<i>Lot 4, {n} left</i>", 11),
        ("regex = '(\\d+) left', type = 'int'", "{n} left", '<i data-stock="{n}"></i>', 11),
        ("type = 'date'", "2 May 20{n:02}", '<time datetime="20{n:02}-05-02">Spring</time>', "2011-05-02"),
        ("type = 'text'", "Ann {n}", "<i>Grown by Ann {n}.</i>", "Ann 11"),
        ("type = 'text'", "Ann {n}", "<div><b>Grower:</b> Ann {n} <a>More</a></div>", "Ann 11"),
        ("default = 'none'", "Ann {n}", "<i>Ann {n}</i>", "Ann 11"),
    ],
)
def test_values_are_found_as_the_field_reads_them(field, old, new, expected):
    repair = Repair(
        f'{NAME}fields.it = {{ css = ".it", {field} }}',
        lambda n: item(n, f'<p class="it">{old.format(n=n)}</p>'),
        lambda n: item(n, new.format(n=n)),
    )
    assert repair.unseen("it", [11]) == [expected]


@pytest.mark.parametrize(
    ("field", "old", "new", "expected"),
    [
        ("type = 'int'", "{n}", '<b class="now"><i hidden>7</i>{n}<i hidden>7</i></b>', 11),
        (
            "visible = true",
            "Ann {n}",
            '<b class="now" content="Ann {n}">Ann<i hidden>x</i> {n}</b>',
            "Ann 11",
        ),
        (
            "type = 'text'",
            "{n} " + "ab " * 30,
            '<div class="now">{n}' + "<p>ab</p>" * 30 + "</div>",
            "11" + " ab" * 30,
        ),
    ],
)
def test_an_elements_text_is_the_one_that_the_field_reads(field, old, new, expected):
    repair = Repair(
        f'{NAME}fields.it = {{ css = ".it", {field} }}',
        lambda n: item(n, f'<p class="it">{old.format(n=n)}</p>'),
        lambda n: item(n, new.format(n=n)),
    )
    assert repair.unseen("it", [11]) == [expected]
    assert repair.target.pages["item"].fields["it"].visible == ("visible" in field)


@pytest.mark.parametrize("label", ["It's", "a\"] | //x['", "${city}:", "\x1b[2J:", "back\\slash:"])
def test_a_pages_own_words_stay_text_in_a_selector(label):
    def new(n):
        return item(
            n, "<i>Sale</i>" * (n % 3) + f"<dt>{label}</dt><dd class='a\"b]'>${cost(n)}</dd><dd>3</dd>"
        )

    repair = Repair(PRICE, priced, new)
    assert str(repair.findings["price"].locator).isprintable()
    assert repair.findings["price"].after == (10, 10)
