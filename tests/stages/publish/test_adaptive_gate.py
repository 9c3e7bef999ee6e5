"""The gate, where a run reads a fifth of the pages, and mostly the busy ones."""

from random import Random

import pytest

from tests.support.nursery import CARRYING, PAGE_TYPES, grow, marked_index, plant
from tests.support.site import Answer

pytestmark = pytest.mark.slow

PLANTS = 40


@pytest.fixture
def known(workspace):
    grow(workspace.site, PLANTS)
    serve(workspace, lambda code: plant(code, note=f"Likes shade number {code}"))
    workspace.target(pages=PAGE_TYPES + 'refetch = "adaptive"')
    workspace.run()
    return workspace


def serve(workspace, page, codes=range(PLANTS)):
    workspace.site.pages.update({f"/plants/{code}": lambda _, code=code: page(code) for code in codes})


@pytest.mark.parametrize(
    ("page", "rule"),
    [
        (plant, "fill_drop"),
        (lambda code: plant(code, "€0.00", f"Likes shade number {code}"), "zeroed"),
        (lambda code: plant(code, "Ask us", f"Likes shade number {code}"), "quarantined"),
        (lambda code: Answer(status=404), "shrink"),
    ],
)
def test_a_broken_site_is_held_at_once(known, page, rule):
    known.run()
    serve(known, page)
    assert f"gate.{rule}" in known.run(expect=3).said


def test_a_field_that_empties_is_held_on_three_pages(workspace):
    grow(workspace.site, 15)
    serve(workspace, lambda code: plant(code, note=f"Likes shade number {code}"))
    workspace.target(pages=PAGE_TYPES + 'refetch = "adaptive"')
    workspace.run()
    serve(workspace, plant)
    assert "gate.fill_drop" in workspace.run(expect=3).said


def test_a_small_site_that_vanishes_is_held_on_three_pages(workspace):
    grow(workspace.site, 15)
    workspace.target(pages=PAGE_TYPES + 'refetch = "adaptive"')
    workspace.run()
    serve(workspace, lambda code: Answer(status=404))
    assert "gate.shrink" in workspace.run(expect=3).said


@pytest.mark.parametrize("page", [lambda code: Answer(status=404), lambda code: plant(code, "Ask us")])
@pytest.mark.parametrize(("changed", "is_held"), [(range(0, 60, 10), False), (range(60), True)])
def test_pages_that_a_listing_points_to_speak_only_for_themselves(workspace, page, changed, is_held):
    grow(workspace.site, 60)
    workspace.site.pages["/"] = marked_index(range(60), ())
    workspace.target(pages=CARRYING + 'refetch = "adaptive"')
    workspace.run()
    workspace.site.pages["/"] = marked_index(range(60), changed)
    serve(workspace, page, changed)
    assert ["Held" in workspace.run(expect=None).said for _ in range(2)] == [is_held] * 2


def test_a_loss_that_was_accepted_is_not_held_again_for_the_next_fifth(known):
    serve(known, lambda code: Answer(status=404), range(PLANTS))
    known.run(expect=3)
    known("publish", "plants", "--accept", "--reason", "closing down")
    assert "fetched again have" not in known.run(expect=None).said


def test_busy_pages_that_are_unlike_the_others_hold_no_run(workspace):
    random = Random(1)
    grow(workspace.site, 100)
    serve(workspace, lambda code: plant(code, note=f"Likes shade number {code}"), range(100))
    serve(workspace, lambda code: plant(code, f"€{random.randrange(5000, 90000)}.00"), range(10))
    workspace.target(pages=PAGE_TYPES + 'refetch = "adaptive"')
    for _ in range(14):
        workspace.site.log.clear()
        workspace.run()
        assert workspace("status", "plants", "--json").rows[0]["diagnosis"] == []
    assert sum(workspace.site.visits(f"/plants/{code}") for code in range(10)) >= 8


def test_pages_that_stay_in_quarantine_hold_no_run(workspace):
    grow(workspace.site, PLANTS)
    serve(workspace, lambda code: plant(code, "Ask us"), range(6))
    workspace.target(pages=PAGE_TYPES + 'refetch = "adaptive"')
    assert not any("Held" in workspace.run(expect=3).said for _ in range(3))
    assert "Held" not in workspace("reparse", "plants", expect=None).said
