import io
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pyarrow.parquet as pq
import pytest

from scrapeline.datasets.columns import columns_of_fields
from scrapeline.extract import json_text
from scrapeline.operations.datasets.formats import write_export
from scrapeline.operations.errors import UsageError
from scrapeline.targets import Field
from tests.support.tables import table_of


def field(type="text", **more):
    return Field(css="p", type=type, **more)


@pytest.fixture
def export(tmp_path):
    def write(records, *pages, **declared):
        """Returns the types that DuckDB sees, and the rows, on which both readers must agree."""
        path = tmp_path / "out.parquet"
        with path.open("wb") as out:
            count = write_export(
                table_of(records, *map(columns_of_fields, pages), **declared), out, "parquet"
            ).records
        rows = pq.read_table(path).to_pylist()
        with duckdb.connect() as database:
            table = database.read_parquet(str(path))
            assert table.fetchall() == [tuple(row.values()) for row in rows]
            assert count == len(rows) == len(records)
            return dict(zip(table.columns, map(str, table.types), strict=True)), rows

    return write


@pytest.mark.parametrize(
    ("values", "type", "read"),
    [
        ([1, None, -(2**63)], "BIGINT", None),
        ([2**63, 1], "DECIMAL(38,0)", None),
        ([Decimal("6.50"), 7, Decimal("0.001"), Decimal("1E+5"), Decimal("-0.0")], "DECIMAL(38,3)", None),
        ([True, False], "BOOLEAN", None),
        (["2030-01-31"], "DATE", [date(2030, 1, 31)]),
        (["2030-01-01T13:00:00+01:00"], "TIMESTAMP WITH TIME ZONE", [datetime(2030, 1, 1, 12, tzinfo=UTC)]),
        ([[[1], []], [None], None], "BIGINT[][]", None),
        ([[], []], "VARCHAR[]", None),
        ([None], "VARCHAR", None),
        ([{"a": 1}, {"b": "x"}], "STRUCT(a BIGINT, b VARCHAR)", [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([[{"a": 1}, {"a": "x"}]], "STRUCT(a VARCHAR)[]", [[{"a": "1"}, {"a": "x"}]]),
    ],
)
def test_a_type_is_inferred(export, values, type, read):
    types, rows = export([{"x": value} for value in values])
    assert (types["x"], [row["x"] for row in rows]) == (type, read or values)


@pytest.mark.parametrize(
    "values",
    [
        [1, "one", [1], {"a": Decimal("1.10")}],
        [True, 1],
        [10**40],
        [Decimal("0." + "1" * 50)],
        [10**30, Decimal("1e-20")],
        [Decimal("1e999999999")],
        [{}],
        [{"a": 1, "A": 2}],
        [{"": 1}],
        [{"\ud800": 1}],
        [{str(n): n} for n in range(300)],
        ["2030-01-31", "2030-02-31"],
        ["2030-01-31", "2030-01-31T00:00:00Z"],
        ["2030-01-31T08:00:00"],
    ],
)
def test_values_that_fit_no_one_type_are_kept_as_text(export, values):
    _, rows = export([{"x": value} for value in values])
    assert [row["x"] for row in rows] == [v if isinstance(v, str) else json_text.dumps(v) for v in values]


def test_lone_surrogates_and_deep_nesting_are_written(export):
    _, [row] = export([{"\ud800": "a\ud800", "deep": json_text.loads("[" * 100 + "7" + "]" * 100)}])
    assert row["\\ud800"] == "a\ufffd"
    assert "7" in str(row["deep"])


def test_declared_types_hold_even_without_rows(export):
    offers = Field(css="li", many=True, fields={"fee": field("price"), "ends": field("date")})
    types, _ = export(
        [], {"n": field("int"), "offers": offers}, {"n": field("decimal"), "link": field("url")}
    )
    assert list(types) == ["n", "offers", "link", "_meta"]
    assert types["n"] == "DECIMAL(38,18)"
    assert types["offers"] == "STRUCT(fee DECIMAL(38,18), ends DATE)[]"


def test_declared_types_are_the_same_whatever_the_values(export):
    fields = {
        "fee": field("price"),
        "sizes": field("int", many=True),
        "scan": field("file"),
        "maker": Field(fields={"since": field("date")}),
        "seen": field("datetime"),
    }
    scan = {"url": "http://a/", "location": None, "sha256": None, "size": 3, "content_type": None}
    full = {
        "fee": Decimal("0.125"),
        "sizes": [1],
        "scan": scan,
        "maker": {"since": "2030-01-31"},
        "seen": None,
    }
    days = ([], [dict.fromkeys(fields) | {"sizes": []}], [full], [full | {"fee": 3}])
    first, *others = (export(records, fields)[0] for records in days)
    assert others == [first] * 3
    assert (first["sizes"], first["maker"]) == ("BIGINT[]", "STRUCT(since DATE)")
    assert export([full], fields)[1][0]["fee"] == Decimal("0.125")


def test_a_value_that_does_not_fit_is_refused_and_nothing_is_written():
    records = [{"fee": 1}, {"fee": Decimal("1e-19")}]
    with pytest.raises(
        UsageError, match=r"record 2030-01-02, fee is 0\.0+1, .* 18 after it\. Make the field text"
    ):
        write_export(
            table_of(records, columns_of_fields({"fee": field("price")})), out := io.BytesIO(), "parquet"
        )
    assert out.getvalue() == b""


def test_a_dataset_with_no_types_of_its_own_loses_no_value_to_the_targets(export):
    declared = {"code": field(), "stock": field("int")}
    _, [row] = export([{"code": "2030-01-31", "stock": "a few"}], declared, is_binding=False)
    assert (row["code"], row["stock"], row["_meta"]["id"]) == ("2030-01-31", "a few", "2030-01-01")
    assert row["_meta"]["fetched_at"] == datetime(2030, 1, 1, 12, 0, 0, 250_000, tzinfo=UTC)


def test_a_large_export_goes_through_a_pipe_in_row_groups():
    table = table_of([{"n": n, "body": "x" * 100_000} for n in range(200)])
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, ThreadPoolExecutor() as pool:
        content = pool.submit(source.read)
        with os.fdopen(writing, "wb") as out:
            assert write_export(table, out, "parquet").records == 200
            assert not out.closed
        file = pq.ParquetFile(io.BytesIO(content.result()))
    assert file.num_row_groups > 1
    assert file.read(["n"])["n"].to_pylist() == list(range(200))
