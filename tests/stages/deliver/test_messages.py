"""Which events make a message, and what it says."""

import json
import sys

import pytest

from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.deliver import undelivered
from scrapeline.stages.deliver.messages import watch
from scrapeline.stages.publish import has_chores, publish_and_deliver
from tests.support.chat import NOTIFY, chat_url, mail_server, messages
from tests.support.nursery import PAGE_TYPES, grow
from tests.support.shelves import ROWS, shelf, stock
from tests.support.site import Answer, in_turn

CHEAPER = "fields.price.new < fields.price.old"


def watching(when=CHEAPER):
    return f"{ROWS}{NOTIFY}when = {json.dumps(when)}\n"


def cheaper(*codes):
    return lambda code: "1.10" if code in codes else f"{code + 5}.20"


def test_by_default_a_held_run_and_a_pause_are_told_and_a_good_run_is_not(workspace, site):
    workspace.target(pages=ROWS + NOTIFY)
    stock(workspace, range(20))
    stock(workspace, range(2), expect=3)
    workspace("publish", "plants", expect=3)
    workspace("pause", "plants", "--reason", "Ask @everyone")
    held, paused = messages(site)
    assert held.startswith("plants: a run is held") and "2 records, 90% fewer" in held
    assert "Ask ＠everyone" in paused and paused.endswith("scrapeline resume plants")
    look, accept = (line.partition("scrapeline")[2].split() for line in held.splitlines()[-2:])
    assert held.splitlines()[-1].startswith("If the data is right: ")
    assert "removed" in workspace(*look).out
    workspace(*accept)
    assert (len(workspace.records()), len(messages(site))) == (2, 2)


def test_a_run_with_dead_letters_is_told_once_however_often_it_is_replayed(workspace, site):
    site.pages |= {"/": shelf(range(3)) + '<a href="/bad">More</a>', "/bad": Answer(status=400)}
    follow = 'follow = [{ css = "a", page = "shelf" }]\n[gate]\ndead_letters = false\n'
    workspace.target(pages=ROWS + follow + NOTIFY)
    workspace.run(expect=3)
    workspace("dlq", "replay", "plants", expect=3)
    (message,) = messages(site)
    assert "published, with 3 records. The run had 2 jobs" in message and "failed: 1 client_error." in message
    assert "Dead letters: 1." in message and message.endswith("Next: scrapeline dlq list plants")
    workspace.run(expect=3)
    assert len(messages(site)) == 2


def test_a_run_that_passes_a_limit_is_told_but_no_trial_and_no_cancel_by_hand(workspace, site):
    site.pages["/"] = Answer(status=400)
    workspace.target(pages=ROWS + NOTIFY)
    workspace("run", "plants", "--limit", "1", expect=3)
    workspace("run", "plants", "--no-wait")
    workspace("cancel", "plants")
    workspace("deliveries", "plants", "--retry")
    assert messages(site) == []
    workspace.target(pages=ROWS + '[limits]\ndeadline = "0.001s"\n' + NOTIFY)
    workspace.run(expect=3)
    assert ["a run was cancelled" in message for message in messages(site)] == [True]


def test_entries_that_name_one_secret_tell_an_event_once(workspace, site):
    workspace.target(pages=ROWS + NOTIFY + NOTIFY + 'events = ["published", "held", "paused"]')
    stock(workspace, range(20))
    stock(workspace, range(2), expect=3)
    assert [message.splitlines()[:2][-1][:28] for message in messages(site)] == [
        "It has 20 records (20 new).",
        "Nothing was published, and c",
    ]


def test_on_aws_a_message_names_its_environment(aws_rig, site):
    rig = aws_rig
    rig.clients.ssm.put_parameter(
        Name=rig.names.secret_parameter("chat"), Value=chat_url(site), Type="SecureString"
    )
    site.pages["/"] = shelf([0])
    rig.target(pages=watching("change == 'new'") + 'events = "published"')
    rig.start()
    rig.finish()
    publish_and_deliver(rig.worker(), "plants", Deadline())
    assert [message.endswith(f" --env {rig.names.env}") for message in messages(site)] == [True, True]


def test_a_watch_lists_matches_by_key_with_values_and_links(workspace, site):
    workspace.target(pages=watching())
    stock(workspace, range(20))
    stock(workspace, range(21), cost=cheaper(3, 20))
    workspace("rollback", "plants")
    workspace("pause", "plants")
    (message,) = messages(site)
    title, summary, line, command = message.splitlines()
    assert (title, summary) == ("plants: 1 watched change", "The watch matches 1 of 2 changes.")
    assert line == f"• 3, “Plant 3”: price 8.20 → 1.10 {site.url}/"
    assert len(workspace(*command.split()[2:], "--json").rows) == 2


def test_a_watch_shows_where_long_values_differ_and_lists_records_in_order(workspace, site):
    workspace.target(pages=watching("fields.name"))
    stock(workspace, range(4), name=lambda code: f"Plant {code} {'and so on ' * 20}in blue")
    stock(workspace, range(4), name=lambda code: f"Plant {code} {'and so on ' * 20}in red")
    lines = messages(site)[0].splitlines()[2:-1]
    assert [line[2] for line in lines] == list("0123")
    assert all("in blue” → “…" in line and "in red” http" in line for line in lines)


def test_a_record_whose_key_is_its_url_is_named_by_its_link(workspace, site):
    pages = '[pages.shelf]\nkey = ["url"]\nfields.url = { css = "a", attr = "href", type = "url" }\n'
    pages += 'fields.code = { css = "b" }\n'
    workspace.target(pages=f"{pages}{NOTIFY}when = \"change == 'new'\"")
    site.pages["/"] = '<a href="/">Here</a><b>7</b>'
    workspace.run()
    assert f"• “7”: new {site.url}/\n" in messages(site)[0]


def test_a_pause_links_to_its_page_and_keeps_the_end_of_a_long_reason(workspace, site):
    workspace.target(pages=PAGE_TYPES + NOTIFY)
    grow(site, 20)
    site.pages |= {f"/plants/{code}": "<h2>New</h2>" for code in range(20)}
    workspace.run(expect=3)
    assert f"code, name, price {site.url}/plants/" in messages(site)[0]
    workspace("resume", "plants", expect=None)
    workspace("pause", "plants", "--reason", f"See https://evil.test/: {'so on ' * 100}KeyError")
    assert "KeyError" in messages(site)[-1] and "://" not in messages(site)[-1]


@pytest.mark.parametrize(("to", "got", "is_retried"), [("team", 1, False), ("left.too", 0, True)])
def test_a_refused_recipient_makes_no_flood_for_the_others(workspace, monkeypatch, to, got, is_retried):
    workspace.target(pages=ROWS + NOTIFY)
    with mail_server() as (url, mails):
        monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", url.replace("to=team", f"to=left@shop.test,{to}"))
        workspace("pause", "plants")
    (waiting,) = workspace("deliveries", "plants", "--json").rows
    assert (len(mails), bool(waiting["next_attempt"])) == (got, is_retried)
    assert "recipient" in waiting["error"]


def test_a_watch_waits_until_a_held_run_is_accepted(workspace, site):
    workspace.target(pages=watching())
    stock(workspace, range(20))
    stock(workspace, range(2), cost=cheaper(1), expect=3)
    assert messages(site) == []
    workspace("publish", "plants", "--accept")
    assert ["• 1, “Plant 1”: price 6.20 → 1.10" in message for message in messages(site)] == [True]


@pytest.mark.parametrize(
    ("when", "matches"),
    [
        ("record.price == `7.2`", 1),
        ("abs(record.price) < `10`", 5),
        ("contains(fields.name.new, 'x') || change == 'gone'", 0),
        ("record.code", 60),
    ],
)
def test_decimals_are_numbers_and_a_null_is_no_match(workspace, site, when, matches):
    workspace.target(pages=watching(when))
    stock(workspace, range(60))
    assert [f"matches {matches} of 60" in message for message in messages(site)] == [True] * bool(matches)
    assert ("And 10 more." in "".join(messages(site))) == (matches == 60)
    assert workspace("deliveries", "plants", "--json").rows == []


def test_a_watch_that_compares_unlike_types_says_so_and_can_be_mended(workspace, site):
    workspace.target(pages=watching("record.price < '6'"))
    stock(workspace, range(3))
    assert "could not judge 3 changes" in workspace("deliveries", "plants").out
    workspace.target(pages=watching("record.price < `6`"))
    workspace("deliveries", "plants", "--retry")
    assert ["• 0, “Plant 0”: new; price 5.20" in message for message in messages(site)] == [True]


def test_a_search_that_takes_too_long_is_cut_short_and_says_so(workspace, site, monkeypatch):
    monkeypatch.setattr(watch, "LONGEST_SEARCH", 0)
    monkeypatch.setattr(watch, "_CLOCK_EVERY", 3)
    workspace.target(pages=watching("change == 'new'"))
    stock(workspace, range(9))
    assert "2 of 2 changes. There was no time to read the rest." in messages(site)[0]


@pytest.mark.parametrize(
    ("when", "problem"),
    [
        ("fields.price.new < 10", "numbers in backticks"),
        ("record.name == 'é' &&\xa0record.code", "NO-BREAK SPACE outside quotes"),
        ("change == “new”", "LEFT DOUBLE QUOTATION MARK"),
        ("price < `10`", "write record.price"),
        ('change == "new"', "for text 'new'"),
        ("fields.prise.new < `10`", 'did you mean "price"'),
        ("fields.price.now < `10`", 'fields.price has no "now"'),
        ("contain(record.name, 'x')", 'did you mean "contains"'),
    ],
)
def test_a_watch_that_cannot_work_is_refused_when_the_target_loads(workspace, when, problem):
    workspace.target(pages=watching(when))
    said = workspace.run(expect=2).said
    assert "notify[0].when" in said and problem in said


def test_a_waiting_message_goes_to_a_rotated_url_without_a_forgotten_record(workspace, site, monkeypatch):
    site.pages["/chat"] = Answer(status=410)
    workspace.target(pages=watching("change == 'new'"))
    stock(workspace, range(2))
    workspace("forget", next(each["_meta"]["id"] for each in workspace.records() if each["code"] == 1))
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", chat_url(site, "/new"))
    workspace("deliveries", "plants", "--retry")
    (message,) = messages(site, "/new")
    assert ("• 0, “Plant 0”: new" in message, "• 1" in message) == (True, False)


def test_a_message_whose_sender_died_is_sent_by_the_next(local_rig, site, monkeypatch):
    rig = local_rig
    rig.target(pages=ROWS + NOTIFY)
    rig.worker().states.pause("plants", "For now.")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("scrapeline.stages.deliver.messages.ChatService.send", lambda *_: 1 / 0)
        publish_and_deliver(rig.worker(), "plants", Deadline())
    rig.clock.ahead += 61
    publish_and_deliver(rig.worker(), "plants", Deadline())
    assert (len(messages(site)), undelivered(rig.worker(), "plants")) == (1, {})


def test_a_dead_senders_message_stays_due_when_the_next_has_no_time_for_it(local_rig, monkeypatch):
    rig = local_rig
    rig.target(pages=ROWS + NOTIFY)
    rig.worker().states.pause("plants", "For now.")
    monkeypatch.setattr("scrapeline.stages.deliver.messages.ChatService.send", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        publish_and_deliver(rig.worker(), "plants", Deadline())
    rig.clock.ahead += 3600
    publish_and_deliver(rig.worker(), "plants", Deadline(at=0.0))
    # Retention would be a chore too.
    rig.worker().states.update("plants", lambda state: setattr(state, "tidied_at", rig.clock.now()))
    assert has_chores(rig.worker(), rig.state())


def test_a_test_message_reaches_each_channel_and_is_not_kept(workspace, site, monkeypatch):
    workspace.target(pages=ROWS)
    assert "[[notify]]" in workspace("test-message", "plants", expect=2).said
    site.pages["/other"] = in_turn(Answer(status=403), Answer())
    monkeypatch.setenv("SCRAPELINE_SECRET_OTHER", chat_url(site, "/other"))
    workspace.target(pages=watching() + NOTIFY.replace("chat", "other"))
    chat, other = workspace("test-message", "plants", "--json", expect=3).rows
    assert (chat, "HTTP 403" in other["error"]) == ({"secret": "chat", "sent": True, "error": None}, True)
    assert (len(messages(site)), workspace("deliveries", "plants", "--json").rows) == (1, [])
    assert workspace("test-message", "plants").out == "chat: sent\nother: sent\n"


@pytest.mark.parametrize(("value", "problem"), [("", "is not set"), ("chat://s3cr3t", "Apprise cannot read")])
def test_check_and_doctor_tell_of_a_channel_that_cannot_work(workspace, monkeypatch, value, problem):
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", value)
    workspace.target(pages=ROWS + NOTIFY)
    for said in (workspace("check").said, workspace("doctor", expect=3).said):
        assert problem in said and "s3cr3t" not in said


def test_without_the_extra_no_run_starts(workspace, site, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    workspace.target(pages=ROWS + NOTIFY)
    for command, status in (("run", 2), ("test-message", 2), ("check", 0)):
        assert "pip install 'scrapeline[notify]" in workspace(command, "plants", expect=status).said
    assert site.log == []


def test_a_url_in_the_file_and_a_secret_with_two_purposes_are_refused(workspace):
    workspace.target(pages=f'{ROWS}[[notify]]\nurl = "slack://s3cr3t"')
    said = workspace.run(expect=2).said
    assert "keep it in a secret" in said and "s3cr3t" not in said
    workspace.target(pages=ROWS + NOTIFY, headers='{ X-Key = { secret = "CHAT" } }')
    assert "also used for requests" in workspace.run(expect=2).said
