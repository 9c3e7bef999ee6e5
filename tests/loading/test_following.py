"""`[[load]]`, through the commands: what sets a load off, and what is said when it fails."""

import math
import os
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import scrapeline
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.deliver import lines, load_standings, loads, long_loads, undelivered
from scrapeline.stages.deliver.deliveries import wake
from scrapeline.stages.deliver.destinations import destinations_of
from scrapeline.stages.publish import has_work, publish_and_deliver
from tests.support.databases import free_port
from tests.support.shelves import ROWS, shelf, stock
from tests.support.sockets import serving

LOAD = '[[load]]\ndatabase = { secret = "warehouse" }\ntable = "plants"\n'
in_sqlite = pytest.mark.parametrize("warehouse", ["sqlite"], indirect=True)
in_postgresql = pytest.mark.parametrize("warehouse", ["postgresql"], indirect=True)


@pytest.fixture(autouse=True)
def no_quick_retries(monkeypatch):
    monkeypatch.setattr(lines, "_WAITED_OUT", -math.inf)


@pytest.fixture
def set_secret(request, monkeypatch):
    def set_to(url):
        monkeypatch.setenv("SCRAPELINE_SECRET_WAREHOUSE", url)
        if "aws_rig" in request.fixturenames:
            rig = request.getfixturevalue("aws_rig")
            name = rig.names.secret_parameter("warehouse")
            rig.clients.ssm.put_parameter(Name=name, Type="SecureString", Value=url, Overwrite=True)

    return set_to


def codes(warehouse):
    return [code for (code,) in warehouse.rows("code")]


def table_state(workspace):
    return workspace("status", "plants", "--json").rows[0]["loads"][0]["state"]


@in_sqlite
def test_a_table_follows_each_move_of_the_dataset_and_no_held_run(anywhere, warehouse, set_secret):
    set_secret(warehouse.secret)
    anywhere.target(pages=ROWS + LOAD)
    stock(anywhere, range(20))
    assert warehouse.rows("code, price, name")[1] == (1, 6.2, "Plant 1")
    stock(anywhere, range(1, 21))
    stock(anywhere, range(2), expect=3)
    assert codes(warehouse) == list(range(1, 21))
    anywhere("publish", "plants", "--accept")
    assert codes(warehouse) == [0, 1]
    anywhere("rollback", "plants")
    ((id,),) = warehouse("SELECT _scrapeline_id FROM plants WHERE code = 7")
    anywhere("forget", id)
    assert codes(warehouse) == [code for code in range(1, 21) if code != 7]
    assert b"Plant 7" not in Path(warehouse.url.database).read_bytes()
    anywhere("rollback", "plants", "--to", "none")
    assert (codes(warehouse), table_state(anywhere)) == ([], "current")


@in_sqlite
def test_a_row_leads_to_its_record_and_follows_a_repair(workspace, warehouse):
    workspace.target(pages=ROWS + LOAD)
    stock(workspace, [0])
    ((id,),) = warehouse.rows("_scrapeline_id")
    assert workspace("trace", id, "--json").rows[0]["record"]["name"] == "Plant 0"
    workspace.target(pages=ROWS.replace('"i" }', "\"i\", regex = '[A-Za-z]+' }") + LOAD)
    workspace("reparse", "plants", "--accept")
    assert warehouse.rows() == [(0, "Plant")]


@in_postgresql
@pytest.mark.slow
def test_a_models_types_become_the_columns(workspace, warehouse):
    model = "class Plant(BaseModel):\n    code: int\n    price: float\n    tags: list[str] = []\n"
    workspace.write("parsers/plants.py", f"from pydantic import BaseModel\n{model}")
    workspace.target(pages=f'{ROWS}model = "plants:Plant"\n{LOAD}')
    stock(workspace, [0])
    assert warehouse.rows("code, price, tags") == [(0, 5.2, [])]


@in_sqlite
def test_an_outage_leaves_one_delivery_which_is_never_given_up(workspace, warehouse, set_secret, monkeypatch):
    monkeypatch.setattr(lines, "GIVE_UP_AFTER", 0)
    workspace.target(pages=ROWS + LOAD)
    set_secret(f"postgres://loader:hunter2@127.0.0.1:{free_port()}/shop")
    said = [stock(workspace, range(size), expect=3).said for size in (5, 6, 7)]
    said += (
        workspace(*words, expect=None).said
        for words in (["status", "plants"], ["doctor"], ["rollback", "plants"])
    )
    said.append(workspace("load", "plants", expect=3).said)
    assert all("cannot be reached" in each and "hunter2" not in each for each in said)
    (waiting,) = workspace("deliveries", "plants", "--json").rows
    assert (waiting["channel"], waiting["destination"]) == ("database", "warehouse/plants")
    assert waiting["next_attempt"]
    assert (workspace.codes(), table_state(workspace)) == (list(range(6)), "failed")
    set_secret(warehouse.secret)
    assert workspace("deliveries", "plants", "--retry", "--json").rows == []
    assert (codes(warehouse), table_state(workspace)) == (list(range(6)), "current")


def test_a_channel_hears_once_of_each_outage(workspace, site, set_secret, monkeypatch):
    site.pages["/chat"] = "ok"
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", site.url.replace("http:", "json:") + "/chat")
    workspace.target(pages=ROWS + LOAD + '[[notify]]\nurl = { secret = "chat" }')
    told = []
    for folder in ("missing/", "missing/", "", "missing/"):
        set_secret(f"sqlite:///{folder}plants.db")
        stock(workspace, [0], expect=3 if folder else 0)
        told.append(sum(b"a load has failed" in seen.body for seen in site.log if seen.path == "/chat"))
    assert told == [1, 1, 1, 2]


def test_a_load_that_is_added_or_moved_is_told_of_until_it_is_made(workspace, set_secret):
    def count(file):
        with closing(sqlite3.connect(workspace.folder / file)) as database:
            return database.execute("SELECT count(*) FROM plants").fetchone()[0]

    set_secret("sqlite:///first.db")
    workspace.target(pages=ROWS + LOAD)
    assert "Start with `run plants`" in workspace("load", "plants", expect=2).err
    workspace.target(pages=ROWS)
    stock(workspace, range(3))
    assert "Add [[load]]" in workspace("load", "plants", expect=2).err
    workspace.target(pages=ROWS + LOAD)
    assert "is behind the dataset" in workspace("status", "plants").out
    assert 'did you mean "plants"' in workspace("load", "plants", "--table", "plant", expect=2).err
    assert workspace("load", "plants").out == "warehouse/plants has 3 rows: 3 written, 0 removed.\n"
    assert "no table is behind" in workspace("doctor", expect=None).out
    set_secret("sqlite:///second.db")
    assert "names another database" in workspace("doctor", expect=None).out
    with scrapeline.connect(workspace.folder) as client:
        written = [
            client.load("plants", **options)[0]["written"] for options in ({}, {}, {"from_scratch": True}, {})
        ]
    assert (written, count("first.db"), count("second.db")) == ([3, 0, 3, 0], 3, 3)


def test_load_tells_of_the_rows_that_a_retry_wrote_while_it_waited(workspace, set_secret, monkeypatch):
    def wake_after_a_retry(pipeline, name):
        (table,) = destinations_of(pipeline, pipeline.target(name))
        (asked_for,) = undelivered(pipeline, name).values()
        table.send(pipeline, asked_for, Deadline())
        wake(pipeline, name)

    set_secret("sqlite:///first.db")
    workspace.target(pages=ROWS + LOAD)
    stock(workspace, range(3))
    with monkeypatch.context() as overtaken:
        overtaken.setattr("scrapeline.stages.deliver.load_requests.wake", wake_after_a_retry)
        assert "3 rows: 3 written" in workspace("load", "plants", "--from-scratch").out
    assert "3 rows: 0 written" in workspace("load", "plants").out


def test_a_database_that_hangs_holds_up_no_other_destination(workspace, site, monkeypatch):
    """It hangs until the others have what is theirs."""
    site.pages["/hook"], served = "ok", []

    def hang(connection):
        give_up = time.monotonic() + 8
        while time.monotonic() < give_up and not served:
            with closing(sqlite3.connect(workspace.folder / "other.db")) as other:
                if other.execute("SELECT 1 FROM sqlite_master WHERE name = 'plants'").fetchall():
                    served.extend(path for path in site.paths if path == "/hook")
            time.sleep(0.05)

    monkeypatch.setenv("SCRAPELINE_SECRET_OTHER", "sqlite:///other.db")
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "whsec_" + "abcd" * 8)
    hook = '[[webhook]]\nurl = "{site}/hook"\nsigning_key.secret = "key"\n'
    workspace.target(pages=ROWS + LOAD + LOAD.replace("warehouse", "other") + hook)
    with serving(hang) as host:
        monkeypatch.setenv("SCRAPELINE_SECRET_WAREHOUSE", f"postgres://loader@{host}/shop")
        stock(workspace, range(3), expect=3)
    assert served == ["/hook"]


@in_sqlite
def test_a_second_target_takes_a_table_only_when_told_to(workspace, warehouse):
    for name in ("plants", "seeds"):
        workspace.target(name, pages=ROWS + LOAD)
    stock(workspace, [0])
    workspace.site.pages["/"] = shelf([1])
    assert "`load seeds --take-over`" in workspace.run(name="seeds", expect=3).out
    assert codes(warehouse) == [0]
    workspace("load", "seeds", "--take-over")
    workspace("load", "plants", expect=3)
    assert codes(warehouse) == [1]


def test_without_the_extra_no_run_starts(workspace, site, monkeypatch):
    monkeypatch.setattr("scrapeline.extras.find_spec", lambda name: None)
    workspace.target(pages=ROWS + LOAD)
    assert ("pip install 'scrapeline[sql]" in workspace.run(expect=2).err, site.log) == (True, [])


def test_check_and_doctor_tell_once_of_a_secret_that_is_no_url(workspace, set_secret):
    set_secret("host=127.0.0.1 password=hunter2")
    workspace.target(pages=ROWS + LOAD)
    for words in (["check", "plants"], ["doctor"]):
        said = workspace(*words, expect=None).said
        assert (said.count("not a database's URL"), "hunter2" in said) == (1, False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            LOAD.replace('{ secret = "warehouse" }', '"postgres://u:hunter2@db/shop"'),
            "keep the URL in a secret",
        ),
        (LOAD.replace('"plants"', '"a.b.c"'), 'like "shop.books"'),
        (LOAD.replace('"plants"', "'\"plants\"'"), "leave out SQL's quotes"),
        (LOAD.replace('"plants"', '"_scrapeline_loads"'), "a load's own tables"),
        (LOAD + 'page = "shelves"', 'did you mean "shelf"'),
        (LOAD + '[pages.other.fields]\na = { css = "a" }', "load[0].page: is needed"),
        (LOAD + 'ca_bundle = "rds.pem"', 'there is no file "rds.pem"'),
        (LOAD + LOAD, "load[1].table: another entry"),
        (LOAD + '[fetch.headers]\nKey = { secret = "warehouse" }', "also used for requests"),
    ],
)
def test_a_wrong_entry_is_explained(workspace, text, said):
    workspace.target(pages=ROWS + text)
    ran = workspace("check", "plants", expect=2)
    assert (said in ran.said, "hunter2" in ran.said) == (True, False), ran.said


@pytest.fixture
def published(rig, warehouse, set_secret, monkeypatch):
    """A dataset whose target has just been given a load, of which each step takes half a minute."""
    from scrapeline.loading import TableLoader

    def slow_step(loader, seconds, step=TableLoader.step):
        step(loader, seconds)
        rig.clock.ahead += 30

    set_secret(warehouse.secret)
    rig.site.pages["/"] = shelf(range(3))
    rig.target(pages=ROWS)
    rig.start()
    rig.finish()
    publish_and_deliver(rig.worker(), "plants", Deadline())
    assert not has_work(rig.worker(), rig.state())
    rig.target(pages=ROWS + LOAD)
    monkeypatch.setattr(TableLoader, "step", slow_step)
    return rig


def invoke(rig, seconds):
    """As the sweep calls the publisher. Returns the state of the table."""
    rig.clock.ahead += 60
    worker = rig.worker(most_active_targets=3)
    assert has_work(worker, rig.state())
    publish_and_deliver(worker, "plants", Deadline(rig.clock.now() + seconds))
    return load_standings(worker, worker.target("plants"))[0].state


@in_sqlite
def test_a_load_goes_on_in_the_next_invocation_and_a_large_switch_waits_for_time(
    published, warehouse, monkeypatch
):
    monkeypatch.setattr(loads, "_MANY_ROWS", 2)
    assert [invoke(published, 20) for _ in range(3)] + [invoke(published, 100)] == ["loading"] * 4
    assert "plants" not in warehouse.tables()
    assert [each.attempts for each in undelivered(published.worker(), "plants").values()] == [0]
    assert (invoke(published, 240), codes(warehouse)) == ("current", [0, 1, 2])
    assert not has_work(published.worker(), published.state())


@in_sqlite
@pytest.mark.parametrize("rig", ["local"], indirect=True)
def test_long_loads_take_turns(published):
    other = published.worker(most_active_targets=3)
    assert long_loads.take_turn(other, "seeds", published.clock.now() + 3600)
    assert invoke(published, 240) == "loading"
    long_loads.end_turn(other, "seeds")
    assert invoke(published, 240) == "current"
    assert long_loads.take_turn(other, "seeds", published.clock.now() + 3600)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("warehouse", "ending"),
    [("postgresql", signal.SIGKILL), ("postgresql", signal.SIGINT), ("mariadb", signal.SIGKILL)],
    indirect=["warehouse"],
)
def test_a_command_that_is_killed_in_its_switch_changes_nothing_and_the_next_ends_it(
    workspace, warehouse, ending
):
    workspace.target(pages=ROWS + LOAD)
    stock(workspace, range(20))
    workspace.site.pages["/"] = shelf(range(1, 20), cost=lambda code: f"{code + 5}.{20 + (code == 5)}")
    before = warehouse.rows("code, price")
    ((id,),) = warehouse("SELECT _scrapeline_id FROM plants WHERE code = 5")
    waiting = {
        "postgresql": "pg_locks WHERE NOT granted",
        "mariadb": "information_schema.global_status WHERE variable_name = 'innodb_row_lock_current_waits' "
        "AND variable_value > 0",
    }[warehouse.kind]
    with warehouse.engine.connect() as writer:
        # The switch has deleted a row by the time that it waits for this one.
        writer.exec_driver_sql(f"SELECT 1 FROM plants WHERE _scrapeline_id = '{id}' FOR UPDATE")
        process, give_up = workspace.spawn("run", "plants"), time.monotonic() + 60
        while warehouse(f"SELECT count(*) FROM {waiting}") == [(0,)]:
            assert process.poll() is None and time.monotonic() < give_up
            time.sleep(0.05)
        assert warehouse.rows("code, price") == before
        os.kill(process.pid, ending)
        process.wait(20)
    assert (warehouse.rows("code, price"), table_state(workspace)) == (before, "loading")
    workspace("deliveries", "plants", "--retry")
    assert (codes(warehouse), float(warehouse.rows("price")[4][0])) == (list(range(1, 20)), 10.21)
