"""CSV as it is published, and through it the mechanism that every format shares."""

import gzip

import pytest

from scrapeline.extract.results import Mismatch, RequestInfo
from tests.support.documents import zipped

CLEAN = 'Company,Jobs lost,Date\n"Acme, Inc.",120,2030-01-31\nBürgi,45,2030-02-14\n'
WANTED = [("Acme, Inc.", 120, "2030-01-31"), ("Bürgi", 45, "2030-02-14")]
HEAD, ACME, BURGI = CLEAN.splitlines(keepends=True)


def separated(mark):
    return "Company|Jobs lost|Date\nAcme, Inc.|120|2030-01-31\nBürgi|45|2030-02-14\n".replace("|", mark)


SAME = {
    **{repr(mark): separated(mark) for mark in ";\t|^~\x1f"},
    "spaces": 'Company "Jobs lost" Date\n"Acme, Inc." 120   2030-01-31\nBürgi 45 2030-02-14',
    "sep line": "sep=@\r\n" + separated("@"),
    "byte-order mark": "\ufeff" + CLEAN.replace("Company", '"Company"'),
    "UTF-16": separated("\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "zip": zipped({"README.txt": "Notices", "data/notices.csv": CLEAN}),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title with other separators": "Notices, 2030, all, final\nBy date, latest last\n\n" + separated(";"),
    "empty rows": f"\n,,\n{HEAD},,\n{ACME}\n \n{BURGI},,\n\x1a",
    "repeated heading and title": f"Notices,,\n{HEAD}{ACME}Notices,,\n{HEAD}{BURGI}",
    "heading again in another order": f"{HEAD}{ACME}\nSecond half\nDate,Company,Jobs lost\n2030-02-14,Bürgi,45",
    "case and spacing": CLEAN.replace("Company,Jobs lost", ' COMPANY\xa0,"jobs\n  Lost"'),
    "marks": CLEAN.replace("Company,Jobs lost,Date", "Company*,Jobs_lost [note 1],Date¹"),
    "two rows": f"Company,Jobs,Date\n,lost,\n{ACME}Company,Jobs,Date\n,lost,\n{BURGI}",
    "notes apart": CLEAN + "\nFigures are provisional\nand may change,,\n",
    "notes by their look": CLEAN + "Source: the ministry\n* provisional",
    "space before quote": CLEAN.replace('"Acme', ' "Acme'),
    "trailing separators": CLEAN.replace("120,2030-01-31", "120,2030-01-31,,"),
    "kept as text": CLEAN.replace("45", '="45"'),
    "markup in a cell": CLEAN.replace("Date\n", "Date,Note\n").replace("31\n", '31,"<table><tr>"\n'),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_it_is_published_gives_the_records_of_a_clean_one(rows, name):
    assert rows(SAME[name]) == WANTED


def test_a_short_row_has_no_values_in_its_last_columns(rows):
    assert rows(f"{HEAD}Acme,3\nBirch\n") == [("Acme", 3, None), ("Birch", None, None)]


def test_a_row_with_a_cell_too_many_is_refused_alone(rows):
    shifted, sound = rows(f"{HEAD}Acme,1,200,2030-01-31\n{BURGI}")
    assert "row 2 has 4 cells, and the heading 3" in shifted and sound == WANTED[1]


def test_a_file_of_one_column_is_not_split(rows):
    assert rows("Company\nAcme, Inc.\nBirch, Ltd\n", 'fields.a.column = "Company"') == [
        ("Acme, Inc.",),
        ("Birch, Ltd",),
    ]


@pytest.mark.parametrize("written", ['"12"" Records"', r'"12\" Records"', '12" Records'])
def test_a_quote_within_a_value_is_kept(rows, written):
    assert rows(f"{HEAD}{written},1,\n") == [('12" Records', 1, None)]


@pytest.mark.parametrize("rest", [f'"Acme,1,\n{BURGI}', f'"Birch,1,\n{ACME}', '"Acme, I'])
def test_a_quote_that_is_not_closed_is_named_with_its_line(rows, rest):
    with pytest.raises(Mismatch, match="opens in line 2 is not closed"):
        rows(HEAD + rest)


def test_missing_headings_are_named_beside_those_found(rows):
    with pytest.raises(Mismatch, match=r'lacks "Company", and has "Employer", "Jobs lost", "Date"'):
        rows("Notices\n" + separated(";").replace("Company", "Employer"))


def test_a_fallback_gives_a_heading_another_name(rows):
    field = 'fields.a = { column = "Company", fallback = { column = "Employer" } }'
    assert rows("Employer,Jobs\nAcme,1", field) == [("Acme",)]


def test_an_exact_heading_wins_over_one_with_a_mark(rows):
    assert rows("Rate*,Rate\n1,2", 'fields.a.column = "rate"') == [("2",)]


def test_a_heading_that_stands_twice_is_told_apart_by_the_one_above_or_by_number(rows):
    body = ",2029,,2030,\nTown,Men,Women,Men,Women\nBath,1,2,3,4\n"
    with pytest.raises(Mismatch, match=r'"Women" stands over columns 3, 5. .* column = "2030 Women", or 5'):
        rows(body, 'fields.a.column = "Women"')
    fields = 'fields = { a.column = "Town", b.column = "2030 Women", c.column = 2 }'
    assert rows(body, fields) == [("Bath", "4", "1")]


@pytest.mark.parametrize("top", ["", "Company;Jobs\n", "Notices\nCompany;Jobs\n"])
def test_columns_by_number_need_no_heading(rows, top):
    fields = 'fields = { a.column = 1, b = { column = 2, type = "decimal", locale = "de" } }'
    assert rows(f"{top}Acme;1,5\nBirch;2,5\n", fields) == [("Acme", 1.5), ("Birch", 2.5)]


def test_a_year_written_as_a_number_is_explained(rows):
    with pytest.raises(Mismatch, match='write it in quotes: column = "2030"'):
        rows("Town,2030\nBath,1", "fields.a.column = 2030")


def test_skip_and_until_leave_out_totals_and_what_follows(rows):
    body = f"{HEAD}{ACME}Subtotal,120,\n{BURGI}Total,165,\nMonth,Notices,\n"
    assert rows(body, each="skip = 'Sub', until = 'Total$'") == WANTED


def test_a_heading_with_no_rows_is_a_mismatch_unless_that_is_normal(rows):
    with pytest.raises(Mismatch, match="no row under it"):
        rows(HEAD)
    for body in (HEAD, "", "<p>No notices today"):
        assert rows(body, each="allow_empty = true") == []
        assert rows(body, asked=RequestInfo("p", page_before="x")) == []
    with pytest.raises(Mismatch, match="No row has"):
        rows("Name,Count\nAcme,1", each="allow_empty = true")


@pytest.mark.parametrize(("body", "why"), [('{"a": 1}', "is JSON"), (b"\x89PNG\r\n\x1a\n\0", "a PNG image")])
def test_a_body_that_is_no_table_says_what_it_is(rows, body, why):
    with pytest.raises(Mismatch, match=why):
        rows(body)


def test_an_archive_is_unpacked_only_up_to_a_limit(rows, monkeypatch):
    monkeypatch.setattr("scrapeline.extract.tables.archives.MOST_UNPACKED", 10**6)
    with pytest.raises(Mismatch, match="unpacks to over 1 MB"):
        rows(gzip.compress(bytes(2 * 10**6)))


def test_links_are_followed_from_a_column_and_carry_others(extract):
    follow = 'follow = { each.rows = true, column = "Link", page = "other", context.name.column = "Name" }'
    for body in (
        "Name,Link\nAcme,/a",
        "<table><tr><th>Name<th>Link<tr><td>Acme<td><a href=/a>more</a></table>",
    ):
        (link,) = extract(body, follow).links
        assert (link.url, link.context) == ("https://shop.test/a", '{"name": "Acme"}')


@pytest.mark.parametrize(
    ("page", "why"),
    [
        ('fields.a.column = "A"', "add each = { rows = true }"),
        ('each.rows = true\nfields.a.css = "a"', "none is named"),
        ('each.sheet = "A"\nfields.a.column = 1', "add rows = true"),
        ("each.rows = true\nfields.a.column = 0", "a number from 1"),
        ('each = { rows = true, json = "a" }\nfields.a.column = 1', "only css and xpath"),
    ],
)
def test_keys_that_do_not_agree_are_refused(extract, page, why):
    with pytest.raises(ValueError, match=why):
        extract("", page)


@pytest.mark.parametrize("between", ["\n", "\nSectors\n", "Table 2: Sectors\n"])
def test_another_table_under_the_first_gives_no_rows(rows, between):
    text = f"Company,Jobs lost,Date\nAcme,1,2030-01-01\n{between}Sector,Sites,Since\nMining,2,2029-01-01\n"
    assert rows(text.encode()) == [("Acme", 1, "2030-01-01")]


@pytest.mark.slow
@pytest.mark.parametrize("odd", ["Elm,unknown,pending", "Elm,several,2030-01-02", "Elm,secret,secret"])
def test_words_in_place_of_figures_after_an_empty_row_do_not_end_the_table(rows, odd):
    found = rows(f"Company,Jobs lost,Date\nAcme,1,2030-01-01\n\n{odd}\nOak,2,2030-01-03\n".encode())
    assert "is not a number" in found[1] and found[2] == ("Oak", 2, "2030-01-03")


@pytest.mark.parametrize("error", ["#DIV/0!", "#¡DIV/0!", "Err:502"])
def test_an_exported_formulas_error_is_not_read_for_its_digits(rows, error):
    assert "a formula's error" in rows(f"Company,Jobs lost,Date\nAcme,{error},2030-01-01\n".encode())[0]
