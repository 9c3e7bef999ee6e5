"""Reading earlier datasets, and the files that other programs read."""

import io
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from tests.support.shelves import ROWS, changes, log, prices, stock


@pytest.fixture
def three_days(workspace):
    workspace.target(pages=ROWS)
    stock(workspace, [0, 1])
    stock(workspace, [0, 1, 2], cost=lambda code: 9)
    stock(workspace, [1, 2])
    return log(workspace)


def test_a_dataset_is_named_by_its_time_its_run_or_its_revision(workspace, three_days):
    second = three_days[1]
    assert prices(workspace, "--as-of", second["run"]) == {0: 9, 1: 9, 2: 9}
    assert workspace.records("--as-of", second["revision"]) == workspace.records("--as-of", second["run"])
    assert workspace.records("--as-of", second["at"]) == workspace.records("--as-of", second["run"])
    assert workspace.records("--as-of", three_days[2]["at"][:10]) == workspace.records()
    assert [run["publication"]["records"] for run in workspace("runs", "plants", "--json").rows] == [2, 3, 2]


def test_changes_over_several_datasets_are_the_net_ones(workspace, three_days):
    first, second, _ = (event["run"] for event in three_days)
    assert changes(workspace, "--from", first) == [("new", 2, "site"), ("removed", 0, "site")]
    assert changes(workspace, "--to", first) == [("new", 0, "site"), ("new", 1, "site")]
    assert len(changes(workspace, "--from", first, "--to", second)) == 3


def test_a_time_that_names_no_dataset_is_explained(workspace, three_days):
    assert "2030-01-31" in workspace("export", "plants", "--as-of", "yesterday", expect=2).err
    assert (
        "Nothing had been published" in workspace("export", "plants", "--as-of", "2001-01-01", expect=1).err
    )


def test_duckdb_reads_the_current_dataset_as_the_manual_says(workspace, three_days, monkeypatch):
    def listed():
        manual = (Path(__file__).parents[3] / "docs/how-to/dataset-files.md").read_text()
        query = re.search(r"```sql\n(.*?)```", manual, re.DOTALL)[1].replace("books", "plants")
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            return sorted(row[:3] for row in database.execute(query).fetchall())

    monkeypatch.chdir(workspace.folder)
    assert listed() == [(1, 6.2, "Plant 1"), (2, 7.2, "Plant 2")]
    workspace("rollback", "plants")
    assert len(listed()) == 3


def test_parquet_has_the_fields_types(workspace, three_days):
    table = pq.read_table(io.BytesIO(workspace("export", "plants", "--format", "parquet").raw))
    assert sorted(table.column("price").to_pylist()) == [Decimal("6.20"), Decimal("7.20")]
    assert str(table.schema.field("code").type) == "int64"


def test_a_url_is_traced_to_its_records_and_their_selectors(anywhere, site):
    anywhere.target(pages=ROWS.replace('css = ".cost"', 'css = ".cost", fallback = [{ css = ".old" }]'))
    site.pages["/"] = '<li><b>1</b><p class="cost">1</p></li><li><b>2</b><p class="old">2</p></li>'
    anywhere.run()
    ids = {record["code"]: record["_meta"]["id"] for record in anywhere.records()}
    used = {code: anywhere("trace", id, "--json").rows[0]["selectors"]["price"] for code, id in ids.items()}
    assert used == {1: 'css ".cost"', 2: 'fallback css ".old"'}
    said = anywhere("trace", f"{site.url}/#top", "--reproduce").out
    assert all(text in said for text in (*ids.values(), 'from css "b"', "Reproduced"))
    assert "No target" in anywhere("trace", f"{site.url}/other", expect=2).err


def test_a_record_that_todays_parser_reads_otherwise_is_not_reproduced(workspace, three_days):
    id = workspace.records()[0]["_meta"]["id"]
    workspace.target(pages=ROWS.replace('css = "i"', 'css = "b"'))
    (found,) = workspace("trace", id, "--reproduce", "--json", expect=1).rows
    assert (found["reproduced"], found["selectors"]) == (False, None)
    assert list(found["reproductions"][0]["differences"]) == ["name"]


def test_the_trace_of_a_record_is_of_the_value_that_consumers_have(workspace):
    workspace.target(pages=ROWS)
    stock(workspace, range(20))
    stock(workspace, range(20), style="amount", expect=3)
    record = workspace.records()[0]
    assert workspace("trace", record["_meta"]["id"], "--json").rows[0]["record"] == record
    assert b'"cost"' in workspace("trace", record["_meta"]["id"], "--body").raw


def test_since_before_the_first_dataset_every_record_is_new(workspace, three_days):
    assert changes(workspace, "--from", "2001-01-01") == [("new", code, "site") for code in workspace.codes()]


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["export", "plants", "--as-of", ""], "empty"),
        (["rollback", "plants", "--reason", "caf\udce9"], "UTF-8"),
        (["rollback", "plants", "--reason", "x" * 500_000], "characters long"),
    ],
)
def test_an_unusable_argument_is_refused(workspace, words, hint):
    assert hint in workspace(*words, expect=2).err
