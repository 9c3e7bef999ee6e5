"""What leaves a target: its events, its database tables and its messages."""

from playwright.sync_api import expect

from scrapeline.operations import runs
from scrapeline.operations.actions import actions
from tests.support.console import Visitor, check_page
from tests.support.nursery import PAGE_TYPES
from tests.support.site import Answer


def test_a_failed_delivery_is_shown_and_sent_again(demo, visitor):
    page = visitor.open("/targets/stockists")
    assert "to the webhook 127.0.0.1 The receiver answered HTTP 503" in page.texts("#deliveries")[0]
    page = visitor.submit(page, "Send again now")
    assert page.texts("#deliveries p") == ["No event waits to be delivered."]
    assert page.texts("#masthead .badge") == ["Healthy"]
    assert actions(demo.workspace, "stockists")[-1][1:3] == ("Ada", "deliveries --retry")


def test_a_table_that_was_not_loaded_is_told_once_and_loaded_by_a_button(
    own, workspace, nursery, open_tab, tmp_path, monkeypatch
):
    monkeypatch.setenv("SCRAPELINE_SECRET_WAREHOUSE", f"sqlite:///{tmp_path}/disk/warehouse.db")
    workspace.target(pages=PAGE_TYPES + '[[load]]\ndatabase = { secret = "warehouse" }\ntable = "plants"')
    runs.start(own.workspace, "plants", by="Ada").wait()
    tab = open_tab(own)
    tab.goto("/")
    expect(tab.locator(".health a")).to_have_text(["1 table not loaded"])
    tab.locator(".health a").click()
    expect(tab.locator("#advice li")).to_have_count(1)
    expect(tab.locator("#tables")).to_contain_text("unable to open database file")
    check_page(tab)

    (tmp_path / "disk").mkdir()
    tab.get_by_role("button", name="Load again").click()
    expect(tab.locator("#tables .badge")).to_have_text("Up to date")
    expect(tab.locator("#tables")).to_contain_text("3 rows")
    expect(tab.locator("#masthead .badge")).to_have_text("Healthy")


def test_a_test_message_tells_how_each_channel_fared(own, workspace, site, monkeypatch):
    site.pages |= {"/team": "", "/night": Answer(status=403)}
    for channel in ("team", "night"):
        monkeypatch.setenv(f"SCRAPELINE_SECRET_{channel.upper()}", f"json://{site.host}/{channel}")
    workspace.target(top='notify = [{ url = { secret = "team" } }, { url = { secret = "night" } }]')
    with Visitor(own) as visitor:
        (told,) = visitor.submit(visitor.open("/targets/plants"), "Send a test message").texts(
            "[role=status]"
        )
    assert "team: The test message was sent." in told
    assert "403" in told.partition("night:")[2]
