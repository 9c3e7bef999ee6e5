"""The alarms and the dashboard as the templates have them, and what they cost."""

import json
import re

import pytest

from scrapeline.infra.idle_cost import ENVIRONMENT, idle_costs
from scrapeline.targets.prices import Prices
from tests.infra.cloudwatch import read_by, states
from tests.infra.projects import CHECKOUT
from tests.infra.synthesis import named

DOCS = CHECKOUT / "docs"


def alarms_for_people(assembly):
    """Those that size the render service have no name."""
    every = named(assembly, "AWS::CloudWatch::Alarm").values()
    return {alarm["AlarmName"].split("-", 2)[2]: alarm for alarm in every if "AlarmName" in alarm}


def test_every_alarm_reaches_the_topic_says_who_and_what_to_type_and_has_a_runbook_entry(prod):
    (topic,) = prod.of_type("AWS::SNS::Topic")
    entries = set()
    for alarm in alarms_for_people(prod).values():
        assert alarm["AlarmActions"] == [topic.arn]
        said = re.fullmatch(
            r".+\nOwner: .+\nType: scrapeline .+ --env prod\nRunbook: docs/how-to/runbook.md#(.+)",
            alarm["AlarmDescription"],
        )
        entries.add(said[1])
    assert entries == set(re.findall(r"^### (.+)", (DOCS / "how-to/runbook.md").read_text(), re.MULTILINE))
    assert "Owner: catalogue-team." in alarms_for_people(prod)["stale-nightly"]["AlarmDescription"]


def test_data_can_be_stale_only_where_a_schedule_fires(dev, prod):
    def stale(assembly):
        return {name for name in alarms_for_people(assembly) if name.startswith("stale-")}

    assert (stale(dev), stale(prod)) == (set(), {"stale-nightly", "stale-busy", "stale-listed"})


@pytest.mark.parametrize(
    ("name", "quiet", "troubled"),
    [
        ("runaway", {"fetcher": 9000, "parser": 9000, "steps": 18_000}, {"fetcher": 900}),
        ("lambda-errors", {"fetcher": 0, "unfinished": 0}, {"unfinished": 1}),
        ("lambda-throttles", {"parser": 0}, {"parser": 4}),
        ("ageing-fetch-queue", {"value": 600}, {"value": 4000}),
        ("ageing-parse-queue", {"value": 60}, {"value": 1000}),
        ("no-progress-plain", {"value": 300}, {"value": 2000}),
        ("retry-storm-plain", {"value": 0.1}, {"value": 0.5}),
    ],
)
def test_an_alarm_fires_on_trouble_that_lasts_and_not_on_a_blip(prod, name, quiet, troubled):
    alarm = alarms_for_people(prod)[name]
    calm, trouble = (
        {read_by(alarm)[id][0]: [value] for id, value in each.items()} for each in (quiet, troubled)
    )
    assert not any(states(alarm, [calm] * 6 + [trouble] + [calm, {}] * 3))
    assert states(alarm, [calm] + [trouble] * 3)[-1]


def test_the_dashboard_begins_with_all_targets_and_its_menu_has_each(prod):
    (dashboard,) = named(prod, "AWS::CloudWatch::Dashboard").values()
    body = json.loads(dashboard["DashboardBody"])
    (menu,) = body["variables"]
    assert {choice["value"] for choice in menu["values"]} == idle_costs(prod, Prices()).keys() - {ENVIRONMENT}
    is_of_one = [menu["pattern"] in json.dumps(widget) for widget in body["widgets"]]
    assert is_of_one == sorted(is_of_one) and len(set(is_of_one)) == 2


def test_the_saved_queries_read_log_groups_that_exist(prod):
    queries = named(prod, "AWS::Logs::QueryDefinition").values()
    assert {group for query in queries for group in query["LogGroupNames"]} == named(
        prod, "AWS::Logs::LogGroup"
    ).keys()


def test_idle_costs_stay_within_their_budgets_and_are_the_ones_in_the_manual(prod):
    totals = {owner: sum(items.values()) for owner, items in idle_costs(prod, Prices()).items()}
    environment = totals.pop(ENVIRONMENT)
    assert environment < 10
    assert max(totals.values()) == totals["nightly"] < 1.25
    manual = (DOCS / "reference/costs.md").read_text()
    assert all(f"| ${total:.2f} |" in manual for total in (environment, totals["nightly"], totals["plain"]))
