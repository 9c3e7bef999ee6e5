"""The merge and the CSV export, through the real stages and store, against plain dictionaries."""

import csv
import io
import json
import tempfile
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.jobs.ids import record_id
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.record import Record
from scrapeline.operations.datasets.export import Export
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.publishing import accept
from scrapeline.operations.workspace import open_workspace
from scrapeline.stages.publish import merge, parts
from tests.support.rigs import LocalRig
from tests.support.site import Answer

PAGES = """
[gate]
shrink = false
[pages.shelf]
each = { css = "li", allow_empty = true }
key = "code"
fields.code.css = "b"
fields.price = { css = "i", type = "decimal" }
"""
SHELVES = ("a", "b")
stocks = st.dictionaries(st.sampled_from("1234"), st.sampled_from(["6.5", "6.50", "7"]))
days = st.tuples(*[stocks | st.sampled_from([403, 404])] * len(SHELVES))
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


@pytest.fixture
def fresh_rig(local_rig, site):
    @contextmanager
    def fresh():
        with tempfile.TemporaryDirectory() as folder, LocalRig(Path(folder), site) as rig:
            rig.target(pages=PAGES, start=", ".join(f'"{{site}}/{shelf}"' for shelf in SHELVES))
            rig.sandbox, own = local_rig.sandbox, rig.sandbox
            yield rig
            rig.sandbox = own

    return fresh


@settings(with_fixtures, max_examples=10)
@given(st.lists(days, min_size=2, max_size=4), st.integers(1, 4))
def test_a_dataset_is_the_site_but_for_failed_pages_and_its_changes_lead_to_it(
    fresh_rig, site, history, size
):
    known, published = {shelf: {} for shelf in SHELVES}, {}
    small_parts = patch.object(parts, "PART_CHARACTERS", 500), patch.object(merge, "_AT_ONCE", size)
    with fresh_rig() as rig, small_parts[0], small_parts[1]:
        for day in history:
            for shelf, stock in zip(SHELVES, day, strict=True):
                if isinstance(stock, dict):
                    # A shelf that is as full as ever may have passed a record on to the one that failed.
                    has_lost_some = known[shelf].keys() - {shelf + code for code in stock}
                    assume(not (403 in day and has_lost_some and 1 < len(known[shelf]) <= len(stock)))
                    known[shelf] = {shelf + code: Decimal(price) for code, price in stock.items()}
                    items = (f"<li><b>{code}</b><i>{price}</i></li>" for code, price in known[shelf].items())
                    site.pages[f"/{shelf}"] = "".join(items)
                else:
                    known[shelf] = {} if stock == 404 else known[shelf]
                    site.pages[f"/{shelf}"] = Answer(status=stock)
            rig.clock.ahead += 86400
            rig.start()
            rig.finish()
            before, state = published, rig.state()
            with open_workspace(rig.folder) as workspace:
                if state.held:
                    accept(workspace, "plants", "The shelf is this empty.", by="test")
                rows = [json_text.loads(row.line) for row in Export(workspace, "plants").rows()]
                changes = [json_text.loads(line) for line in History(workspace, "plants").changes()]
            published = {row["code"]: row["price"] for row in rows}
            assert (published, len(rows)) == (known["a"] | known["b"], len(published))
            assert sorted((change["record"]["code"], change["change"]) for change in changes) == sorted(
                (code, "new" if code not in before else "changed" if code in published else "removed")
                for code in before | published
                if before.get(code) != published.get(code)
            )


texts = st.text(" \t\r\n\0\",;=+-@＝'aé\u2028", max_size=5) | st.just('"_meta": {')
scalars = (
    st.none() | st.booleans() | st.integers() | st.decimals(allow_nan=False, allow_infinity=False) | texts
)
records = st.dictionaries(
    texts, scalars | st.lists(scalars, max_size=2) | st.dictionaries(texts, scalars), max_size=3
)


def a_record(number, values):
    evidence = dict.fromkeys(
        ("url", "run", "job", "trace_id", "worker", "parser_version", "code_version"), "x"
    )
    return Record(
        id=record_id("plants", "shelf", str(number)),
        target="plants",
        page="shelf",
        values=json_text.dumps(values),
        fetched_at=1.0,
        capture=CaptureRef("key", 0, 1),
        **evidence,
    )


@settings(with_fixtures, max_examples=60)
@given(st.lists(records, min_size=3, max_size=3))
def test_csv_reads_back_as_the_records_and_no_text_runs_as_a_formula(local_rig, all_values):
    def cell(text):
        is_formula = text.strip()[:1] in tuple("=+-@＝") or text[:1] in ("\t", "\r")
        return "'" + text if is_formula else text

    local_rig.target(pages="[pages.shelf]")
    written = {(record := a_record(*each)).id: (record, each[1]) for each in enumerate(all_values)}
    local_rig.backend.records.put([record for record, _ in written.values()])
    with open_workspace(local_rig.folder) as workspace:
        Export(workspace, "plants", live=True).write(out := io.BytesIO(), "csv")
    header, *rows = csv.reader(io.StringIO(out.getvalue().decode(), newline=""))
    names = list(dict.fromkeys(name for id in sorted(written) for name in written[id][1]))
    assert header[: len(names) + 1] == [*map(cell, names), "_meta.id"]
    assert [row[len(names)] for row in rows] == sorted(written)
    for row in rows:
        record, values = written[row[len(names)]]
        assert len(row) == len(header) and Row.from_line(Row.of(record).line) == Row.of(record)
        for value, text in zip(map(values.get, names), row, strict=False):
            if value is None or isinstance(value, str):
                assert text == cell(value or "")
            else:
                assert json.loads(text, parse_float=Decimal) == value
