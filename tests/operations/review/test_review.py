"""Records that wait for a person."""

import pytest

from tests.support.nursery import PAGE_TYPES, plant
from tests.support.shelves import ROWS, changes, prices, stock


def waiting(workspace, *options):
    return {
        row["record"]["code"]: row for row in workspace("review", "list", "plants", "--json", *options).rows
    }


def test_decisions_last_while_the_content_stays_the_same(anywhere, nursery):
    nursery.pages.update({"/plants/1": plant(1, "Ask us"), "/plants/2": plant(2, "Sold")})
    anywhere.target()
    anywhere.run(expect=3)
    cases, requests = waiting(anywhere), len(nursery.log)
    anywhere("review", "approve", cases[1]["id"], "--set", "price=4.50", expect=3)
    anywhere("review", "reject", cases[2]["id"])
    assert (prices(anywhere), len(nursery.log)) == ({0: 0.2, 1: 4.5}, requests)
    anywhere.run()
    assert (prices(anywhere), changes(anywhere)) == ({0: 0.2, 1: 4.5}, [])
    nursery.pages["/plants/1"] = plant(1, "Soon")
    anywhere.run(expect=3)
    assert (list(waiting(anywhere)), prices(anywhere)[1]) == ([1], 4.5)
    assert "approved it with price = 4.50" in anywhere("review", "approve", cases[1]["id"], expect=2).err


def test_a_bulk_approval_passes_only_records_with_no_other_problem(workspace, nursery):
    nursery.pages.update({f"/plants/{code}": plant(code, f"Ask {'xy'[code]}") for code in (0, 1)})
    nursery.pages["/plants/2"] = plant(2, "Ask").replace("h1", "h2")
    workspace.target()
    workspace.run(expect=3)
    assert "2 price:" in workspace("review", "list", "plants").out
    assert "Left waiting" in workspace("review", "approve", "plants", "--problem", "price", expect=3).err
    assert prices(workspace) == {0: None, 1: None}
    workspace("review", "reject", "plants", "--problem", "name")
    assert (waiting(workspace), workspace.codes()) == ({}, [0, 1])
    workspace("review", "approve", waiting(workspace, "--rejected")[2]["id"])
    assert workspace.codes() == [0, 1, 2]


def test_a_rule_holds_valid_records_back_and_their_neighbours_go_on(workspace):
    workspace.target(pages=ROWS + 'review = ["price > `6`"]')
    stock(workspace, [0, 1], expect=3)
    case = waiting(workspace)[1]
    assert (workspace.codes(), case["problems"]) == ([0], ["review: price > `6`"])
    assert "price = 6.20" in workspace("review", "show", case["id"]).out
    assert b"Plant 1" in workspace("trace", case["id"], "--body").raw
    workspace("review", "approve", case["id"])
    assert prices(workspace) == {0: 5.2, 1: 6.2}
    workspace("trace", workspace.records()[-1]["_meta"]["id"], "--reproduce")


def test_a_corrected_key_gives_the_record_the_id_that_the_site_later_does(workspace, nursery):
    nursery.pages["/plants/1"] = plant(1).replace('id="code">1', 'id="code">one')
    workspace.target()
    workspace.run(expect=3)
    workspace("review", "approve", waiting(workspace)[None]["id"], "--set", "code=1")
    nursery.pages["/plants/1"] = plant(1)
    workspace.run()
    assert (workspace.codes(), changes(workspace)) == ([0, 1, 2], [])


@pytest.mark.parametrize(
    ("correction", "hint"), [("price=soon", "price"), ("prise=1", "price"), ("tags=a", "JSON")]
)
def test_a_correction_that_does_not_fit_changes_nothing(workspace, nursery, correction, hint):
    nursery.pages["/plants/1"] = plant(1, "Ask us")
    workspace.target(pages=PAGE_TYPES + 'fields.tags = { css = "u", many = true }')
    workspace.run(expect=3)
    assert (
        hint in workspace("review", "approve", waiting(workspace)[1]["id"], "--set", correction, expect=2).err
    )
    assert list(waiting(workspace)) == [1]


def test_without_its_capture_a_decision_waits_for_the_next_run(workspace, nursery):
    nursery.pages["/plants/1"] = plant(1, "Ask us")
    workspace.target()
    workspace.run(expect=3)
    for path in workspace.folder.glob(".scrapeline/captures/plants/2*/*.gz"):
        path.unlink()
    assert "next run" in workspace("review", "approve", "plants", "--all").err
    workspace.run()
    assert workspace.codes() == [0, 1, 2]


def test_rejecting_takes_a_record_out_of_the_dataset_only_if_that_has_the_rejected_values(workspace):
    workspace.target(pages=ROWS)
    stock(workspace, range(4))
    workspace.target(pages=ROWS + 'review = ["code == `0`"]')
    stock(workspace, range(4), cost=lambda code: "Ask" if code == 1 else f"{code + 5}.20", expect=3)
    workspace("review", "reject", "plants", "--all")
    assert prices(workspace) == {1: 6.2, 2: 7.2, 3: 8.2}


def test_a_corrected_key_cannot_displace_another_record(workspace):
    workspace.target(pages=ROWS)
    stock(workspace, [0, "x", "y"], cost=lambda code: "1", expect=3)
    case = waiting(workspace)[None]["id"]
    assert "key of record" in workspace("review", "approve", case, "--set", "code=0", expect=2).err
    assert "same key" in workspace("review", "approve", "plants", "--all", "--set", "code=1", expect=2).err
    assert [record["name"] for record in workspace.records()] == ["Plant 0"]
