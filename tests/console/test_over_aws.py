"""The console with `--env`, over moto."""

from playwright.sync_api import expect

from scrapeline.operations.workspace import open_workspace
from tests.support.console import Visitor, console_of
from tests.support.nursery import index, plant
from tests.support.site import Answer

POLL = {"Scrapeline-Poll": "first"}


def test_a_deployment_is_watched_cheaply_and_acted_on(account, aws_rig, site, open_tab):
    aws_rig.target()
    site.pages = {"/": index(range(7)), "/plants/6": Answer(status=400)}
    for name in ("note", "remark"):
        site.pages |= {f"/plants/{n}": f'{plant(n)}<p class="{name}">Sow in week {n}</p>' for n in range(6)}
        aws_rig.start()
        aws_rig.finish()
    env = aws_rig.announce()

    with open_workspace(aws_rig.folder, env) as workspace, console_of(workspace) as console:
        tab = open_tab(console)
        tab.goto("/")
        expect(tab.get_by_role("banner")).to_contain_text(f"{env} on AWS")
        expect(tab.locator("#poll")).to_have_attribute("data-every", "60")
        tab.get_by_role("link", name="See why it is held").click()
        tab.get_by_role("link", name="See the proposed repair").click()
        expect(tab.locator("#diff ins")).to_contain_text(".remark")
        expect(tab.locator("#diff")).to_contain_text(f"scrapeline repair plants --write --env {env}")
        expect(tab.get_by_role("button", name="Apply")).to_have_count(0)

        with Visitor(console) as visitor:
            page = visitor.open("/targets/plants/held")
            done = visitor.submit(visitor.submit(page, "Accept and publish", reason="A sale"), "Publish it")
            assert "Ada accepted a held run" in done.text
            page = visitor.open("/targets/plants/dead-letters")
            assert "HTTP 400" in visitor.open(page.tree.cssselect("tbody a")[0].get("href")).text
            assert "No dead letters" in visitor.submit(visitor.submit(page, "Discard it"), "Discard").text

            visitor.open("/")
            account.wait(60)
            account.calls.clear()
            for _ in range(3):  # As three tabs would.
                visitor.open("/", headers=POLL)
            reads = [call for call in account.calls if call != "GetParameter"]
            account.calls.clear()
            workspace.pipeline.states.all()
            assert reads == [call for call in account.calls if call != "GetParameter"] != []
            assert visitor.submit(visitor.open("/targets/plants"), "Run now").texts("#latest h2") == [
                "Open run"
            ]
