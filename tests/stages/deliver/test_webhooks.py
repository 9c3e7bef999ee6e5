"""Telling consumers."""

import json
import threading
import time

import pytest
from standardwebhooks import Webhook

from scrapeline.jobs.message import Queue
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.deliver import deliveries, lines, relay
from scrapeline.stages.publish.pending import publish_and_deliver
from tests.support.scraping import set_secret
from tests.support.shelves import ROWS, shelf, stock
from tests.support.site import Answer, Raw, eventually, in_turn

KEY = "whsec_b3BlbiBzZXNhbWUsIG9wZW4gc2VzYW1lIQ=="
HOOKED = ROWS + '[webhook]\nurl = "{site}/hook"\nsigning_key = { secret = "hook" }\n'


@pytest.fixture(autouse=True)
def receiver(site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", KEY)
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


def hooks(*paths, events='["published", "held", "paused"]'):
    entry = '[[webhook]]\nurl = "{site}PATH"\nsigning_key = { secret = "hook" }\nevents = ' + events + "\n"
    return ROWS + "".join(entry.replace("PATH", path) for path in paths)


@pytest.mark.parametrize(
    ("edited", "sent_to"),
    [
        (["/hook", "/down"], ["/down"]),
        (["/hook", "/new"], ["/new"]),
        (["/new", "/down", "/hook"], ["/down"]),
        (["/hook"], []),
        (["/new"], []),
    ],
)
def test_a_waiting_event_never_goes_to_another_receiver(workspace, site, edited, sent_to):
    workspace.target(pages=hooks("/down", "/hook"))
    stock(workspace, [0])
    site.pages |= {"/down": "ok", "/new": "ok"}
    site.log.clear()
    workspace.target(pages=hooks(*edited))
    assert (workspace("deliveries", "plants", "--retry", "--json").rows, site.paths) == ([], sent_to)


def test_a_receiver_that_hangs_holds_up_no_other_nor_its_later_events(local_rig, site, monkeypatch):
    rig, answer = local_rig, threading.Event()
    monkeypatch.setattr(lines, "_LOOK_EVERY", 0.02)
    site.pages |= {"/": shelf([0]), "/slow": lambda seen: answer.wait(10) and "ok"}
    rig.target(pages=hooks("/slow", "/hook"))
    rig.start()
    rig.finish()
    sending = threading.Thread(target=publish_and_deliver, args=(rig.worker(), "plants", Deadline()))
    sending.start()
    eventually(lambda: calls(site) and site.visits("/slow"))
    rig.worker().states.pause("plants", "For now.")
    relay(rig.worker(), rig.worker().target("plants"))
    eventually(lambda: len(calls(site)) == 2)
    assert site.visits("/slow") == 1
    answer.set()
    sending.join()
    assert (site.visits("/slow"), rig.state().deliver_at) == (2, None)


def test_a_url_that_is_a_secret_shows_nowhere_and_is_still_guarded(workspace, site, monkeypatch):
    def errors(url, more=""):
        monkeypatch.setenv("SCRAPELINE_SECRET_URL", url)
        workspace.target(pages=HOOKED.replace('"{site}/hook"', '{ secret = "url" }') + more)
        said = workspace("deliveries", "plants", "--retry", "--json").out + workspace("check").said
        assert "s3cr3t" not in said and "127.0.0.1" not in said
        return said

    site.pages["/s3cr3t"] = Raw(b"POST /s3cr3t HTTP/1.1\r\n\r\n")
    assert "'url' is not set" in errors("")
    workspace("pause", "plants")
    assert "must hold one http or https URL" in errors("s3cr3t")
    assert "private" in errors(f"{site.url}/s3cr3t", "allow_private = false")
    assert "No whole answer" in errors(f"{site.url}/s3cr3t")
    errors(f"{site.url}/hook")
    assert len(calls(site)) == 1


def test_a_run_with_records_in_quarantine_is_an_event_for_those_who_ask(workspace, site):
    site.pages |= {"/": shelf(range(40), cost=lambda code: "5.20" if code else "5 or 6"), "/ask": "ok"}
    workspace.target(pages=hooks("/hook") + hooks("/ask", events='"attention"').removeprefix(ROWS))
    workspace.run(expect=3)
    (asked,) = (json.loads(seen.body) for seen in site.log if seen.path == "/ask")
    assert (asked["type"], asked["data"]["quarantined"], asked["data"]["dead_letters"]) == (
        "run.attention",
        1,
        0,
    )
    assert [json.loads(seen.body)["type"] for seen in calls(site)] == ["dataset.published"]


def test_a_delivery_that_the_first_release_stored_is_sent(rig, site, monkeypatch):
    set_secret(rig, monkeypatch, "hook", KEY)
    rig.target(pages=hooks("/hook", "/other"))
    stored = '1:{"channel":"webhook","id":"evt_1","type":"target.paused","body":"{}","since":1.0,"due":null}'
    rig.backend.documents.write("deliveries#plants", "0000000001 webhook", stored, replaces=None)
    deliveries.revive(rig.worker(), "plants")
    publish_and_deliver(rig.worker(), "plants", Deadline())
    assert [(seen.path, seen.headers["webhook-id"]) for seen in site.log] == [("/hook", "evt_1")]
