"""Forms act once, and in the name of whoever sent them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from scrapeline.operations.actions import actions
from tests.support.console import Visitor


@pytest.fixture(autouse=True)
def plants(workspace):
    workspace.target()


def test_a_form_that_is_sent_many_times_acts_once(own):
    with Visitor(own) as visitor:
        form = visitor.open("/targets/plants/pause")
        with ThreadPoolExecutor(4) as pool:
            pages = list(pool.map(lambda _: visitor.submit(form, "Pause"), range(4)))
        assert {page.path for page in pages} == {"/targets/plants"}
        visitor.submit(visitor.open("/targets/plants"), "Resume")
        assert "had been sent already" in visitor.submit(form, "Pause").text
        assert [action.verb for action in actions(own.workspace, "plants")] == ["pause", "resume"]
        visitor.submit(visitor.open("/targets/plants/pause"), "Pause")
        assert len(actions(own.workspace, "plants")) == 3


def test_a_double_click_sends_one_request(own, open_tab):
    tab, sent = open_tab(own), []
    tab.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    tab.goto("/targets/plants/pause")
    tab.get_by_role("button", name="Pause").evaluate(
        "button => { button.click(); setTimeout(() => button.click()) }"
    )
    expect(tab.get_by_role("status")).to_contain_text("plants is paused")
    assert len(sent) == 1


def test_back_returns_to_a_form_that_was_refused_and_sends_nothing(own, open_tab):
    tab = open_tab(own)
    tab.goto("/targets/plants/run?trial=none")
    tab.get_by_role("button", name="Start").click()
    expect(tab.get_by_text("Give a whole number")).to_be_visible()
    tab.goto("/")
    with tab.expect_request("**/run?trial=none") as again:
        tab.go_back()
    assert again.value.method == "GET"


def test_the_name_is_asked_once_and_the_form_is_kept_meanwhile(own):
    with Visitor(own, name=None) as visitor:
        asked = visitor.submit(visitor.open("/targets/plants/pause"), "Pause", reason='Say "when" & <why>')
        asked = visitor.submit(asked, "Continue", _name=" \t")
        assert (asked.texts(".error"), actions(own.workspace, "plants")) == (
            ["Type a name, in letters that can be shown."],
            [],
        )
        page = visitor.submit(asked, "Continue", _name=" Zoë  Ng ")
        page = visitor.submit(page, "Resume")
        page = visitor.submit(visitor.submit(page, "Change your name"), "Save", _name="Zoë")
    assert (page.path, page.texts("header summary")) == ("/targets/plants", ["Zoë"])
    assert [action[1:] for action in actions(own.workspace, "plants")] == [
        ("Zoë Ng", "pause", 'Say "when" & <why>'),
        ("Zoë Ng", "resume", ""),
    ]


def test_a_huge_form_is_refused(own):
    with Visitor(own) as visitor:
        refused = visitor.submit(
            visitor.open("/targets/plants/pause"), "Pause", expect=413, reason="x" * 1_000_001
        )
    assert "send less at once" in refused.text
