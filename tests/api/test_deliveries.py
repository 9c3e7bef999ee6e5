"""Deliveries that have not arrived, listed and retried over HTTP."""

import base64
import threading

import pytest

from tests.support.site import Answer, eventually, in_turn

pytestmark = pytest.mark.slow

AT = "/targets/plants"


@pytest.fixture(autouse=True)
def webhook(api, workspace, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", f"whsec_{base64.b64encode(bytes(24)).decode()}")
    workspace.target(top='webhook = { url = "{site}/hook", signing_key = { secret = "hook" } }')


def test_a_delivery_that_failed_is_listed_and_retried(api, site):
    site.pages["/hook"] = Answer(status=400)
    api.run()
    # Events are sent after the run has ended.
    eventually(lambda: ["400" in each["error"] for each in api.all(f"{AT}/deliveries")] == [True])
    assert api.post(f"{AT}/deliveries/retry") == {"undelivered": 1}
    site.pages["/hook"] = "Thanks"
    assert api.post(f"{AT}/deliveries/retry") == {"undelivered": 0}


def test_a_retry_that_is_asked_for_during_a_failing_attempt_is_made_after_it(api, site):
    site.pages["/hook"] = in_turn(Answer(status=400, after=1), "Thanks")
    api.run()
    eventually(lambda: site.visits("/hook"))
    assert api.post(f"{AT}/deliveries/retry") == {"undelivered": 0}


def test_a_retry_does_not_wait_out_an_attempt_that_hangs_or_send_beside_it(api, site, monkeypatch):
    monkeypatch.setattr("scrapeline.stages.deliver.deliveries._USUAL_ATTEMPT", 0.2)
    may_answer = threading.Event()
    site.pages["/hook"] = lambda seen: may_answer.wait(60) and "Thanks"
    api.run()
    eventually(lambda: site.visits("/hook"))
    assert (api.post(f"{AT}/deliveries/retry"), site.visits("/hook")) == ({"undelivered": 1}, 1)
    may_answer.set()
