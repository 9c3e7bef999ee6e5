"""Telling consumers."""

import json
import math
import time

import pytest
from standardwebhooks import Webhook

from scrapeline.jobs.message import Queue
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.deliver import deliveries, lines
from scrapeline.stages.publish.pending import publish_and_deliver
from tests.support.shelves import ROWS, shelf, stock
from tests.support.site import Answer, in_turn

KEY = "whsec_b3BlbiBzZXNhbWUsIG9wZW4gc2VzYW1lIQ=="
HOOKED = ROWS + '[webhook]\nurl = "{site}/hook"\nsigning_key = { secret = "hook" }\n'


@pytest.fixture(autouse=True)
def receiver(site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", KEY)
    monkeypatch.setattr(lines, "_WAITED_OUT", -math.inf)
    site.pages["/hook"] = Answer("Thank you. " * 1000)


def calls(site):
    return [seen for seen in site.log if seen.path == "/hook"]


def test_the_schemes_own_library_verifies_each_kind_of_event(workspace, site):
    workspace.target(pages=HOOKED)
    stock(workspace, range(20))
    stock(workspace, range(2), expect=3)
    workspace("pause", "plants")
    events = [Webhook(KEY).verify(seen.body, dict(seen.headers)) for seen in calls(site)]
    assert [event["type"] for event in events] == ["dataset.published", "dataset.held", "target.paused"]
    assert (events[0]["data"]["records"], events[0]["data"]["changes"]) == (20, {"new": 20})
    assert workspace("deliveries", "plants", "--json").rows == []


def test_a_failed_delivery_is_listed_and_repeated_under_the_same_id(workspace, site):
    site.pages["/hook"] = in_turn(Answer(status=503), Answer())
    workspace.target(pages=HOOKED)
    assert "deliveries plants" in stock(workspace, [0]).said
    (waiting,) = workspace("deliveries", "plants", "--json").rows
    assert "503" in waiting["error"]
    assert workspace("deliveries", "plants", "--retry", "--json").rows == []
    assert [seen.headers["webhook-id"] for seen in calls(site)] == [waiting["id"]] * 2


def test_waits_grow_and_a_delivery_is_given_up_after_three_days(local_rig, site):
    rig, waits = local_rig, []
    site.pages.update({"/": shelf([0]), "/hook": Answer(status=500)})
    rig.target(pages=HOOKED)
    rig.start()
    rig.finish()
    publish_and_deliver(rig.worker(), "plants", Deadline())
    while due := rig.state().deliver_at:
        waits.append(due - rig.clock.now())
        rig.clock.ahead = due - time.time() + (86400 if len(waits) > 8 else 0)
        publish_and_deliver(rig.worker(), "plants", Deadline())
    assert waits[0] < 1 < waits[2] < waits[4] < 1800 <= max(waits) <= 3600
    assert [waiting.due for waiting in deliveries.undelivered(rig.worker(), "plants").values()] == [None]


def test_a_private_receiver_is_refused_unless_allowed(workspace, site):
    workspace.target(pages=HOOKED + "allow_private = false")
    stock(workspace, [0])
    assert (calls(site), "private" in workspace("deliveries", "plants").out) == ([], True)


def test_on_aws_an_event_reaches_a_rule_on_the_default_bus(aws_rig, site):
    rig, queue = aws_rig, aws_rig.url(Queue.DEAD, "seeds")
    pattern = {"source": [f"scrapeline.{rig.names.env}"], "detail-type": ["dataset.published"]}
    arn = rig.clients.sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"][
        "QueueArn"
    ]
    rig.clients.events.put_rule(Name=rig.names.env, EventPattern=json.dumps(pattern))
    rig.clients.events.put_targets(Rule=rig.names.env, Targets=[{"Id": "queue", "Arn": arn}])
    site.pages["/"] = shelf([0])
    rig.target(pages=ROWS)
    rig.start()
    rig.finish()
    publish_and_deliver(rig.worker(), "plants", Deadline())
    (message,) = rig.take_raw(queue)
    assert json.loads(message["Body"])["detail"]["data"]["location"].startswith("s3://")


@pytest.mark.parametrize("status", [400, 500])
def test_an_event_that_is_refused_blocks_no_later_one(workspace, site, status):
    site.pages["/hook"] = lambda seen: Answer(status=status if b"dataset.published" in seen.body else 200)
    workspace.target(pages=HOOKED)
    stock(workspace, range(20))
    stock(workspace, range(2), expect=3)
    assert "dataset.held" in [json.loads(seen.body)["type"] for seen in calls(site)]
    waiting = workspace("deliveries", "plants", "--retry", "--json", expect=None).rows
    assert [each["type"] for each in waiting] == ["dataset.published"]


def test_what_waits_follows_an_edited_url_and_goes_with_a_removed_one(workspace, site):
    site.pages["/typo"] = Answer(status=404)
    workspace.target(pages=HOOKED.replace("/hook", "/typo"))
    stock(workspace, [0])
    workspace.target(pages=ROWS)
    assert workspace("deliveries", "plants", "--retry", "--json").rows == []
    workspace.target(pages=HOOKED)
    assert workspace("deliveries", "plants", "--retry", "--json").rows == []
    assert len(calls(site)) == 1
