"""The examples run as they are, against the demo's site."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def crawl(workspace, copy):
    def records_of(name, by):
        copy(f"targets/{name}.toml", (EXAMPLES / "targets" / f"{name}.toml").read_text(encoding="utf-8"))
        workspace.run(name=name)
        return {record[by]: record for record in workspace.records(name=name)}

    return records_of


def test_the_shop_carries_each_category_to_the_products_of_its_last_page(crawl):
    wares = crawl("shop", by="name")
    assert len(wares) == 5
    assert {field: wares["Iron pot"][field] for field in ("sku", "price", "category", "sizes")} == {
        "sku": "W-103",
        "price": 42,
        "category": "Pots",
        "sizes": [{"size": "0.6 l", "price": 42}, {"size": "1.2 l", "price": 58}],
    }
    assert wares["Tea bowl"]["stock"] == 0


def test_auto_finds_the_prices_that_the_shops_selectors_do(crawl):
    by_selectors, by_auto = crawl("shop", by="sku"), crawl("prices", by="sku")
    for field in ("name", "price"):
        assert {sku: ware[field] for sku, ware in by_auto.items()} == {
            sku: ware[field] for sku, ware in by_selectors.items()
        }


def test_the_api_is_read_to_the_end_of_its_cursor(crawl, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_STOCKISTS_KEY", "demo-api-key")
    stockists = crawl("api", by="id")
    assert sorted(stockists) == [1, 2, 3, 4, 5, 6, 7]
    assert (stockists[7]["town"], stockists[7]["services"]) == ("York", ["shop", "café"])


def test_the_login_reaches_the_orders(crawl, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_MEMBER_PASSWORD", "demo-password")
    orders = crawl("login", by="number")
    assert (len(orders), orders["A-1001"]["placed"], orders["A-1003"]["total"]) == (3, "2025-02-03", 1031.5)


def test_the_news_archive_gives_its_articles_in_local_time(crawl):
    assert {title: article["published"] for title, article in crawl("news", by="title").items()} == {
        "The first flush is in": "2025-03-28T09:00:00+00:00",
        "A new kiln for our pots": "2025-05-12T09:00:00+01:00",
        "Three ways with iced tea": "2025-07-01T09:00:00+01:00",
    }


def test_the_workbook_gives_its_lots_without_its_title_total_and_note(crawl):
    lots = crawl("auctions", by="lot")
    assert {lot: record["price"] for lot, record in lots.items()} == {
        "4101": 6.4,
        "4102": 41.25,
        "4103": None,
    }
    assert (lots["4103"]["sold"], lots["4103"]["weight"]) == ("2025-03-11", 640)
