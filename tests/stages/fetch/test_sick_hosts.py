"""Many workers on one host, and hosts that refuse or fail. Over both back ends."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from scrapeline.fetch.pacing.host import HOSTS
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline.intervals import AWS_INTERVALS
from tests.support.nursery import grow, plant, restyled
from tests.support.site import Answer, Site


def listed(rig, site, count, name="plants", **settings):
    grow(site, count)
    (rig.folder / f"{name}.txt").write_text("".join(f"{site.url}/plants/{code}\n" for code in range(count)))
    rig.target(name, start=f'{{ file = "{name}.txt", page = "plant" }}', **settings)
    rig.start(name)


def counts(rig, name="plants"):
    return Counter(rig.states(name).values())


def down(site, count):
    site.pages.update({f"/plants/{code}": Answer(status=502) for code in range(count)})


def step(rig, seconds):
    rig.clock.ahead += seconds
    rig.sweep()
    rig.fetch()


@pytest.mark.slow
def test_fifty_contending_workers_keep_the_rate_and_the_concurrency(local_rig, site):
    listed(local_rig, site, 100, rate='"40/s"', concurrency=3)
    messages = local_rig.take(Queue.FETCH)
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(local_rig.fetch, [messages[n::50] for n in range(50)]))
    # The site's clock sees a request a little after it was let go, so a few may bunch up.
    busiest = max(sum(start <= at < start + 1 for at in site.times) for start in site.times)
    assert (len(site.paths), site.visits("/robots.txt")) == (100, 1)
    assert busiest <= 40 + 5
    assert site.most_at_once <= 3


def test_pacing_costs_well_under_a_write_for_each_page(aws_rig, site):
    listed(aws_rig, site, 40, rate='"10/s"')
    real, writes = aws_rig.backend.documents, []

    class Counting:
        read = real.read

        def write(self, group, *args, **kwargs):
            writes.append(group)
            return real.write(group, *args, **kwargs)

    messages = aws_rig.take(Queue.FETCH)
    for first in range(0, 40, 10):
        aws_rig.fetch(
            messages[first : first + 10],
            intervals=AWS_INTERVALS,
            backend=replace(aws_rig.backend, documents=Counting()),
        )
    assert counts(aws_rig) == {State.FETCHED: 40}
    assert sum(group.startswith("host#") for group in writes) <= 20


def test_a_long_retry_after_parks_every_job_of_the_host_at_no_cost_in_attempts(rig, site):
    listed(rig, site, 6, concurrency=1)
    site.pages.update(
        {f"/plants/{code}": Answer(status=429, headers={"Retry-After": "1800"}) for code in range(6)}
    )
    rig.fetch()
    step(rig, 1700)
    assert (counts(rig), len(site.paths)) == ({State.PARKED: 6}, 1)
    grow(site, 6)
    rig.clock.ahead += 101
    rig.finish()
    assert sorted(job.attempts for job in rig.jobs().values()) == [1, 1, 1, 1, 1, 2]


def test_a_host_that_is_down_gets_probes_and_the_run_goes_on_when_it_returns(rig, site):
    listed(rig, site, 30, concurrency=1, retry="attempts = 2")
    down(site, 30)
    with rig.clock.stopped():
        rig.fetch()
        at_first = len(site.paths)
        for _ in range(6):
            step(rig, 61)
    assert (at_first, len(site.paths)) == (8, 8 + 6)
    grow(site, 30)
    rig.clock.ahead += 61
    rig.finish()
    assert counts(rig) == {State.DONE: 30}


def test_an_outage_that_lasts_pauses_the_target_with_the_reason(rig, site):
    listed(rig, site, 20, concurrency=1, outage='"3min"', retry="attempts = 2")
    down(site, 20)
    rig.fetch()
    while not rig.state().paused:
        assert rig.clock.ahead < 1000
        step(rig, 61)
    assert "every request to 127.0.0.1 has failed" in rig.state().paused
    assert State.DEAD not in counts(rig)


@pytest.mark.slow
def test_a_few_broken_pages_in_a_row_end_as_dead_letters_and_not_as_an_outage(local_rig, site):
    listed(local_rig, site, 9, concurrency=1, retry="attempts = 2")
    down(site, 9)
    local_rig.finish()
    assert (counts(local_rig), local_rig.state().paused) == ({State.DEAD: 9}, None)


def test_a_failing_target_costs_another_no_request_wait_or_attempt(rig, site):
    with Site("127.0.0.2") as healthy:
        listed(rig, site, 20, concurrency=1)
        down(site, 20)
        rig.fetch()
        listed(rig, healthy, 10, "seeds")
        rig.fetch(name="seeds")
        assert counts(rig, "seeds") == {State.FETCHED: 10}, (
            "all in one go, with nothing parked or handed back"
        )
        hosts = HOSTS.register(rig.backend.documents)
        sick, well = hosts.get("127.0.0.1").health, hosts.get("127.0.0.2").health
        assert sick.down_since is not None
        assert (well.down_since, well.slowed_interval, well.held_until) == (None, 0, 0)


def test_twenty_mismatches_in_a_row_pause_the_target_and_one_match_resets_the_count(rig, site):
    listed(rig, site, 40)
    site.pages.update({f"/plants/{code}": restyled(code) for code in range(40)} | {"/plants/19": plant(19)})
    rig.fetch()
    order = {job.id: int(path.rpartition("/")[2]) for path, job in rig.jobs().items()}
    messages = sorted(rig.take(Queue.PARSE), key=lambda message: order[message.job])
    rig.parse(messages[:39])
    assert rig.state().paused is None
    rig.parse(messages[39:])
    assert "20 pages in a row of type 'plant'" in rig.state().paused


def test_a_row_of_files_does_not_pause_the_target(rig, site):
    listed(rig, site, 21)
    site.pages.update({f"/plants/{code}": "%PDF-1.7" for code in range(21)})
    rig.fetch()
    rig.parse()
    assert (counts(rig), rig.state().paused) == ({State.DEAD: 21}, None)


def test_an_unset_secret_pauses_the_target_before_any_request(rig, site):
    listed(rig, site, 2, headers='{ X-Key = { secret = "acme" } }')
    rig.fetch()
    assert (counts(rig), site.log) == ({State.PARKED: 2}, [])
    assert "'acme' is not set" in rig.state().paused
