"""A dataset a page at a time, over real runs whose parts hold a few records each."""

import base64
import io
from decimal import Decimal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapeline.extract import json_text
from scrapeline.operations.datasets import (
    ChangeQuery,
    Export,
    History,
    RecordQuery,
    browse,
    browse_changes,
    find_record,
    record_history,
    rollback,
    scanning,
)
from scrapeline.operations.datasets.cursors import Cursors, Position
from scrapeline.operations.datasets.matching import matching, sort_key, value_in
from scrapeline.operations.errors import UsageError
from scrapeline.operations.forget import forget
from scrapeline.stages.publish import parts
from tests.support.rig_workspace import RigWorkspace
from tests.support.shelves import ROWS, shelf

UNGATED = "[gate]\nshrink = false\n" + ROWS


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_CHARACTERS", 3000)


def publish(rig, codes, **how):
    rig.site.pages["/"] = shelf(codes, **how)
    rig.clock.ahead += 60
    rig.start()
    rig.finish()
    return RigWorkspace(rig, rig.worker())


@pytest.fixture
def shop(local_rig):
    local_rig.target(pages=UNGATED)
    return publish(local_rig, range(12), cost=lambda code: f"{code % 3 + 9}.50" if code % 4 else "")


def pages(workspace, query, limit=5, read=browse):
    found = [read(workspace, "plants", query, limit=limit)]
    while found[-1].next:
        found.append(read(workspace, "plants", query, cursor=found[-1].next, limit=limit))
    return found


def everything(workspace, query, **how):
    return [record for page in pages(workspace, query, **how) for record in page.records]


def test_the_pages_add_up_to_the_export_and_stay_on_their_dataset(rig):
    rig.target(pages=UNGATED)
    workspace = publish(rig, range(8))
    Export(workspace, "plants").write(exported := io.BytesIO(), "jsonl")
    first = browse(workspace, "plants", RecordQuery(), limit=3)
    publish(rig, range(9), name=lambda code: f"Plant {code + (code == 1)}")
    rest = browse(workspace, "plants", RecordQuery(), cursor=first.next)
    assert first.lines + rest.lines == exported.getvalue().decode().splitlines()
    assert (rest.revision, rest.total, rest.offset, rest.next) == (first.revision, 8, 3, None)
    assert {str(record["price"])[-3:] for record in rest.records} == {".20"}

    newer = browse(workspace, "plants", RecordQuery(), limit=3)
    rollback(workspace, "plants", None, "", by="ann")
    assert len(browse(workspace, "plants", RecordQuery(), cursor=newer.next).lines) == 6
    assert browse(workspace, "plants", RecordQuery(as_of=newer.revision)).total == 9


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("descending", [False, True])
def test_a_sort_is_by_number_and_stable_with_missing_values_last(shop, live, descending):
    by_id = everything(shop, RecordQuery())
    priced = sorted((r for r in by_id if r["price"]), key=lambda r: r["price"], reverse=descending)
    found = everything(shop, RecordQuery(sort="price", descending=descending, live=live), limit=2)
    assert found == priced + [record for record in by_id if not record["price"]]
    assert found[0]["price"] == Decimal("11.50" if descending else "9.50")


@pytest.mark.parametrize(
    "query", [RecordQuery(), RecordQuery(search="plant"), RecordQuery(sort="price"), RecordQuery(live=True)]
)
def test_each_page_leads_back_to_the_one_before(shop, query):
    first, second, third = pages(shop, query)
    back = browse(shop, "plants", query, cursor=third.previous, limit=5)
    assert (back.lines, back.offset, back.next is None) == (second.lines, 5, False)
    assert browse(shop, "plants", query, cursor=back.previous, limit=5).lines == first.lines
    assert (first.previous, third.total) == (None, 12)


def test_matches_are_counted_unless_there_are_very_many(shop, monkeypatch):
    query = RecordQuery(search="PLANT 1")
    assert [page.total for page in pages(shop, query, limit=1)] == [3, 3, 3]
    monkeypatch.setattr(scanning, "COUNTED_UP_TO", 1)
    assert [page.total for page in pages(shop, query, limit=1)] == [None, None, 3]


def test_a_bad_or_foreign_or_expired_cursor_is_refused(shop):
    page = browse(shop, "plants", RecordQuery(), limit=2)
    revisions = History(shop, "plants").revisions
    leaving = Cursors(revisions, RecordQuery()).write(Position(f"../plants/{page.revision}"))
    junk = base64.urlsafe_b64encode(b"123456" + msgspec.msgpack.encode({"a": 1})).decode()
    for cursor in ("x", "é\x00", page.next[:-2], page.next + "A", junk, leaving):
        with pytest.raises(UsageError, match="cursor is not of this list"):
            browse(shop, "plants", RecordQuery(), cursor=cursor)
    with pytest.raises(UsageError, match="cursor is not of this list"):
        browse(shop, "plants", RecordQuery(sort="code"), cursor=page.next)
    with pytest.raises(UsageError, match="cursor is not of this list"):
        browse_changes(shop, "plants", ChangeQuery(), cursor=page.next)
    revisions.delete(page.revision)
    with pytest.raises(UsageError, match="cursor has expired"):
        browse(shop, "plants", RecordQuery(), cursor=page.next)


def test_a_forgotten_record_does_not_come_back_from_the_cache(rig):
    rig.target(pages=UNGATED)
    workspace = publish(rig, range(4))
    first = browse(workspace, "plants", RecordQuery(sort="code"), limit=1)
    forget(workspace, first.records[0]["_meta"]["id"], by="ann")
    assert [record["code"] for record in everything(workspace, RecordQuery(sort="code"))] == [1, 2, 3]
    assert browse(workspace, "plants", RecordQuery(search="Plant 0")).lines == []
    with pytest.raises(UsageError, match="cursor has expired"):
        browse(workspace, "plants", RecordQuery(sort="code"), cursor=first.next)


def test_changes_between_any_two_datasets_are_paged(local_rig):
    local_rig.target(pages=UNGATED)
    first = History(publish(local_rig, range(8)), "plants").current
    publish(local_rig, range(10))
    workspace = publish(local_rig, range(1, 11), name=lambda code: "Fern" if code == 3 else f"Plant {code}")
    for query, total in ((ChangeQuery(), 3), (ChangeQuery(start=first), 5)):
        found = pages(workspace, query, limit=2, read=browse_changes)
        lines = [line for page in found for line in page.lines]
        assert (lines, found[-1].total) == (list(History(workspace, "plants").changes(query.start)), total)
    (changed,) = everything(workspace, ChangeQuery(start=first, kind="changed"), read=browse_changes)
    assert changed["fields"]["name"]["new"] == "Fern"

    page = browse_changes(workspace, "plants", ChangeQuery(), limit=1)
    publish(local_rig, range(1, 11))
    assert len(browse_changes(workspace, "plants", ChangeQuery(), cursor=page.next).lines) == 2


def test_a_query_that_makes_no_sense_is_refused(shop):
    for query, hint in (
        (RecordQuery(page="shelv"), "shelf"),
        (RecordQuery(live=True, as_of="2030-01-01"), "not both"),
        (RecordQuery(descending=True), "sort"),
    ):
        with pytest.raises(UsageError, match=hint):
            browse(shop, "plants", query)


def line(**values):
    return json_text.dumps(values | {"_meta": {"id": "0" * 32, "page": "shelf"}}).encode()


SAMPLE = line(
    name='Große "ÉCOLE"\nΣοφός',
    price=Decimal("6.50"),
    seller={"town": "Köln", "tags": ["a.c", True]},
    note=None,
    huge=10**5000,
)


@pytest.mark.parametrize("text", ["GROSSE", '"école"', "ΣΟΦΌΣ", "6.50", "köln", "a.c", "true", '"\nσ', "000"])
def test_a_search_finds_values_in_any_case(text):
    assert list(matching([SAMPLE], page=None, search=text, where={})) == [SAMPLE]


@pytest.mark.parametrize("text", ["price", "town", "\\n", "nσ", '\\"', "null", "shelf", "a.*", "{", "\ud800"])
def test_a_search_finds_no_key_or_escape_or_pattern(text):
    assert list(matching([SAMPLE], page=None, search=text, where={})) == []


AWKWARD = st.text('sSßſkK\N{KELVIN SIGN}fiﬁİé1 ",:\\\n', max_size=5)


@given(st.dictionaries(AWKWARD, AWKWARD | st.just(11) | st.lists(AWKWARD | st.just(1)), min_size=1), AWKWARD)
def test_the_shortcuts_of_a_search_miss_nothing(fields, text):
    values = [item for value in fields.values() for item in (value if isinstance(value, list) else [value])]
    is_there = not text or any(text.casefold() in str(value).casefold() for value in values)
    assert bool(list(matching([line(**fields)], page=None, search=text, where={}))) is is_there


@pytest.mark.parametrize(
    ("name", "text", "matches"),
    [
        ("price", "6.5", True),
        ("price", "6", False),
        ("price", "sNaN", False),
        ("seller.town", "Köln", True),
        ("seller.town", "Kö", False),
        ("seller.tags", "true", True),
        ("note", "", True),
        ("name.first", "x", False),
        ("_meta.page", "shelf", True),
    ],
)
def test_a_filter_takes_whole_values(name, text, matches):
    assert bool(list(matching([SAMPLE], page="shelf", search="", where={name: text}))) is matches


def test_values_of_mixed_types_have_an_order():
    times = ["2030-01-01T09:00:00+05:00", "2030-01-01T05:00:00Z"]
    values = [-1, Decimal("9.5"), 10, 10**5000, *times, "apple", "Banana", False, True, ["a"], {"a": 1}]
    keys = [sort_key(value_in(line(value=value), "value")) for value in values]
    assert keys == sorted(set(keys))


def test_a_records_history_follows_what_consumers_had_through_a_rollback(rig):
    rig.target(pages=UNGATED)
    for name in ("Fern", "Fern", "Moss"):
        workspace = publish(rig, range(3), name=lambda code, name=name: name if code == 1 else "Ivy")
    rollback(workspace, "plants", None, "", by="ann")
    (record,) = browse(workspace, "plants", RecordQuery(where={"code": "1"})).records
    id = record["_meta"]["id"]
    newest = record_history(workspace, "plants", id, datasets=3)
    assert [(each.event.kind, each.change["fields"]["name"]["new"]) for each in newest.changes] == [
        ("rolled_back", "Fern"),
        ("published", "Moss"),
    ]
    oldest = record_history(workspace, "plants", id, before=newest.older)
    assert ([each.change["change"] for each in oldest.changes], oldest.older) == (["new"], None)
    assert "Moss" in find_record(workspace, "plants", id, as_of=newest.changes[1].event.revision).row.values
    assert "Moss" in find_record(workspace, "plants", id, live=True).row.values

    History(workspace, "plants").revisions.delete(oldest.changes[0].event.revision)
    assert record_history(workspace, "plants", id).has_gaps
