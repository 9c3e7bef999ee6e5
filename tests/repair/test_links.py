"""Which selectors are proposed for the links of a redesigned page."""

from tests.support.redesigns import Repair, rows

FOLLOW = 'follow = [{ css = ".next", page = "item" }, { css = "a.item", page = "item" }]'


def listing(n, item_class, next_class, shift=0):
    items = "".join(f'<a class="{item_class}" href="/p/{n}{k + shift}">Fern</a>' for k in range(4))
    pager = f'<a href="/list/{n + 1}">{n + 1}</a><a class="{next_class}" href="/list/{n + 1}">Onward</a>'
    return f'<a href="/p/gift">Gifts</a><div>{items}</div><p>{pager}</p>'


def test_links_are_mended_from_the_one_page_that_the_crawl_reached():
    repair = Repair(
        FOLLOW, lambda n: listing(n, "item", "next"), lambda n: listing(n, "tile", "", 1), pages=[1]
    )
    assert repair.locators == {
        "follow[0]": {"xpath": "//a[normalize-space()='Onward']"},
        "follow[1]": {"css": ".tile"},
    }
    assert "no other page" in repair.findings["follow[1]"].remark


def test_a_new_kind_of_link_beside_each_known_one_is_not_followed():
    def new(n):
        cards = (f'<li><a href="/p/{n}{k}">Fern</a><a href="/cart/{n}{k}">Buy</a></li>' for k in range(5))
        return f'<ul class="cards">{"".join(cards)}</ul>'

    follow = 'follow = { css = "a.item", page = "item" }'
    finding = Repair(follow, lambda n: listing(n, "item", ""), new, pages=[1]).findings["follow[0]"]
    assert finding.remark.endswith("not there before: 1, such as https://shop.example/p/14")


def test_links_that_are_all_new_are_no_fault():
    assert (
        Repair(FOLLOW, lambda n: listing(n, "item", "next"), lambda n: listing(n, "item", "next", 5)).locators
        == {}
    )


def test_what_a_link_carries_is_mended_with_it():
    follow = 'follow = { each = { css = ".row" }, css = ".go", page = "item", context.name = { css = "b" } }'
    repair = Repair(
        follow,
        lambda n: rows('<div class="row"><b>{name}</b><a class="go" href="/p/{price}">See</a></div>', n),
        lambda n: rows('<li class="card"><h3>{name}</h3><a class="more" href="/p/{price}">See</a></li>', n),
        pages=[1],
    )
    assert repair.locators == {
        "follow[0].each": {"css": ".card"},
        "follow[0]": {"css": ".more"},
        "follow[0].context.name": {"css": "h3"},
    }
