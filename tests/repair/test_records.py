"""Which selectors are proposed for a redesigned page that has many records."""

import json

from tests.support.redesigns import NAME, PRICE, Repair, cost, item, priced, rows

LIST = 'each = { css = ".row" }\nfields.name = { css = "b" }\nfields.price = { css = "i", type = "price" }'


def test_a_list_takes_its_own_items_and_not_the_menus():
    def tags(n, name):
        return "".join(f'<a class="{name}">tag {n + more}</a>' for more in range(n % 4))

    repair = Repair(
        NAME + 'fields.tags = { css = ".tag", many = true }',
        lambda n: item(n, tags(n, "tag")),
        lambda n: (
            '<nav><a class="chip">tag 1</a></nav>' + item(n, f'<div id="topics">{tags(n, "chip")}</div>')
        ),
    )
    assert repair.unseen("tags", [12, 14]) == [[], ["tag 14", "tag 15"]]


ROW = '<div class="row"><b>{name}</b><i>${price}</i></div>'
CARD = '<li class="card"><h3 class="title">{name}</h3><p><span class="sum">${price}</span></p></li>'


def test_records_are_found_again_though_some_have_moved_to_other_pages():
    repair = Repair(
        LIST,
        lambda n: rows(ROW, n),
        lambda n: f"<ul><li>Home</li></ul><ul>{rows(CARD, n, 2)}</ul>",
        pages=range(3),
    )
    assert repair.locators == {"each": {"css": ".card"}, "name": {"css": ".title"}, "price": {"css": ".sum"}}


def test_a_list_that_works_is_left_alone_though_its_new_records_look_different():
    featured = ROW.replace("row", "featured row")
    assert (
        Repair(
            LIST, lambda n: rows(ROW, n), lambda n: rows(featured, n + 9) + rows(ROW, n), pages=[1]
        ).locators
        == {}
    )


def test_a_broken_list_whose_records_are_all_new_is_reported():
    emptied = CARD.replace("card", "row")
    assert Repair(LIST, lambda n: rows(ROW, n), lambda n: rows(emptied, n + 9), pages=[1]).locators == {
        "each": None
    }


def test_a_tag_that_css_cannot_name_is_no_obstacle():
    repair = Repair(PRICE, priced, lambda n: item(n, f'<x:sum class="sum">${cost(n)}</x:sum>'))
    assert repair.locators == {"price": {"css": ".sum"}}


def test_an_amount_is_read_from_its_own_element_and_not_from_the_whole_record():
    card = '<div class="row"><b>{name}</b><p>In stock</p><u class="css-1x9f3a">${price}</u></div>'
    assert Repair(LIST, lambda n: rows(ROW, n), lambda n: rows(card, n), pages=[1]).locators == {
        "price": {"css": "u"}
    }


def test_a_group_is_mended_like_a_list_of_records():
    group = '{ css = ".row", many = true, fields = { name = { css = "b" } } }'
    repair = Repair(
        f"{NAME}fields.sizes = {group}", lambda n: item(n, rows(ROW, n)), lambda n: item(n, rows(CARD, n))
    )
    assert repair.unseen("sizes", [11]) == [[{"name": f"Fern {k}"} for k in range(55, 60)]]


def test_an_apis_renamed_keys_are_found():
    def answer(n, record):
        return [record(f"Fern {k}", k + 0.5) for k in range(n * 3, n * 3 + 3)]

    repair = Repair(
        'each = { json = "items" }\nfields.name = { json = "name" }\nfields.price = { json = "price", type = "price" }',
        lambda n: json.dumps({"items": answer(n, lambda name, price: {"name": name, "price": price})}),
        lambda n: json.dumps(
            {"data": {"hits": answer(n, lambda name, price: {"name": name, "a-b": {"c": price}})}}
        ),
    )
    assert repair.locators == {"each": {"json": "data.hits[]"}, "price": {"json": '"a-b".c'}}
