"""`refetch = "adaptive"`: which pages a run requests, and what becomes of the others."""

import shutil
from contextlib import suppress
from itertools import count

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.targets import Target
from tests.support.nursery import CARRYING, PAGE_TYPES, grow, index, marked_index, plant
from tests.support.rigs import WorkerDied
from tests.support.shelves import ROWS, changes, shelf
from tests.support.site import Answer

pytestmark = pytest.mark.slow

ADAPTIVE = 'refetch = "adaptive"\n'
HALF = f'{ADAPTIVE}refetch_share = "50%"\n'


def requested(workspace, *options, expect=0, under="/plants/"):
    """Runs once, and returns the numbers of the pages that were requested."""
    workspace.site.log.clear()
    workspace("run", "plants", *options, expect=expect)
    return sorted({int(path.removeprefix(under)) for path in workspace.site.paths if path.startswith(under)})


def known(workspace, plants, keys=ADAPTIVE, **settings):
    grow(workspace.site, plants)
    workspace.target(pages=PAGE_TYPES + keys, **settings)
    workspace.run()


def savings(workspace):
    return workspace("status", "plants", "--json").rows[0]["adaptive"]


def test_a_run_requests_its_share_and_the_new_pages_and_keeps_the_rest(anywhere):
    known(anywhere, 5)
    grow(anywhere.site, 6)
    second = requested(anywhere)
    assert (len(second), second[-1], anywhere.codes()) == (2, 5, list(range(6)))
    figures = savings(anywhere)
    assert (figures["known_pages"], figures["requests_saved"]) == (6, 4) and figures["expected_staleness"] > 0
    assert "4 requests saved; expected staleness" in anywhere("status", "plants").out
    estimate = anywhere("estimate", "plants", "--pages", "7000", "--json").rows[0]
    assert (estimate["requests_saved"], estimate["fetches"]) == (4800, 2200)
    assert estimate["expected_staleness"] == figures["expected_staleness"]
    assert "4,800 requests saved" in anywhere("estimate", "plants", "--pages", "7000").out


def test_a_page_is_busy_when_its_records_change_and_not_when_its_bytes_do(workspace):
    known(workspace, 8, HALF)
    ticks = count()
    workspace.site.pages["/plants/1"] = lambda _: plant(1, note=f"Note {next(ticks)}")
    workspace.site.pages["/plants/2"] = lambda _: plant(2) + f"<!-- {next(ticks)} -->"
    last = [requested(workspace) for _ in range(9)][-4:]
    assert all(1 in run and len(run) == 4 for run in last) and not all(2 in run for run in last)


def dated(site, changed):
    entries = (
        f"<url><loc>{site.url}/plants/{code}</loc><lastmod>2020-01-0{1 + (code in changed)}</lastmod></url>"
        for code in range(10)
    )
    site.pages["/sitemap.xml"] = f"<urlset>{''.join(entries)}</urlset>"


def priced(site, changed):
    site.pages["/"] = marked_index(range(10), changed)


@pytest.mark.parametrize(
    ("announce", "pages", "start"),
    [(dated, PAGE_TYPES, '{ sitemap = "{site}/sitemap.xml", page = "plant" }'), (priced, CARRYING, None)],
    ids=["date", "carried"],
)
def test_a_page_whose_hint_has_changed_is_requested_in_the_next_run(anywhere, announce, pages, start):
    grow(anywhere.site, 10)
    announce(anywhere.site, ())
    anywhere.target(pages=pages + ADAPTIVE, start=start)
    anywhere.run()
    newest = requested(anywhere)[0]
    announce(anywhere.site, [newest])
    noticing, following = requested(anywhere), requested(anywhere)
    assert newest not in noticing and newest in following and len(noticing) == len(following) == 2


def test_max_age_holds_beyond_the_share(workspace):
    known(workspace, 5, ADAPTIVE + 'max_age = "1ms"')
    assert len(requested(workspace)) == 5


def test_the_key_can_be_switched_on_and_off_and_its_share_changed(workspace):
    known(workspace, 10, "")
    for keys, requests in ((ADAPTIVE, 2), (HALF, 5), ("", 10), (ADAPTIVE, 2)):
        workspace.target(pages=PAGE_TYPES + keys)
        assert (len(requested(workspace)), changes(workspace)) == (requests, [])
        assert (savings(workspace) or {}).get("requests_saved", 0) == 10 - requests


def test_an_edited_parser_reaches_every_page_in_one_rotation_and_teaches_nothing(workspace):
    known(workspace, 8, HALF)
    requested(workspace)
    before = savings(workspace)["expected_staleness"]
    workspace.target(pages=PAGE_TYPES + HALF + 'fields.heading = { css = "h1" }')
    assert sorted(requested(workspace) + requested(workspace)) == list(range(8))
    assert savings(workspace)["expected_staleness"] <= before


def test_a_page_keeps_its_validators_while_it_waits(workspace):
    grow(workspace.site, 2)
    for code in range(2):
        workspace.site.pages[f"/plants/{code}"] = lambda seen, code=code: (
            Answer(status=304) if seen.headers["If-None-Match"] else Answer(plant(code), 200, {"ETag": '"1"'})
        )
    workspace.target(pages=PAGE_TYPES + ADAPTIVE)
    runs = [workspace("run", "plants", "--json").rows[0]["fetches"]["direct"] for _ in range(3)]
    assert runs[1:] == [{"ok": 1, "not_modified": 1}] * 2


@pytest.mark.parametrize("status", [404, 400])
def test_pages_that_keep_failing_stay_within_the_share_and_starve_nobody(workspace, status):
    known(workspace, 8, HALF, top="gate.shrink = false")
    workspace.site.pages.update({f"/plants/{code}": Answer(status=status) for code in range(4)})
    runs = [requested(workspace, expect=None) for _ in range(8)]
    assert {len(run) for run in runs} == {4} and set().union(*runs) == set(range(8))
    assert workspace.codes() == list(range(4 if status == 404 else 0, 8))
    grow(workspace.site, 8)
    for _ in range(8):
        workspace.run(expect=None)
    assert workspace.codes() == list(range(8))


def test_pages_that_are_kept_but_no_longer_linked_take_no_part_of_the_share(workspace):
    known(workspace, 8, HALF + 'remove = "never"')
    workspace.site.pages["/"] = index(range(4))
    assert [len(requested(workspace)) for _ in range(4)][1:] == [2, 2, 2]
    assert (len(workspace.codes()), savings(workspace)["known_pages"]) == (8, 4)


def test_a_forgotten_page_takes_no_part_of_the_share(workspace):
    known(workspace, 3)
    workspace("forget", workspace.records()[0]["_meta"]["id"], "--reason", "asked")
    requested(workspace)
    assert sorted(requested(workspace) + requested(workspace)) == workspace.codes()


def test_only_published_runs_count(workspace):
    known(workspace, 10)
    turn = requested(workspace)
    workspace("rollback", "plants", "--reason", "testing")
    assert len(requested(workspace, "--limit", "50", expect=None)) == 10
    workspace("submit", "plants", f"{workspace.site.url}/plants/{turn[0]}", "--page", "plant", expect=None)
    assert requested(workspace) == turn
    workspace("reparse", "plants")
    assert savings(workspace)["requests_saved"] == 8 and not set(requested(workspace)) & set(turn)


def test_a_held_run_and_a_cancelled_one_use_up_no_turn(workspace):
    known(workspace, 10, top='gate.dead_letters = "0%"')
    workspace.site.pages.update({f"/plants/{code}": Answer(status=400) for code in range(10)})
    turn = requested(workspace, expect=3)
    grow(workspace.site, 10)
    workspace.target(pages=PAGE_TYPES + ADAPTIVE, top='limits.deadline = "1ms"', rate='"1/s"')
    assert "cancelled" in workspace.run(expect=3).said
    workspace.target(pages=PAGE_TYPES + ADAPTIVE)
    assert requested(workspace) == turn


def test_partial_runs_alone_starve_no_page_that_they_reach(workspace):
    known(workspace, 6, HALF)
    workspace.site.pages["/"] = index(range(2))
    assert set().union(*(requested(workspace, "--partial") for _ in range(3))) == {0, 1}
    assert len(workspace.codes()) == 6


def test_start_urls_take_turns_and_each_type_has_its_own_share(workspace):
    grow(workspace.site, 8)
    starts = (f'{{ url = "{{site}}/plants/{code}", page = "{"ab"[code // 4]}" }}' for code in range(8))
    pages = f'[pages.a]\n{HALF}fields.name.css = "h1"\n[pages.b]\n{ADAPTIVE}fields.name.css = "h1"'
    workspace.target(pages=pages, start=", ".join(starts))
    workspace.run()
    assert [code // 4 for code in requested(workspace)] == [0, 0, 1] and len(workspace.records()) == 8


LISTING = PAGE_TYPES.replace("[pages.index]\n", f"[pages.index]\n{ADAPTIVE}")
UNPAGINATED = LISTING.replace('{ css = "a[rel=next]", page = "index" }, ', "")


def paginate(site, codes, page=lambda codes, following: index(codes, following)):
    for number, at in enumerate(range(0, len(codes), 2)):
        site.pages[f"/list/{number}"] = page(
            codes[at : at + 2], at + 2 < len(codes) and f"/list/{number + 1}"
        )


def listed(workspace, plants, pages=LISTING):
    grow(workspace.site, plants + 1)
    paginate(workspace.site, range(plants))
    workspace.target(pages=pages, start='"{site}/list/0"')
    workspace.run()


def test_a_spared_listing_still_leads_to_its_pages(anywhere):
    listed(anywhere, 4)
    turns = []
    for _ in range(2):
        turns += requested(anywhere, under="/list/")
        assert len(anywhere.site.paths) == 1 + 4 and changes(anywhere) == []
    assert sorted(turns) == [0, 1]


def test_a_listing_whose_links_change_is_busy(workspace):
    grow(workspace.site, 20)
    ticks = count(8)
    workspace.site.pages |= {f"/list/{number}": index([number]) for number in range(8)}
    workspace.site.pages["/list/5"] = lambda _: index([next(ticks)])
    starts = ", ".join(f'"{{site}}/list/{number}"' for number in range(8))
    workspace.target(pages=LISTING.replace(ADAPTIVE, HALF) + 'refetch = "never"', start=starts)
    assert all(5 in run for run in [requested(workspace, under="/list/") for _ in range(9)][-4:])


def test_deaths_and_duplicated_messages_cost_no_request_beyond_the_share(rig, site):
    grow(site, 4)
    paginate(site, range(4))
    rig.target(pages=LISTING + HALF, start='"{site}/list/0"')
    rig.start()
    rig.finish()
    site.log.clear()
    rig.start()
    while fetches := rig.take(Queue.FETCH):
        rig.fetch(fetches)
        rig.fetch(fetches)
        with suppress(WorkerDied):
            rig.parse(parses := rig.take(Queue.PARSE), backend=rig.failing("jobs", "swap"))
        rig.parse(parses + parses)
    rig.finish()
    assert sorted(path.split("/")[1] for path in site.paths) == ["list", "plants", "plants"]
    assert (rig.state().run.publication.records, rig.state().run.publication.changes) == (4, {})


def test_a_listing_whose_capture_has_expired_is_requested(workspace):
    listed(workspace, 6)
    shutil.rmtree(workspace.folder / ".scrapeline/captures")
    assert (requested(workspace, under="/list/"), len(workspace.codes())) == ([0, 1, 2], 6)


def test_an_entry_that_is_pushed_on_to_a_spared_page_stays_and_one_that_left_goes(workspace):
    listed(workspace, 8, LISTING.replace(ADAPTIVE, HALF))
    paginate(workspace.site, [8, 0, 1, 2, 3, 4, 5, 6])
    for _ in range(11):
        workspace.run()
        assert set(range(7)) <= set(workspace.codes())
    assert workspace.codes() == [*range(7), 8]


def test_a_row_that_is_pushed_on_to_a_spared_page_stays_and_one_that_left_goes(workspace):
    def page(codes, following):
        return shelf(codes) + (f'<a href="{following}">On</a>' if following else "")

    paginate(workspace.site, range(8), page)
    workspace.target(pages=ROWS + HALF + 'follow = [{ css = "a", page = "shelf" }]', start='"{site}/list/0"')
    workspace.run()
    paginate(workspace.site, [8, 0, 1, 2, 3, 4, 5, 6], page)
    for _ in range(11):
        workspace.run()
        assert set(range(7)) <= set(workspace.codes())
    assert workspace.codes() == [*range(7), 8]


def test_a_page_that_a_listing_has_dropped_is_removed_although_the_listing_is_spared_later(workspace):
    grow(workspace.site, 4)
    workspace.site.pages |= {"/a": index([0, 1]), "/b": index([2, 3])}
    workspace.target(pages=UNPAGINATED + 'refetch = "never"', start='"{site}/a", "{site}/b"')
    workspace.run()
    workspace.site.pages |= {"/a": index([0]), "/b": index([2])}
    for _ in range(4):
        workspace.run()
    assert workspace.codes() == [0, 2]


@pytest.mark.parametrize(
    ("pages", "page"), [(UNPAGINATED, index), (ROWS + ADAPTIVE, shelf)], ids=["link", "row"]
)
def test_an_entry_that_moves_to_another_listing_stays_and_one_that_left_goes(workspace, pages, page):
    grow(workspace.site, 7)
    workspace.site.pages |= {"/a": page([0, 1, 2]), "/b": page([3, 4, 5, 6])}
    workspace.target(pages=pages, start='"{site}/a", "{site}/b"')
    workspace.run()
    workspace.site.pages |= {"/a": page([0, 1, 4, 5]), "/b": page([3, 2])}
    for _ in range(4):
        workspace.run()
        assert workspace.codes()[:6] == list(range(6))
    assert 6 not in workspace.codes()


def test_a_listing_that_came_back_empty_keeps_its_entries_until_it_is_read_again(workspace):
    grow(workspace.site, 4)
    listings = {"/a": index([0, 1]), "/b": index([2, 3])}
    workspace.site.pages |= listings
    workspace.target(pages=UNPAGINATED, start='"{site}/a", "{site}/b"')
    workspace.run()
    workspace.site.pages |= dict.fromkeys(listings, "<p>Back soon</p>")
    workspace.run(expect=None)
    workspace.site.pages |= listings
    for _ in range(3):
        workspace.run()
        assert workspace.codes() == [0, 1, 2, 3]


def test_a_record_with_two_urls_stays_until_both_have_gone(anywhere):
    grow(anywhere.site, 10)
    anywhere.site.pages["/plants/9"] = plant(3)
    anywhere.target(pages=PAGE_TYPES + ADAPTIVE)
    anywhere.run()
    for left in (set(range(10)), set(range(9)) - {3}):
        (url,) = (record["_meta"]["url"] for record in anywhere.records() if record["code"] == 3)
        anywhere.site.pages["/"] = index(left - {int(url.rpartition("/")[2])})
        anywhere.run()
        assert (3 in anywhere.codes()) == (len(left) == 10)


def test_a_reparse_takes_no_spared_page_for_a_new_link_and_since_reaches_them(workspace):
    known(workspace, 10)
    requested(workspace)
    workspace.target(pages=PAGE_TYPES + ADAPTIVE + 'fields.heading = { css = "h1" }')
    assert "Dropped" not in workspace("reparse", "plants").said
    workspace("reparse", "plants", "--since", "2020-01-01")
    assert sum(bool(record.get("heading")) for record in workspace.records()) == 10
    assert (len(requested(workspace)), changes(workspace)) == (2, [])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"refetch_share": "20%"}, 'is for refetch = "adaptive"'),
        *(
            ({"refetch": "adaptive", "refetch_share": share}, 'write one like "20%"')
            for share in (0.2, 20, "0.2", "0%", "150%", "-5%", False)
        ),
    ],
)
def test_a_share_that_makes_no_sense_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        Target.model_validate({"name": "t", "start": "https://t.example/", "pages": {"p": keys}})
