"""Several reviewers at once, and decisions that come faster than pages are parsed."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.operations import review
from scrapeline.operations.review.plain_words import _plain
from scrapeline.stages.parse import parser
from tests.support.rig_workspace import RigWorkspace
from tests.support.scraping import crawl, values
from tests.support.shelves import ROWS, shelf


def unpriced(rig, codes, pages=ROWS):
    rig.site.pages["/"] = shelf(codes, cost=lambda code: "Ask")
    crawl(rig, pages)
    return RigWorkspace(rig, rig.worker())


def waiting(workspace, **which):
    return {
        json.loads(case.record.values)["code"]: case for case in review.cases(workspace, "plants", **which)
    }


def test_of_reviewers_who_decide_at_once_the_first_stands_and_the_others_are_told(local_rig):
    workspace = unpriced(local_rig, [1])
    case = waiting(workspace)[1]

    def approve(price):
        try:
            review.decide(
                workspace, [case], approve=True, by=f"No. {price}", corrections={"price": str(price)}
            )
        except review.AlreadyDecided as refusal:
            return str(refusal)

    with ThreadPoolExecutor(4) as pool:
        told = list(pool.map(approve, range(4)))
    local_rig.finish()
    winner = told.index(None)
    assert [record["price"] for record in values(local_rig)] == [winner]
    assert (
        sum(f"No. {winner} has already" in text and f"price = {winner}" in text for text in told if text) == 3
    )
    with pytest.raises(review.AlreadyDecided, match=f"No. {winner}"):
        review.named(workspace, [case.id])


def test_a_rejection_is_overturned_only_by_someone_who_saw_it(rig):
    workspace = unpriced(rig, [1, 2])
    seen = waiting(workspace)
    review.decide(workspace, [seen[1]], approve=False, by="Ann", reason="A test item")
    with pytest.raises(review.AlreadyDecided, match=r"Ann .* rejected it \(\"A test item"):
        review.decide(workspace, [seen[1]], approve=True, by="Bo")
    assert [
        first.by for first in review.decide(workspace, [*seen.values()], approve=True, by="Bo").taken
    ] == ["Ann"]
    rig.finish()
    assert rig.codes() == [2]
    review.decide(workspace, [waiting(workspace, rejected=True)[1]], approve=True, by="Bo")
    rig.finish()
    assert rig.codes() == [1, 2]


def test_a_decision_made_while_its_page_is_being_parsed_is_not_lost(rig, monkeypatch):
    workspace = unpriced(rig, [1, 2, 3])
    review.decide(workspace, [waiting(workspace)[1]], approve=True, by="Ann")
    assert sorted(waiting(workspace)) == [2, 3]
    read_decisions = parser.decided

    def decide_just_after(*args):
        records = read_decisions(*args)
        monkeypatch.setattr(parser, "decided", read_decisions)
        review.decide(workspace, [waiting(workspace)[2]], approve=True, by="Ann")
        return records

    monkeypatch.setattr(parser, "decided", decide_just_after)
    rig.parse(rig.take(Queue.PARSE))
    assert list(waiting(workspace)) == [3]
    rig.finish()
    assert (rig.codes(), list(waiting(workspace))) == ([1, 2], [3])


def test_a_value_within_a_group_is_corrected_alone_and_each_bad_one_is_named(local_rig):
    sizes = 'fields.sizes = { css = "p", many = true, fields.cost = { xpath = ".", type = "price" } }'
    workspace = unpriced(local_rig, [1], ROWS + sizes)
    case = waiting(workspace)[1]
    with pytest.raises(review.RefusedCorrection) as refusal:
        review.decide(
            workspace, [case], approve=True, by="Ann", corrections={"sizes[0].cost": "x", "code": "y"}
        )
    assert refusal.value.fields == {
        "sizes[0].cost": "That cannot be read. Write the amount alone, such as 4.50.",
        "code": "That cannot be read. Write a whole number, such as 12.",
    }
    review.decide(workspace, [case], approve=True, by="Ann", corrections={"sizes[0].cost": "4.5"})
    local_rig.finish()
    assert values(local_rig)[0]["sizes"] == [{"cost": 4.5}]


def test_a_group_has_the_records_with_the_same_problems_and_no_other(local_rig):
    local_rig.site.pages["/"] = shelf(
        [1, 2, "x", 200], cost=lambda code: "5" if code == 200 else f"Ask {'ab'[code == 1]}"
    )
    crawl(local_rig, ROWS + 'review = ["code > `100`"]')
    found = review.groups(RigWorkspace(local_rig, local_rig.worker()), "plants")
    assert sorted((len(group.cases), len(group.headings)) for group in found) == [(1, 1), (1, 2), (2, 1)]


@pytest.mark.parametrize(
    ("problem", "heading", "found"),
    [
        ('price: is required; css ".price" finds no value', "“price” is missing", None),
        ('sku: "a" is b" does not fit the pattern \\d+', "“sku” is not written in the usual way", 'a" is b'),
        ('a[2].b: "1 or 2" holds several numbers; pick one', "“a.b” has several numbers in it", "1 or 2"),
        ('price: "900" is above the maximum, 500', "“price” is more than 500", "900"),
        (
            'on: "soon" is not a date with a day, a month and a year; try locale',
            "“on” is not a clear date",
            "soon",
        ),
        ('stock: Input should be greater than 0, not "-1"', "“stock” is not more than 0", "-1"),
        (
            "the record: Value error, ends before it starts, not an object",
            "The record fails a check: ends before it starts",
            None,
        ),
        (
            "review: price > `6` && contains(a.b, '@')",
            'Your team checks records where “price” is more than 6 and “a.b” contains "@"',
            None,
        ),
        ("review: max(sizes[].cost) > `6`", "A rule of your team's asks for a second look", None),
        ('review: "x" is not a number', "“review” is not a number", "x"),
    ],
)
def test_a_problem_is_put_in_plain_words(problem, heading, found):
    assert _plain(problem)[1:3] == (heading, found)
