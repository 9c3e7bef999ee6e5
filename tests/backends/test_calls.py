"""The calls that a batch of pages makes on AWS, exactly. Each is billed, so a change here changes the costs."""

from collections import Counter
from dataclasses import replace

from scrapeline.backends.aws.meter import WRITE_UNIT, size_of
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline import frontier
from scrapeline.pipeline.intervals import AWS_INTERVALS

PAGES = 20
PAGE_TYPE = '[pages.plant]\nfollow = [{ css = "a", page = "plant" }]\nfields.name = { css = "h1" }'
NO_POLLING = replace(AWS_INTERVALS, pause_check_seconds=3600, flush_seconds=3600, reservation_seconds=3600)


def record_calls(rig):
    """Returns what counts the calls since it was last asked, by operation and by the kind of item."""
    made = []

    def note(params, model, **_):
        item = params.get("Item") or params.get("Key")
        keys = next(iter(params.get("RequestItems", {}).values()), None)
        if keys:
            half = " by half" * (not keys["ConsistentRead"])
            made.extend(f"{key['pk']['S'].partition('#')[0]} read{half}" for key in keys["Keys"])
        elif isinstance(item, dict):
            kind = item["pk"]["S"].partition("#")[0]
            assert size_of(item) <= WRITE_UNIT * (2 if kind == "cohort" else 1)
            made.append(f"{model.name} {kind}" + " indexed" * ("wait_pk" in item))
        else:
            made.append(model.name)

    def take():
        counted = Counter(made)
        made.clear()
        return counted

    for client in (rig.clients.dynamodb, rig.clients.sqs, rig.clients.s3):
        client.meta.events.register("before-parameter-build", note)
    return take


def test_a_page_costs_three_writes_and_its_batch_shares_the_rest(aws_rig, site, monkeypatch):
    """Each page is admitted, fetched and parsed. It has a record, 24 links that repeat, and a new one to park."""
    for number in range(PAGES):
        links = [PAGES + number, *range(PAGES), *range(4)]
        site.pages[f"/{number}"] = f"<h1>{number}</h1>" + "".join(f'<a href="/{to}"></a>' for to in links)
    starts = ", ".join(f'"{{site}}/{number}"' for number in range(PAGES))
    aws_rig.target(pages=PAGE_TYPE, start=starts, concurrency=PAGES)
    monkeypatch.setattr(frontier, "LARGEST_WINDOW", 0)
    aws_rig.start()
    monkeypatch.setattr(frontier, "LARGEST_WINDOW", PAGES)
    calls = record_calls(aws_rig)

    aws_rig.sweep()
    assert calls() == {
        "job read by half": PAGES,
        "cohort read": 2,
        "PutItem cohort": 1,
        "Query": 16,
        "GetItem host": 1,
        "UpdateItem tally": 1,
        "SendMessageBatch": 1,
        # Once a sweep, however much it admits.
        "GetItem targets": 5,
        "GetItem tally": 2,
        "GetItem pulse": 2,
        "PutItem pulse": 1,
        "PutItem targets": 1,
    }

    messages = aws_rig.take(Queue.FETCH)
    calls()
    aws_rig.fetch(messages, intervals=NO_POLLING)
    assert calls() == {
        "job read": PAGES,
        "cohort read": 3,
        "PutItem cohort": 2,
        "GetItem targets": 1,
        "UpdateItem tally": 2,
        "GetItem host": 2,
        "PutItem host": 2,
        "PutObject": 1,
        "SendMessageBatch": 1,
        # Once a run.
        "GetItem robots": 2,
        "PutItem robots": 2,
    }

    messages = aws_rig.take(Queue.PARSE)
    calls()
    aws_rig.parse(messages, intervals=NO_POLLING)
    assert calls() == {
        "PutItem job": 2 * PAGES,
        "PutItem record": PAGES,
        "job read": PAGES,
        "job read by half": 2 * PAGES,
        "cohort read": 2,
        "PutItem cohort": 1,
        "GetItem targets": 2,
        "GetObject": 1,
        "GetItem tally": 1,
        "UpdateItem tally": 2,
        "PutItem cohort indexed": 1,
    }
    assert Counter(aws_rig.states().values()) == {State.DONE: PAGES, State.PARKED: PAGES}
