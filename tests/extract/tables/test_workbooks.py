import io
import sys
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from scrapeline.extract.results import Mismatch
from tests.support.documents import Styled, excel_xml, ods, xls, xlsx, zipped

HEAD, ACME, BIRCH = (
    ["Company", "Jobs lost", "Date"],
    ["Acme", 120, date(2030, 1, 31)],
    ["Birch", 45, date(2030, 1, 31)],
)
WANTED = [("Acme", 120, "2030-01-31"), ("Birch", 45, "2030-01-31")]

each_format = pytest.mark.parametrize("book", [xlsx, xls, ods, excel_xml])


def rewritten(body, old, new):
    archive = zipfile.ZipFile(io.BytesIO(body))
    files = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in files.values())
    return zipped({name: content.replace(old, new) for name, content in files.items()})


@each_format
def test_titles_merged_cells_and_notes_give_the_records_of_a_clean_sheet(rows, book):
    sheet = [
        [None, Styled("Notices", across=2)],
        [],
        [None, Styled("Company", down=1), Styled("Notice", across=1)],
        [None, None, "Jobs lost", "Date"],
        [None, Styled("North", across=2)],
        [None, "Acme", 120, Styled(date(2030, 1, 31), down=1)],
        [None, "Birch", 45],
        [],
        [None, "Figures are provisional."],
    ]
    assert rows(book(Notices=sheet)) == WANTED


@each_format
def test_every_visible_sheet_with_the_headings_is_read_unless_one_is_named(rows, book):
    body = book(
        hidden=["Old"], Notes=[["Read me"]], North=[HEAD, ACME], Old=[HEAD, ACME], South=[HEAD, BIRCH]
    )
    assert rows(body) == WANTED
    assert rows(body, each='sheet = "south "') == rows(body, each="sheet = 3") == WANTED[1:]
    assert rows(body, each='sheet = "Old"') == WANTED[:1]
    with pytest.raises(Mismatch, match='no sheet "East", only "Notes", "North"'):
        rows(body, each='sheet = "East"')


@each_format
@pytest.mark.parametrize(
    ("cell", "keys", "wanted"),
    [
        (4101, "", "4101"),
        (4006381333931, "", "4006381333931"),
        (0.1 + 0.2, "", "0.3"),
        (Styled(2134, "00000"), "", "02134"),
        (1.125, ', type = "decimal", locale = "de"', 1.125),
        (Styled(0.125, "0.0%"), ', type = "decimal"', 12.5),
        (Styled(0.07, "0%"), "", "7%"),
        (date(2030, 2, 3), "", "2030-02-03"),
        (date(2030, 2, 3), ', type = "date", format = "%d/%m/%Y"', "2030-02-03"),
        ("03/02/2030", ', type = "date", format = "%d/%m/%Y"', "2030-02-03"),
        (datetime.fromisoformat("2030-07-01T08:30"), ', type = "datetime"', "2030-07-01T08:30:00+02:00"),
        (20300203, ', type = "date"', "2030-02-03"),
        (True, ', type = "bool"', True),
        (1234, r", regex = '^\d\d', type = 'int'", 12),
        ("#N/A", ', type = "int", map = { "#N/A" = "" }', None),
    ],
)
def test_a_typed_cell_is_read_as_it_is_meant(rows, book, cell, keys, wanted):
    found = rows(
        book(A=[["V"], [cell]]), f'fields.v = {{ column = "V"{keys} }}', top='timezone = "Europe/Berlin"'
    )
    assert found == [(wanted,)]


@each_format
@pytest.mark.parametrize(
    ("cell", "keys", "why"),
    [
        ("#DIV/0!", "", "is a formula's error"),
        ("#DIV/0!", ", regex = 'x'", "is a formula's error"),
        (47514, ', type = "date"', "is a number in the workbook"),
        (date(2030, 1, 2), ', type = "int"', "is a date in the workbook"),
        (1.5, ', type = "int"', "whole number"),
    ],
)
def test_a_cell_that_is_not_of_its_fields_type_is_refused(rows, book, cell, keys, why):
    (problem,) = rows(book(A=[["V"], [cell]]), f'fields.v = {{ column = "V"{keys} }}')
    assert why in problem


def test_dates_count_from_1904_where_the_workbook_says_so(rows):
    assert rows(xlsx(options={"date_1904": True}, A=[HEAD, ACME, BIRCH])) == WANTED


def test_a_year_is_a_heading_although_it_is_a_number(rows):
    assert rows(xlsx(A=[["Town", 2030], ["Bath", 1]]), 'fields.v.column = "2030"') == [("1",)]


def test_raised_marks_links_and_formulas_of_an_xlsx(rows):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Jobs", "Link"])
        sheet.write_rich_string(1, 0, "120", book.add_format({"font_script": 1}), "1")
        sheet.write_url(1, 1, "https://shop.test/a", string="Notice")
        sheet.write_formula(2, 0, "=40+5", None, 45)
        sheet.write_formula(2, 1, '=HYPERLINK("https://shop.test/b","Notice")', None, "Notice")
    fields = 'fields = { a = { column = "Jobs", type = "int" }, b = { column = "Link", type = "url" } }'
    assert rows(file.getvalue(), fields) == [(120, "https://shop.test/a"), (45, "https://shop.test/b")]
    assert (
        "result the workbook does not hold"
        in rows(rewritten(file.getvalue(), b"<v>45</v>", b"<v/>"), fields)[1]
    )


@each_format
def test_a_cut_off_workbook_says_so(rows, book):
    body = book(A=[HEAD, *[ACME] * 50])
    with pytest.raises(Mismatch, match=r"The file cannot be read: .*cut off"):
        rows(body[: len(body) // 2])


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "needs a password"),
        (zipped({"content.xml": "x", "META-INF/manifest.xml": "<encryption-data/>"}), "needs a password"),
        (zipped({"word/document.xml": "x"}), "no workbook. It holds word/document.xml"),
        (xlsx(A=[HEAD, *[[]] * 400, [None] * 16000 + [1]]), "over 5,000,000 cells"),
        (
            ods(
                A=[HEAD],
                more='<table:table-row table:number-rows-repeated="999999"><table:table-cell '
                'table:number-columns-repeated="999"><text:p>x</text:p></table:table-cell></table:table-row>',
            ),
            "over 5,000,000 cells",
        ),
    ],
    ids=["encrypted", "encrypted ods", "docx", "far cell", "repeats"],
)
def test_a_workbook_that_cannot_be_read_says_why(rows, body, why):
    with pytest.raises(Mismatch, match=why):
        rows(body)


def test_a_workbook_that_unpacks_to_too_much_is_not_unpacked(rows, monkeypatch):
    monkeypatch.setattr("scrapeline.extract.tables.workbooks.opening.MOST_UNPACKED", 10**6)
    with pytest.raises(Mismatch, match="unpacks to 2 MB, and the limit is 1 MB"):
        rows(zipped({"xl/workbook.xml": bytes(2 * 10**6)}))


def test_without_the_extra_a_workbook_names_the_install(rows, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(Mismatch, match=r"pip install 'scrapeline\[documents]"):
        rows(xlsx(A=[HEAD, ACME]))


def test_an_xlsb_is_refused_since_its_errors_would_be_blanks(rows):
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.bin", b"")
    with pytest.raises(Mismatch, match=r"it is an \.xlsb"):
        rows(body.getvalue())


def test_an_xlsx_whose_zip_headers_disagree_on_a_time_is_read(rows):
    body = bytearray(xlsx(Notices=[["Company"], ["Acme"]]))
    for member in zipfile.ZipFile(io.BytesIO(body)).infolist():
        body[member.header_offset + 10] ^= 1
    assert rows(bytes(body), 'fields.company.column = "Company"') == [("Acme",)]


@pytest.mark.parametrize(
    "body",
    [
        xlsx(Notices=[["Jobs"], ["120\n450"], ["120 450"]]),
        b'Jobs\n"120\r\n450"\n120 450\n',
        b"<table><tr><th>Jobs<tr><td>120<br>450<tr><td><p>120\n450</p></table>",
    ],
    ids=["xlsx", "csv", "html"],
)
def test_figures_on_two_lines_of_a_cell_are_not_read_as_one(rows, body):
    two, one = rows(body, 'fields.jobs = { column = "Jobs", type = "int" }')
    assert "several figures" in two and one == (120450,)
