"""What a run counts and costs, on both back ends."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from scrapeline.backends.aws.table import Table
from scrapeline.backends.aws.tallies import Tallies
from scrapeline.functions.metrics import EnvironmentMetric, TargetMetric
from scrapeline.jobs.counts import OUTCOMES, Count, Usage
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.monitoring.costs import priced, with_modelled_usage
from scrapeline.monitoring.signals import RunSignals, Vitals, duration_of, signals_of, tally_of, vitals_of
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.intervals import LOCAL_INTERVALS
from scrapeline.runs.states import RunState
from scrapeline.targets.prices import Prices
from tests.support.nursery import grow, plant, restyled
from tests.support.site import Answer, in_turn


def signals(rig, run=None):
    pipeline, run = rig.worker(), run or rig.state().run
    return signals_of(pipeline, pipeline.target("plants"), run, tally_of(pipeline, run))


def vitals(rig):
    pipeline, state = rig.worker(), rig.state()
    return vitals_of(pipeline, pipeline.target("plants"), state, tally_of(pipeline, state.run))


def test_a_run_with_one_of_each_fault_gives_the_signals_that_the_site_saw(rig, site):
    grow(site, 8)
    site.pages["/plants/0"] = plant(0, note="Hardy")
    site.pages["/plants/1"] = in_turn(Answer(status=500), plant(1))
    site.pages["/plants/2"] = Answer(status=500)
    site.pages["/plants/3"] = restyled(3)
    site.pages["/plants/4"] = plant(4, cost="ask")
    site.pages["/plants/5"] = plant(6)
    del site.pages["/plants/7"]
    rig.target(retry="attempts = 2")
    rig.start()
    rig.finish()

    found, version = signals(rig), rig.worker().target("plants").parser_version("plant")
    assert found.fetches == len(site.paths) == 11
    assert (
        found.outcomes
        == found.outcomes_by_proxy_group["direct"]
        == {"ok": 7, "server_error": 3, "not_found": 1}
    )
    assert (found.error_rate, found.attempts_per_success) == (3 / 11, 11 / 7)
    assert (found.retries, found.retry_success_rate) == (2, 0.5)
    assert found.final_failures == {"server_error": 1, "parser_mismatch": 1}
    assert (found.records, found.invalid_records, found.mismatches, found.duplicate_rate) == (4, 1, 1, 1 / 4)
    assert found.failures_by_parser_version == {f"plant@{version}": 2}
    assert (found.completeness["plant.note"], found.completeness["plant.price"]) == (1 / 3, 1)
    blobs = rig.backend.blobs
    pages = [key for key in blobs.list("captures/plants/") if "/robots/" not in key]
    assert found.bytes_stored == sum(len(blobs.read(key)) for key in pages)
    assert found.cost_per_record == found.cost / 4 > 0


def test_time_in_the_queue_and_latency_are_told_apart_and_outlive_the_tally(rig, site):
    grow(site, 0)
    rig.target()
    first = rig.start()
    rig.clock.ahead += 4000
    rig.fetch()
    rig.clock.ahead += 1000
    rig.finish()
    rig.start()
    rig.backend.jobs.expire(first.id)

    found = signals(rig, rig.worker().runs.history("plants")[0])
    assert (found.queue_seconds, found.latency_seconds) == pytest.approx((4000, 1000), abs=300)


def test_a_run_is_cancelled_at_its_budget_and_requests_nothing_more(rig, site, look):
    grow(site, 5)
    rig.target(top="limits.cost = 0.000001")
    rig.start()
    rig.fetch()
    rig.parse()
    rig.sweep()
    rig.finish()
    run = rig.state().run
    assert (run.state, run.reason, site.paths) == (RunState.CANCELLED, "it passed limits.cost", ["/"])
    assert signals(rig).jobs_per_second == 1 / duration_of(run, rig.clock.now())
    assert "Raise it first" in look()[1]["needs attention"].explanation


def test_a_budget_with_unreadable_prices_opens_no_run(workspace):
    workspace.target(top="limits.cost = 1")
    workspace.write("prices.toml", "logs_gb = -1")
    assert "prices.toml: logs_gb" in workspace("run", "plants", expect=2).err
    assert workspace("runs", "plants", "--json").rows == []


def test_the_budget_goes_by_the_projects_own_prices(rig, site):
    grow(site, 2)
    rig.target(top='limits.cost = "$0.50"')
    for prices, ending in (("", RunState.FINISHED), ("s3_million_puts = 1e7", RunState.CANCELLED)):
        (rig.folder / "prices.toml").write_text(prices)
        rig.start()
        rig.finish()
        assert rig.state().run.state is ending


def test_a_run_has_no_progress_only_while_work_is_due_and_none_is_done(rig, site):
    grow(site, 1)
    site.pages["/plants/0"] = Answer(status=429, headers={"Retry-After": "3000"})
    rig.target()
    rig.start()
    rig.sweep()
    rig.clock.ahead += 2000
    assert vitals(rig).without_progress >= 2000

    rig.fetch()
    assert vitals(rig).without_progress == 0
    rig.parse()
    rig.fetch()
    for _ in range(2):
        rig.clock.ahead += 1000
        rig.sweep()
    assert rig.states()["/plants/0"] is State.PARKED
    assert vitals(rig).without_progress < LOCAL_INTERVALS.stall_seconds


def test_capacity_units_follow_the_size_of_an_item_and_its_place_in_the_index(aws_rig):
    table, meter = Table(aws_rig.clients, aws_rig.resources.table), aws_rig.clients.meter

    def put(name, **fields):
        table.put((name, "a"), fields, "attribute_not_exists(pk) OR tok = :own", {":own": "new"})
        return meter.take()

    meter.take()
    assert put("large", jobs="é" * 2500) == {Usage.WRITE_UNITS: 5}
    assert put("large", body="refused") == {Usage.WRITE_UNITS: 1}
    assert put("listed", wait_pk="parked", wait_sk="1") == {Usage.WRITE_UNITS: 3}
    table.get_many([("large", "a"), ("listed", "a"), ("absent", "a")])
    assert meter.take() == {Usage.READ_UNITS: 2 + 1 + 1}
    for expected in ({}, {Usage.READ_UNITS: 1}):
        table.get_many([("absent", "a")], consistent=False)
        assert meter.take() == expected


def test_a_run_is_charged_the_calls_it_made_and_the_model_comes_close(aws_rig, site):
    grow(site, 29)
    aws_rig.target()
    calls = Counter()
    aws_rig.clients.s3.meta.events.register("after-call", lambda model, **_: calls.update([model.name]))
    aws_rig.clients.meter.take()
    run = aws_rig.start()
    for _ in range(2):
        for batch in chunks(aws_rig.take(Queue.FETCH), 10):
            aws_rig.fetch(batch)
            aws_rig.parse()
    aws_rig.store.charge(run.id)

    counts = aws_rig.backend.jobs.tally(run.id).counts
    assert (counts[Usage.S3_PUTS], counts[Usage.S3_GETS]) == (calls["PutObject"], calls["GetObject"])
    assert signals(aws_rig).cost_is_counted
    model = with_modelled_usage(
        aws_rig.worker().target("plants"), {name: counts.get(name, 0) for name in Count}
    )
    assert priced(model, Prices())["dynamodb"] == pytest.approx(priced(counts, Prices())["dynamodb"], rel=0.3)


def test_a_tally_with_every_counter_is_still_one_write_unit(aws_rig):
    everything = dict.fromkeys([*State, *OUTCOMES, *Count, *Usage], 12_345)
    tallies = Tallies(Table(aws_rig.clients, aws_rig.resources.table))
    tallies.count("plants@20300101T030000.000Z", everything)
    assert aws_rig.clients.meter.take() == {Usage.WRITE_UNITS: 1}


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ("s3_million_put = 1", 'did you mean "s3_million_puts"'),
        ("logs_gb = -1", "logs_gb: write a number of dollars"),
        ('logs_gb = "cheap"', "logs_gb: write a number of dollars"),
        ('as_of = "today"', "write a date without quotes"),
    ],
)
def test_a_mistake_in_the_prices_names_the_key_and_the_fix(workspace, written, fix):
    workspace.target()
    workspace.write("prices.toml", written)
    said = workspace("check", expect=2).err
    assert said.startswith("prices.toml: ") and fix in said


@pytest.mark.parametrize("written", ["0", '"2 euros"', "true", "-1.5"])
def test_a_budget_that_is_no_amount_is_refused(workspace, written):
    workspace.target(top=f"limits.cost = {written}")
    assert 'write one like "$2.50"' in workspace("check", expect=2).err


def test_an_estimate_follows_the_rate_the_hours_and_the_limits(workspace):
    def estimate(*options):
        return workspace("estimate", "plants", "--pages", "360000", "--json", *options).rows[0]

    workspace.target(rate='"2/s"')
    plain = estimate()
    assert (plain["seconds"], estimate("--hosts", "10")["seconds"]) == (180_000, 18_000)
    assert estimate("--response", "8")["seconds"] == 720_000
    assert plain["cost"] == pytest.approx(sum(plain["cost_by_service"].values()))

    workspace.target(top='schedule = "0 3 * * *"\nlimits.cost = 1', rate='"2/s"', hours='"00:00-06:00"')
    workspace.write(
        "prices.toml", f"as_of = 2031-01-01\nsqs_million_requests = {10 * Prices().sqs_million_requests}"
    )
    limited = estimate()
    assert (limited["seconds"], limited["prices_as_of"]) == (720_000, "2031-01-01")
    assert limited["cost_by_service"]["sqs"] == pytest.approx(10 * plain["cost_by_service"]["sqs"])
    said = json.dumps(limited["warnings"])
    assert all(cause in said for cause in ("limits.pages", "limits.cost", "runs would be skipped"))


def test_an_estimate_for_many_hosts_shares_the_fetchers_waiting_and_says_how_many_it_takes(workspace):
    def estimate(hosts):
        return workspace("estimate", "plants", "--pages", "90000", "--hosts", str(hosts), "--json").rows[0]

    workspace.target(rate='"1/s"')
    one, ten, hundred = map(estimate, (1, 10, 100))
    assert ten["cost_by_service"]["lambda"] < one["cost_by_service"]["lambda"] / 3
    assert (one["warnings"], ten["warnings"]) == ([], [])
    assert hundred["warnings"] == ["On AWS this pace needs at least fetchers_per_queue = 9 and parsers = 5."]


def test_an_estimate_learns_from_the_last_run_and_requests_nothing(workspace, site):
    grow(site, 3)
    site.pages["/plants/0"] = in_turn(Answer(status=500), plant(0))
    workspace.target()
    workspace.run()
    requests = len(site.log)
    (found,) = workspace("estimate", "plants", "--pages", "400", "--json").rows
    assert (found["fetches"], found["records"], len(site.log)) == (500, 300, requests)
    assert found["based_on"] in workspace("estimate", "plants", "--pages", "400").out


def test_a_reparse_does_not_change_an_estimate(workspace, site):
    def estimate():
        (found,) = workspace("estimate", "plants", "--pages", "400", "--json").rows
        return found["records"], found["cost"]

    grow(site, 3)
    workspace.target()
    workspace.run()
    before = estimate()
    workspace("reparse", "plants")
    assert estimate() == before


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [("--pages", "9" * 400, "the most is"), ("--response", "1e308", "from 0.001 to 86400")],
    ids=["pages", "response"],
)
def test_an_absurd_number_is_refused_with_its_range(workspace, option, value, said):
    workspace.target()
    assert said in workspace("estimate", "plants", "--pages", "1", option, value, expect=2).err


def test_the_manual_defines_every_signal_and_has_the_prices():
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "reference/signals.md").read_text()
    names = [*RunSignals.__annotations__, *Vitals._fields, *TargetMetric, *EnvironmentMetric]
    assert [name for name in names if f"`{name}`" not in page] == []
    rows = re.findall(r"^\| `(\w+)` \| (\S+) \|$", (docs / "reference/costs.md").read_text(), re.MULTILINE)
    assert tomllib.loads("\n".join(map(" = ".join, rows))) == Prices().model_dump()
