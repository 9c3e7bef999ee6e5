"""How much a runner takes on at once: batches for a host, and for a process that parses."""

import base64
import os

import pytest

from scrapeline.jobs.message import Message, Queue
from scrapeline.jobs.states import State
from scrapeline.runner.batch_sizes import BatchSizes
from tests.support.nursery import PAGE_TYPES, index, plant


def finish(batch_sizes, clock, pages, seconds):
    messages = [Message(Queue.FETCH, "plants", "", host="shop.example")] * pages
    batch_sizes.add(messages)
    clock.ahead += seconds
    batch_sizes.remove(messages)
    return batch_sizes.batch


@pytest.mark.parametrize(("rate", "quick", "slow"), [("unlimited", 256, 16), ("40/s", 40, 16), ("5/s", 5, 5)])
def test_a_batch_grows_while_a_site_is_quick_and_never_past_a_seconds_work(local_rig, rate, quick, slow):
    local_rig.target(rate=f'"{rate}"', concurrency=4)
    batch_sizes = BatchSizes(local_rig.worker().target("plants"), local_rig.clock)
    assert batch_sizes.batch == slow
    assert finish(batch_sizes, local_rig.clock, pages=100, seconds=0.5) == slow  # The run may be a short one.
    assert finish(batch_sizes, local_rig.clock, pages=4000, seconds=1) == quick
    assert finish(batch_sizes, local_rig.clock, pages=20, seconds=10) == slow


@pytest.mark.slow
def test_large_pages_are_not_blamed_for_the_memory_that_their_batch_takes(local_rig, site):
    picture = f'<img src="data:image/png;base64,{base64.b64encode(os.urandom(2 * 10**6)).decode()}">'
    site.pages["/"] = index(range(50))
    site.pages.update(
        {f"/plants/{code}": lambda seen, code=code: plant(code) + picture for code in range(50)}
    )
    local_rig.target(top='limits.parser_memory = "120MB"')
    local_rig.start()
    local_rig.finish()
    assert {(job.state, job.gist) for job in local_rig.jobs().values()} == {(State.DONE, "")}


def test_an_urgent_job_overtakes_the_backlog_that_another_process_queued_for_many_hosts(local_rig, site):
    others = [f"http://shop-{number}.example/{page}" for number in range(5) for page in range(10)]
    (local_rig.folder / "urls.txt").write_text("\n".join([f"{site.url}/", *others]))
    site.pages["/"] = index([1])
    urgent = PAGE_TYPES.replace('page = "plant"', 'page = "plant", priority = "high"')
    start = '{ file = "urls.txt", page = "index" }'
    local_rig.target(pages=urgent, start=start, rate='"1/min"', burst=100)
    local_rig.start()
    local_rig.fetch([each for each in local_rig.take(Queue.FETCH) if each.job == local_rig.jobs()["/"].id])
    local_rig.parse()
    assert [message.job for message in local_rig.take(Queue.URGENT)] == [local_rig.jobs()["/plants/1"].id]
