"""`auto`, `microdata` and `response`, through the commands."""

import pytest

from tests.support.site import Answer

POT = """<title>Iron pot</title><h1>Iron pot</h1><p class="price"><del>£60.00</del> <b>£42.50</b></p>
<p>SKU: W-103</p><script type="application/ld+json">{"@type": "Product", "offers": {"price": "42.50"}}</script>"""


@pytest.mark.slow
def test_suggest_with_no_example_offers_auto_and_try_and_trace_name_each_source(workspace, site):
    site.pages["/a"] = POT
    said = workspace("suggest", f"{site.url}/a")
    assert 'auto = "product"' in said.out
    assert "price: 42.50" in said.err
    workspace.write("targets/plants.toml", said.out + 'key = ["sku"]')
    workspace.run()
    [record] = workspace.records()
    assert (record["name"], record["price"], record["currency"]) == ("Iron pot", 42.5, "GBP")
    for command in (("try", "plants", f"{site.url}/a"), ("trace", f"{site.url}/a")):
        said = workspace(*command).out
        assert "JSON-LD Product.offers.price" in said
        assert "page text b" in said


def test_suggest_with_no_example_says_why_nothing_fits(workspace, site):
    site.pages["/a"] = "<h1>Contact</h1><p>Write to us.</p>"
    said = workspace("suggest", f"{site.url}/a", expect=3)
    assert not said.out
    assert all(words in said.err for words in ("No product", "No article", "--example"))
    assert "--example" in workspace("suggest", site.url, "--each", expect=2).err


def test_a_field_reads_the_response_itself(workspace, site):
    site.pages["/p/17"] = POT
    fields = """ref = { response = "url", regex = '/p/(\\d+)', type = "int" }
        status = { response = "status", type = "int" }
        at = { response = "fetched_at", type = "datetime" }
        kind = { response = "headers.CONTENT-TYPE", regex = '^[^;]+' }
        tag = { response = "headers.X-Absent" }"""
    workspace.write(
        "targets/plants.toml", f'start = "{site.url}/p/17"\nallow_private = true\n[pages.p.fields]\n{fields}'
    )
    workspace.run()
    [record] = workspace.records()
    assert [record[name] for name in ("ref", "status", "kind", "tag")] == [17, 200, "text/html", None]
    assert record["at"][:19] == record["_meta"]["fetched_at"][:19]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        *(
            (f'fields.a = {{ response = "headers.{name}" }}', "may hold a credential")
            for name in ("Set-Cookie", "authorization", "X-Auth-Token", "X-CSRF-Token", "x_api_key")
        ),
        ('fields.a = { response = "body" }', '"headers.NAME"'),
        ('fields.a = { auto = "product.prise" }', "product.price"),
        ('follow = { auto = "product.image", page = "p" }', "finds no links"),
        ('auto = "recipe"', "product"),
        ('auto = "product"\neach = { css = "li" }', "one record"),
        ('auto = "product"\nkey = ["isbn"]', "isbn"),
    ],
)
def test_a_mistake_is_named_when_the_target_is_loaded(workspace, site, keys, why):
    workspace.write("targets/plants.toml", f'start = "{site.url}"\n[pages.p]\n{keys}')
    assert why in workspace("run", "plants", expect=2).err


def test_an_article_needs_its_extra_before_a_run_begins(workspace, site, monkeypatch):
    monkeypatch.setattr("scrapeline.extras.find_spec", lambda module: module != "trafilatura")
    site.pages["/"] = POT
    workspace.write(
        "targets/plants.toml", f'start = "{site.url}/"\nallow_private = true\npages.p.auto = "article"'
    )
    assert "scrapeline[documents]" in workspace("run", "plants", expect=2).err
    assert site.log == []
    assert "scrapeline[documents]" in workspace("try", "plants", f"{site.url}/", expect=2).err


@pytest.mark.slow
def test_a_secret_that_a_header_echoes_stays_out_of_the_record(workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "a-long-secret")
    site.pages["/"] = Answer(POT, 200, {"X-Echo": "for a-long-secret"})
    settings = f'start = "{site.url}/"\nallow_private = true\nfetch.headers.X-Key = {{ secret = "key" }}'
    workspace.write(
        "targets/plants.toml", settings + '\npages.p.fields.echo = { response = "headers.X-Echo" }'
    )
    workspace.run()
    assert workspace.records()[0]["echo"] == "for REDACTED"
    assert "for REDACTED" in workspace("try", "plants", f"{site.url}/").out
