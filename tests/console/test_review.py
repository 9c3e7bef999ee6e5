"""The Review screen."""

import json
import re

import pytest
from playwright.sync_api import expect

from scrapeline.operations import review, runs, submissions
from scrapeline.operations.actions import actions
from scrapeline.operations.datasets import Export
from scrapeline.storage.decisions import DECISIONS
from tests.support.console import HOSTILE, Visitor, check_page, press
from tests.support.shelves import ROWS, shelf, stock
from tests.support.site import eventually


def published(console, name, field):
    """Once the run that the decisions reopened has ended."""
    workspace = console.workspace
    runs.RunHandle(workspace, workspace.pipeline.states.get(name).run, workspace.target(name)).wait(
        timeout=60
    )
    return [json.loads(row.values)[field] for row in Export(workspace, name).rows()]


def first_case(visitor, name="plants"):
    start = visitor.open(f"/targets/{name}/review").tree.xpath("//a[. = 'Start reviewing']/@href")[0]
    return visitor.open(start)


def test_records_are_corrected_skipped_and_rejected_by_keyboard(demo, tab):
    tab.goto("/targets/teaware/review")
    check_page(tab)
    press(tab, "Start reviewing")
    expect(tab.locator(".decision .notice")).to_have_text(
        "“price” is not a price. The page says Ask in store."
    )
    expect(tab.frame_locator("iframe").locator(".marked.problem")).to_contain_text("Ask in store")
    tab.wait_for_load_state()
    tab.keyboard.press("c")
    tab.keyboard.type("a fiver\n")
    price = tab.get_by_label("price", exact=True)
    expect(price).to_have_accessible_description(re.compile(r"Write the amount alone, such as 4\.50"))
    expect(price).to_have_value("a fiver")
    expect(price).to_be_focused()
    check_page(tab)
    price.fill("55.55")
    tab.keyboard.press("Enter")
    for said, key in (("Record 1 of 4", "S"), ("Record 2 of 4", "r"), ("of 3 waiting", None)):
        expect(tab.get_by_text(said)).to_be_visible()
        tab.wait_for_load_state()
        if key:
            tab.keyboard.press(key)
    assert 55.55 in published(demo, "teaware", "price")
    decisions = DECISIONS.register(demo.workspace.pipeline.backend.documents, "teaware").all().values()
    assert sorted((each.approved, each.by) for each in decisions) == [(False, "Ada"), (True, "Ada")]

    tab.goto("/targets/teaware/review/rejected")
    check_page(tab)
    tab.locator("tbody th a").click()
    tab.get_by_role("button", name="Approve").click()
    expect(tab.get_by_text("No record of the latest run is rejected")).to_be_visible()


def test_a_group_is_decided_after_asking_and_the_second_reviewer_is_told(demo, tab, open_tab):
    other = open_tab(demo, name="Bo")
    for each in (tab, other):
        each.goto("/targets/teaware/review")
        each.get_by_role("link", name="All at once").click()
    other.locator("tbody th a").first.click()
    check_page(tab)
    tab.get_by_role("button", name="Reject all 3").click()
    assert not any(case.decision for case in review.cases(demo.workspace, "teaware"))
    tab.get_by_role("button", name="Reject 3 records").dblclick()
    expect(tab.get_by_text("2 records wait for a decision")).to_be_visible()
    assert [each.verb for each in actions(demo.workspace, "teaware")].count("review reject") == 1

    published(demo, "teaware", "price")
    other.get_by_role("button", name="Approve").click()
    expect(other.locator(".narrow")).to_contain_text("Ada rejected it")
    expect(other.get_by_text("Your decision was not recorded")).to_be_visible()
    check_page(other)
    assert len(list(review.cases(demo.workspace, "teaware", rejected=True))) == 3


def test_a_group_holds_only_what_was_shown_and_leaves_what_others_decided(workspace, own):
    workspace.target(pages=ROWS)
    stock(workspace, range(3), cost=lambda code: "Ask", expect=3)
    with Visitor(own) as ada, Visitor(own, name="Bo") as bo:
        (group,) = review.groups(own.workspace, "plants")
        shown = ada.open(f"/targets/plants/review/groups/{group.id}")
        bo.submit(first_case(bo), "Reject R")
        published(own, "plants", "code")
        stock(workspace, range(4), cost=lambda code: "Ask", expect=3)
        said = ada.submit(ada.submit(shown, "Approve all 3"), "Approve 3 records").text
    assert "Approved 2 records. Nothing was done to 1 other, since Bo decided first." in said
    assert len(published(own, "plants", "code")) == 2
    assert [json.loads(case.record.values)["code"] for case in review.cases(own.workspace, "plants")] == [3]


@pytest.mark.slow
def test_twenty_records_of_one_page_are_decided_in_a_row(workspace, own):
    workspace.target(pages="[gate]\nquarantined = false\n" + ROWS + 'review = ["code > `0`"]')
    stock(workspace, range(21), expect=3)
    with Visitor(own) as visitor:
        page = first_case(visitor)
        assert "Your team checks records where “code” is more than 0." in page.text
        for left in range(20, 0, -1):
            assert f"of {left} waiting" in page.text
            page = visitor.submit(page, "Approve A")
    assert "Nothing waits for review" in page.text
    assert sorted(published(own, "plants", "code")) == list(range(21))


def test_an_unusual_value_is_offered_as_the_site_means_it_and_lists_are_typed_by_line(workspace, own):
    limited = ROWS.replace('type = "price"', 'type = "price", max = 100, locale = "de"')
    workspace.target(pages=limited + 'fields.sizes = { css = "u", many = true, type = "int" }')
    workspace.site.pages["/"] = shelf([1], cost=lambda code: "1.250 €").replace("</li>", "<u>1</u></li>")
    workspace.run(expect=3)
    with Visitor(own) as visitor:
        page = first_case(visitor)
        assert "“price” is more than 100" in page.text
        refused = visitor.submit(page, "Approve A", 422, **{"value-3": "2\r\nbig"})
        assert refused.texts(".error") == [
            "That cannot be read. Write a whole number, such as 12, on each line."
        ]
        visitor.submit(refused, "Approve A", **{"value-3": "2\r\n3\r\n"})
    assert (published(own, "plants", "price"), published(own, "plants", "sizes")) == ([1250], [[2, 3]])


def test_hostile_names_and_values_are_text_and_an_untouched_form_changes_nothing(workspace, own):
    record = {
        HOSTILE: HOSTILE,
        "lines": "a\r\n\n b\x00",
        "sku": "007",
        "tags": ["1", "2"],
        "nested": [[1], {}],
    }
    record |= {"flag": True, "none": [], "group": {"url": "javascript:alert(1)"}, "count": 3}
    workspace.write("parsers/code.py", "def parse(page):\n    yield page.json()")
    workspace.target(pages='[pages.item]\nparser = "code:parse"\nreview = ["count"]')
    workspace.site.pages["/"] = json.dumps(record)
    workspace.run(expect=3)
    with Visitor(own, name=HOSTILE[:-1]) as visitor:
        case = first_case(visitor)
        (group,) = review.groups(own.workspace, "plants")
        pages = [case, visitor.open(f"/targets/plants/review/groups/{group.id}")]
        pages.append(visitor.submit(case, "Approve A", **{"value-2": "008"}, reason=HOSTILE))
        published(own, "plants", "sku")
        (row,) = Export(own.workspace, "plants").rows()
        paths = (
            case.path,
            *(f"/targets/plants/data{part}" for part in ("", "/changes", f"/records/{row.id}")),
        )
        pages += map(visitor.open, paths)
    assert json.loads(row.values) == record | {"sku": "008"}
    for page in pages:
        assert "<script>alert(2)" in page.text and "\u202e" not in page.text
        assert not page.tree.cssselect("main :is(img, script), a[href^=javascript]")


def test_a_submitted_record_says_so_and_a_corrected_text_keeps_its_paragraphs(own, workspace, site):
    workspace.write("parsers/code.py", "def parse(page):\n    yield page.json()")
    workspace.target(pages='[pages.item]\nparser = "code:parse"\nkey = ["code"]\nreview = ["code"]')
    site.pages["/1"] = json.dumps({"code": 1, "text": "Sow thinly.\n\n  Watter well."})
    sent = submissions.submit(own.workspace, "plants", [f"{site.url}/1"], by="Joan")
    sent.wait()
    with Visitor(own) as visitor:
        page = first_case(visitor)
        assert "does not change the dataset" in page.text
        visitor.submit(page, "Approve A", **{"value-1": "Sow thinly.\r\n\r\n  Water well."})
    (line,) = eventually(lambda: list(submissions.records(own.workspace, sent.id)))
    assert json.loads(line)["text"] == "Sow thinly.\n\n  Water well."
