"""The Data screen: the table, its downloads, earlier datasets, and a record beside its capture."""

import csv
import io
import json
import zipfile

import pyarrow.parquet as pq
from playwright.sync_api import expect

from scrapeline.console.screens import data
from scrapeline.operations.datasets import Export
from tests.support.console import HOSTILE, PHONE, Visitor, check_page, press
from tests.support.shelves import ROWS, shelf, stock
from tests.support.site import Answer, Site


def column(tab, name):
    at = tab.locator("thead th").all_inner_texts().index(name)
    return tab.locator(f"tbody tr > :nth-child({at + 1})").all_inner_texts()


def test_a_dataset_is_sorted_searched_paged_and_downloaded(demo, tab, monkeypatch):
    monkeypatch.setattr(data, "_PER_PAGE", 15)
    prices = sorted(json.loads(row.values)["price"] for row in Export(demo.workspace, "teas").rows())
    tab.goto("/targets/teas/data")
    press(tab, "price")
    expect(tab.locator("[aria-sort=ascending]")).to_have_text("price")
    check_page(tab)
    first = column(tab, "price")
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator(".pager")).to_contain_text(f"16 to {len(prices)} of {len(prices)}")
    assert [float(text) for text in first + column(tab, "price")] == prices
    tab.go_back()
    assert column(tab, "price") == first

    tab.wait_for_load_state()
    tab.keyboard.press("/")
    tab.keyboard.type("OOLONG\n")
    expect(tab.get_by_text("with “OOLONG”")).to_be_visible()
    assert set(column(tab, "kind")) == {"Oolong"}
    tab.get_by_text("Download").click()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV", exact=True).click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text()))
    assert sorted(row["sku"] for row in rows) == sorted(column(tab, "sku"))


def test_two_datasets_are_compared_and_a_change_leads_to_its_records_history(tab):
    tab.goto("/targets/teas/data/datasets")
    check_page(tab)
    tab.locator("tbody th a").last.click()
    expect(tab.get_by_text("This is not the current dataset")).to_be_visible()
    tab.get_by_role("link", name="Changes").click()
    tab.locator("[name=from]").select_option(index=tab.locator("[name=from] option").count() - 1)
    tab.get_by_role("button", name="Compare").click()
    tab.wait_for_url("**/changes?from=*")
    check_page(tab)
    row = tab.locator("tbody tr", has=tab.locator("dt", has_text="price")).first
    old, new = (
        row.locator(f"dt:text-is('price') + dd {tag}").inner_text().split()[-1] for tag in ("del", "ins")
    )
    row.get_by_role("link").click()
    expect(tab.locator("#history ins", has_text=new).first).to_be_visible()
    expect(tab.locator("#history del", has_text=old).first).to_be_visible()
    expect(tab.frame_locator("iframe").locator(".marked", has_text="price")).to_contain_text(new)
    check_page(tab)


def test_the_capture_opens_at_the_records_mark_and_follows_the_chosen_field(workspace, own, open_tab):
    workspace.target(pages=ROWS + 'fields.shop = { xpath = "//meta/@content" }')
    workspace.site.pages["/"] = '<meta name="shop" content="Ferns">' + shelf(
        range(200), cost=lambda code: "5.20"
    )
    workspace.run()
    tab = open_tab(own, viewport=PHONE)
    tab.goto("/targets/plants/data?q=Plant+150")
    press(tab, "Open")
    frame = tab.frame_locator("iframe")
    expect(frame.locator(":target")).to_have_text("code")
    assert tab.evaluate("scrollY") == 0
    tab.locator("iframe").scroll_into_view_if_needed()
    expect(frame.locator(".record")).to_be_in_viewport()
    expect(frame.locator(".record")).to_contain_text("Plant 150")

    press(tab, "shop")
    expect(frame.locator(".source-view :target + mark")).to_have_text("Ferns")
    expect(frame.locator(":target")).to_be_in_viewport()
    tab.get_by_role("link", name="price").click()
    expect(frame.locator(".page-view .record :target")).to_be_in_viewport()
    tab.reload()
    expect(frame.locator(":target")).to_have_text("price")
    tab.go_back()
    expect(tab.get_by_text("with “Plant 150”")).to_be_visible()


TRAP = """<base href="{trap}/base/"><meta http-equiv="refresh" content="600;url={trap}/refresh">
<link rel="stylesheet" href="{trap}/css"><link rel="prefetch" href="{trap}/prefetch">
<link rel="preconnect" href="{trap}"><style>@import "{trap}/import"; h1 { background: url({trap}/back) }</style>
<script>document.title = "ran"; fetch("{trap}/fetch")</script><script src="{trap}/script"></script>
<h1 onmouseover="alert(1)">{name}</h1><a href="{trap}/link" ping="{trap}/ping">Follow me</a>
<p><a id="own" href="javascript:alert(3)">Run me</a></p><img src="{trap}/image" onerror="alert(4)">
<form action="{trap}/form"><button>Send me</button></form><iframe src="{trap}/frame"></iframe>
<video poster="{trap}/poster"></video><svg><image href="{trap}/svg"/></svg><object data="{trap}/object"></object>"""


def test_a_hostile_capture_makes_no_request_and_runs_no_script(workspace, own, open_tab):
    fields = 'fields.name.css = "h1"\nfields.link = { css = "#own", attr = "href" }'
    workspace.target(pages=f"[pages.item]\n{fields}")
    with Site() as trap:
        name = HOSTILE.replace("<", "&lt;")
        workspace.site.pages["/"] = TRAP.replace("{trap}", trap.url).replace("{name}", name)
        workspace.run()
        tab = open_tab(own)
        tab.context.unroute_all()  # So that a request would really reach the trap.
        tab.goto("/targets/plants/data")
        assert tab.locator("td", has_text="javascript:").locator("a").count() == 0
        with tab.expect_response("**/capture?*") as answer:
            tab.get_by_role("link", name="Open").click()
        policy = answer.value.headers["content-security-policy"]
        assert policy.startswith("sandbox; default-src 'none'; style-src 'unsafe-inline';")
        assert tab.locator("iframe").get_attribute("sandbox") == ""
        expect(tab.locator("h2").first).to_contain_text("<script>alert(2)</script>{{7*7}}")
        frame = tab.frame_locator("iframe")
        for text in ("Follow me", "Run me", "Send me", "onerror"):
            frame.get_by_text(text).click()
        assert tab.frames[1].title() == "Captured page"
        tab.get_by_role("link", name="Source").click()
        expect(frame.get_by_text('document.title = "ran"')).to_be_visible()
        check_page(tab)
        assert trap.log == []


def test_each_download_is_what_export_gives(workspace, own):
    workspace.target(pages=ROWS)
    stock(workspace, range(300), name=lambda code: f"=Plänt {code}")
    with Visitor(own) as visitor:
        links = visitor.open("/targets/plants/data").tree.xpath("//a[contains(@href, '/download')]/@href")
        table, raw, lines, parquet, workbook = (visitor.get(own.url + link).content for link in links)
        chosen = visitor.get(f"{own.url}{links[1]}&fields=name,code").content
    assert table != raw == workspace("export", "plants", "--raw").raw
    assert chosen.startswith(b"name,code\r\n=Pl")
    assert table == workspace("export", "plants", "--format", "csv").raw
    assert lines == workspace("export", "plants").raw
    assert pq.read_table(io.BytesIO(parquet)).num_rows == 300
    assert "=Plänt 299" in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml").decode()


def test_wide_nested_and_long_values_of_several_page_types_are_shown(workspace, own):
    wide = {f"field{number}": number for number in range(120)}
    record = {
        "name": "x" * 5000,
        "seller": {"town": "Köln", "tags": [{"a": 1}, None]},
        "items": [*range(50)],
    } | wide
    workspace.write("parsers/code.py", "def parse(page):\n    yield page.json()")
    workspace.target(pages='[pages.item]\nparser = "code:parse"\n' + ROWS)
    workspace.site.pages["/"] = Answer(json.dumps(record), headers={"Content-Type": "application/json"})
    workspace.run()
    with Visitor(own) as visitor:
        page = visitor.open("/targets/plants/data?type=item")
        assert "town: Köln, tags: ((a: 1), –)" in page.text and "23 more fields did not fit" in page.text
        assert "x" * 200 not in page.text
        assert "no records of this type" in visitor.open("/targets/plants/data?type=shelf").text
        page = visitor.open(page.tree.cssselect("tbody th a")[0].get("href"))
    assert {"seller.town", "seller.tags[0].a", "field119"} <= set(page.texts(".sourced dt"))
    assert all(
        text in page.text for text in ("x" * 5000, "40 more", "Text match", "Python code read this record")
    )


def test_a_record_leads_to_its_job_and_the_pictures_that_were_kept(visitor):
    record = visitor.open(visitor.open("/targets/gifts/data").tree.xpath("//tbody//th/a/@href")[0])
    job = visitor.open(record.tree.xpath("//dt[. = 'Job']/following-sibling::dd[1]/a/@href")[0])
    kept = job.tree.xpath("//img[@class = 'screenshot']/@src | //a[contains(., 'as a PDF')]/@href")
    assert [visitor.get(visitor.console.url + path).content[:4] for path in kept] == [b"\x89PNG", b"%PDF"]


def test_a_capture_with_no_markup_keeps_its_lines(workspace, own, open_tab):
    workspace.target(pages='[pages.row]\neach.rows = true\nfields.staff = { column = "Staff" }')
    workspace.site.pages["/"] = Answer("Firm,Staff\nAcme,12\n", headers={"Content-Type": "text/csv"})
    workspace.run()
    tab = open_tab(own)
    tab.goto("/targets/plants/data")
    tab.locator("tbody th a").click()
    assert "Firm,Staff\nAcme" in tab.frame_locator("iframe").locator(".page-view").inner_text()


def test_a_file_says_whether_it_was_kept(workspace, own):
    workspace.target(
        pages='[pages.item]\nfields.files = { css = "a", attr = "href", type = "file", many = true }'
    )
    workspace.site.pages |= {"/": '<a href="/kept.txt">1</a><a href="/lost.txt">2</a>', "/kept.txt": "12345"}
    workspace.run(expect=None)
    with Visitor(own) as visitor:
        page = visitor.open(visitor.open("/targets/plants/data").tree.xpath("//tbody//th/a/@href")[0])
    kept, lost = page.texts(".values li")
    assert "Kept: 5 B" in kept and "Not downloaded" in lost


def test_empty_and_bad_addresses_say_what_to_do(workspace, own):
    workspace.target(pages=ROWS)
    with Visitor(own) as visitor:
        assert "Nothing has been published yet" in visitor.open("/targets/plants/data").text
        for part in ("changes", "datasets"):
            assert "no dataset yet" in visitor.open(f"/targets/plants/data/{part}").text
        stock(workspace, range(3))
        assert "No record has that text" in visitor.open("/targets/plants/data?q=%00moss").text
        assert "so this is the first" in visitor.open("/targets/plants/data?cursor=old").text
        assert "has no record" in visitor.open(f"/targets/plants/data/records/{'0' * 32}", 404).text
        id = workspace.records()[0]["_meta"]["id"]
        for path in workspace.folder.glob(".scrapeline/captures/plants/*/*.gz"):
            path.unlink()
        for query in ("", "?live=1"):
            page = visitor.open(f"/targets/plants/data/records/{id}{query}")
            assert "has expired or was deleted" in page.text and "Plant" in page.text
