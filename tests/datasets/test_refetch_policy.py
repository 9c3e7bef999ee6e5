"""What the adaptive policy makes of histories of different shapes."""

from random import Random

import pytest

from scrapeline.datasets.refetch.choice import budget, longest_wait
from tests.support.changing import play


def history(pages, runs, rate):
    random = Random(1)
    return [[run for run in range(1, runs) if random.random() < rate(page, run)] for page in range(pages)]


@pytest.mark.parametrize(
    ("pages", "share", "requests"), [(0, 0.2, 0), (3, 0.2, 1), (9, 0.2, 1), (100, 0.29, 29), (7, 1, 7)]
)
def test_a_share_is_rounded_down_but_never_to_nothing(pages, share, requests):
    assert budget(pages, share) == requests


def test_busy_pages_get_the_share_and_the_staleness_is_about_as_expected():
    played = play(history(100, 60, lambda page, run: 0.4 if page % 10 == 0 else 0.01), 60)
    assert played.most_requests == 20 and played.stale < 0.6 * played.rotation
    assert played.expected == pytest.approx(played.stale, rel=0.5)


@pytest.mark.parametrize(("pages", "share"), [(3, 20), (24, 20), (41, 50), (50, 5)])
def test_no_page_starves_beside_pages_that_always_change(pages, share):
    played = play(history(pages, 90, lambda page, run: page % 2 == 0), 90, f"{share}%")
    assert played.longest_wait <= longest_wait(share / 100) == 400 // share


def test_a_page_that_wakes_up_is_found_and_one_that_falls_asleep_is_let_go():
    played = play(history(50, 100, lambda page, run: page % 10 == run // 50), 100)
    assert played.stale < 0.3 * played.rotation


def test_dates_that_are_right_help_and_dates_that_mean_nothing_do_no_harm():
    changes = history(100, 40, lambda page, run: 0.4 if page % 20 == 0 else 0.02)
    without = play(changes, 40)
    assert play(changes, 40, dates=lambda version, run: version).stale < 0.7 * without.stale
    always_today = play(changes, 40, dates=lambda version, run: run)
    assert always_today.stale < 1.2 * without.stale and always_today.expected < 2 * without.expected


def test_little_staleness_is_expected_of_a_site_that_hardly_changes():
    played = play(history(200, 80, lambda page, run: 0.001), 80)
    assert played.expected < 3 * played.stale


def test_a_change_of_the_whole_site_is_noticed_from_the_pages_that_were_read():
    quiet, changed = (play(history(100, 32, lambda page, run, at=at: run == at), 32) for at in (0, 30))
    assert changed.expected - quiet.expected == pytest.approx(changed.stale, rel=0.2)
