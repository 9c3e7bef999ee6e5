"""`export --format xlsx`, read back with another library than the one that writes it."""

import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import pytest
from python_calamine import CalamineWorkbook

from scrapeline.datasets.columns import ColumnType
from scrapeline.operations.datasets.formats import workbook, write_export
from scrapeline.operations.errors import UsageError
from tests.support.tables import table_of


def written(values, kind):
    table = table_of(
        [{"x": value, "end": 1} for value in values], {"x": ColumnType(kind)}, fields=["x", "end"]
    )
    notes = write_export(table, out := io.BytesIO(), "xlsx").notes
    heading, *rows = (
        CalamineWorkbook.from_filelike(io.BytesIO(out.getvalue())).get_sheet_by_index(0).to_python()
    )
    assert heading == ["x", "end"]
    return [row[0] for row in rows], notes, zipfile.ZipFile(out).read("xl/worksheets/sheet1.xml").decode()


def test_text_is_never_a_formula_a_link_or_a_number_and_keeps_every_character():
    texts = [
        "=1+1",
        "{=A1}",
        "+44 20",
        "007",
        "1e5",
        "TRUE",
        "2030-01-31",
        "https://example.com/",
        " a\n b\t",
    ]
    texts += [
        "a\x00\x1b\r\nb",
        "_x0041_",
        "_x0041_x0042_",
        "_x0041\x01",
        "_x005F_",
        "\uffff",
        "<r><t>a</t></r>",
    ]
    texts += ["é" * 32_767]
    cells, notes, xml = written(texts, "text")
    assert (cells, notes) == (texts, ())
    assert "<f" not in xml
    assert "hyperlink" not in xml


@pytest.mark.parametrize(
    ("kind", "value", "cell"),
    [
        ("int", 999_999_999_999_999, 999_999_999_999_999.0),
        ("decimal", Decimal("-4.500000000000000000"), -4.5),
        ("float", Decimal("1.5e-300"), 1.5e-300),
        ("float", Decimal("0.30000000000000004"), 0.1 + 0.2),
        ("float", Decimal(repr(1e12 / 3)), 1e12 / 3),
        ("decimal", Decimal("51.507350900000006"), 51.507350900000006),
        ("naive_datetime", "2030-01-31T08:00:00", datetime.fromisoformat("2030-01-31T08:00:00")),
        ("bool", False, False),
        ("date", "1900-03-01", date(1900, 3, 1)),
        ("datetime", "2030-01-31T08:00:00.250+01:00", datetime.fromisoformat("2030-01-31T07:00:00.250")),
        ("naive_datetime", "2030-01-31T08:00:00", datetime.fromisoformat("2030-01-31T08:00:00")),
        ("json", {"a": [Decimal("1.10")]}, '{"a": [1.10]}'),
        ("text", 12, "12"),
        ("int", None, ""),
    ],
)
def test_a_cell_has_its_values_type(kind, value, cell):
    [read], notes, _ = written([value], kind)
    assert (read, type(read), notes) == (cell, type(cell), ())


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int", 1_234_567_890_123_456),
        ("decimal", Decimal("12345678901234.56")),
        ("decimal", Decimal("0.333333333333333333")),
        ("decimal", Decimal("1E+400")),
        ("date", "1899-12-31"),
        ("date", "1900-02-28"),
        ("datetime", "2030-01-31T08:00:00.000001+00:00"),
    ],
)
def test_a_value_that_a_cell_would_alter_is_kept_as_text_with_a_note(kind, value):
    cells, [note], _ = written([value], kind)
    assert cells == [str(value)]
    assert note.startswith("x: 1 of its values")


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"x": "a"}, {"x": "😀" * 16_384}], "record 2030-01-02, x has 32,768 characters"),
        ([dict.fromkeys(map(str, range(16_374)))], "16,385 columns"),
        ([{"x": 1}] * 3, "holds 2 records"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused_and_nothing_is_written(monkeypatch, records, cause):
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    with pytest.raises(UsageError, match=cause):
        write_export(table_of(records), out := io.BytesIO(), "xlsx")
    assert out.getvalue() == b""
