import sys

import pytest

from scrapeline.extract.results import BinaryBody, Mismatch
from tests.support.documents import PICTURE, drawn_table, pdf, text_at

HEAD = ["Company", "Jobs lost", "Date"]
WANTED = [
    (name, 100 + n, f"2030-01-1{n}")
    for n, name in enumerate(["Acme, Inc.", "Birch Mill", "Cedar", "Dale & Sons"])
]
MINUTES = pdf(
    text_at(40, 60, "Minutes of 14 March 2030") + text_at(40, 80, "Present: 9"), text_at(40, 60, "Ends")
)

each_ruling = pytest.mark.parametrize("rules", ["grid", "across", "down", "none"])


def page(rows, number=1, **options):
    footer = text_at(44, 800, "Printed on 2030-03-01") + text_at(364, 800, f"Page {number}")
    return (
        text_at(44, 60, "Notices of the year, as they were received by the ministry", 14)
        + drawn_table(rows, **options)
        + footer
    )


@each_ruling
@pytest.mark.parametrize("repeats", [True, False], ids=["heading repeated", "heading once"])
def test_a_table_is_followed_over_its_pages(rows, rules, repeats):
    pages = page([HEAD, *WANTED[:3]], rules=rules), page([HEAD] * repeats + WANTED[3:], 2, rules=rules)
    assert rows(pdf(*pages, text_at(44, 100, "The ministry thanks all who sent notices."))) == WANTED


@pytest.mark.parametrize(
    ("rules", "padding"), [("grid", 10), ("across", 2), ("none", 8), ("none", 0), ("down", 0)]
)
def test_a_wrapped_cell_is_one_value(rows, rules, padding):
    long = ["The Amalgamated Widget and\nSprocket Company", 7, "2030-02-01"]
    body = pdf(
        page(
            [["Company", "Jobs\nlost", "Date"], *WANTED[:2], long, *WANTED[2:]], rules=rules, padding=padding
        )
    )
    assert rows(body) == [*WANTED[:2], (long[0].replace("\n", " "), 7, "2030-02-01"), *WANTED[2:]]


@each_ruling
def test_a_blank_cell_moves_no_value(rows, rules):
    table = [HEAD, WANTED[0], ["Birch", "", "2030-01-01"], ["Cedar", 3, ""], WANTED[3]]
    assert rows(pdf(page(table, rules=rules)))[1:3] == [("Birch", None, "2030-01-01"), ("Cedar", 3, None)]


@pytest.mark.parametrize("rules", ["grid", "none"])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["", "0 1 -1 0 842 0 cm ", "-1 0 0 -1 842 842 cm ", "0 -1 1 0 0 842 cm "])
def test_a_turned_page_is_read_the_way_that_its_text_runs(rows, rules, rotate, turn):
    assert rows(pdf(turn + page([HEAD, *WANTED], rules=rules), rotate=rotate)) == WANTED


@each_ruling
def test_another_table_with_as_many_columns_is_left_out(rows, rules):
    other = [["Region", "Notices", "Latest"], ["North", 2, "2030-01-01"], ["South", 2, "2030-01-02"]]
    first = page([HEAD, *WANTED], rules=rules)
    assert rows(pdf(first, page(other, rules=rules))) == WANTED
    assert rows(pdf(first + drawn_table(other, rules=rules, top=300))) == WANTED


def test_figures_that_are_set_to_the_right_belong_to_the_heading_on_their_left(rows):
    drawing = drawn_table([HEAD, *([name, "", day] for name, _, day in WANTED)], rules="none")
    drawing += "".join(text_at(320, 136 + 22 * n, jobs) for n, (_, jobs, _) in enumerate(WANTED))
    assert rows(pdf(drawing)) == WANTED


def test_a_footnotes_mark_and_a_watermark_change_no_value(rows):
    watermark = "q 0.7 0.7 -0.7 0.7 200 640 cm BT /F 40 Tf (DRAFT 123) Tj ET Q\n"
    assert rows(pdf(page([HEAD, *WANTED]) + text_at(220.7, 132, "1", 6) + watermark)) == WANTED


def test_a_text_that_overflows_its_cell_stays_in_it(rows):
    name = "The Amalgamated Widget and Sprocket Company"
    assert rows(pdf(page([HEAD, [name, 7, ""], WANTED[0]])))[0] == (name, 7, None)


@each_ruling
def test_missing_headings_are_named_beside_those_found(rows, rules):
    with pytest.raises(Mismatch, match='in page 1, lacks "Company", and has "Employer", "Jobs lost", "Date"'):
        rows(pdf(page([["Employer", *HEAD[1:]], *WANTED], rules=rules)))


@pytest.mark.parametrize("rules", ["grid", "none"])
def test_columns_by_number_are_followed_over_pages(rows, rules):
    body = pdf(page([HEAD, *WANTED[:3]], rules=rules), page([HEAD, *WANTED[3:]], rules=rules))
    assert rows(body, 'fields = { a.column = 1, b = { column = 2, type = "int" } }') == [
        row[:2] for row in WANTED
    ]


LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O<{'00' * 32}>/U<{'00' * 32}>>>/ID[<00><00>]"
UNREADABLE = {
    "scanned": pdf(PICTURE),
    "needs a password": pdf(text_at(1, 9, "x"), trailer=LOCKED),
    "cut off": MINUTES[:-200],
    "damaged": b"%PDF-1.4\nnothing\n%%EOF",
    "of 2,001 pages": pdf(*[""] * 2001),
}


@pytest.mark.parametrize("why", UNREADABLE)
def test_a_pdf_that_cannot_be_read_says_why(rows, value, extract, why):
    for read in (rows, lambda body: value(body, 'css = "body"')):
        with pytest.raises(Mismatch, match=f"The file cannot be read: .*{why}"):
            read(UNREADABLE[why])
    assert extract(UNREADABLE[why], 'follow = { css = "body", regex = "http.*", page = "p" }').links == []


def test_a_scanned_page_within_a_table_is_not_passed_over(rows):
    table = page([HEAD, *WANTED])
    assert rows(pdf(PICTURE, table, PICTURE)) == WANTED
    with pytest.raises(Mismatch, match="page 2, within the table, is a scan"):
        rows(pdf(table, PICTURE, table))


@pytest.mark.parametrize(
    "reading", ['each.rows = true\nfields.a.column = "Company"', 'fields.a.css = "body"']
)
def test_a_scanned_page_before_or_after_the_text_is_warned_of(extract, reading):
    table = page([HEAD, *WANTED])
    assert extract(pdf(table, ""), reading).notes == ()
    (note,) = extract(pdf(PICTURE, table, PICTURE), reading).notes
    assert "Nothing was read from pages 1, 3 of the PDF" in note


@pytest.mark.parametrize(
    ("spec", "wanted"),
    [
        ('css = "body"', "Minutes of 14 March 2030 Present: 9 Ends"),
        ("css = 'line', regex = 'Minutes of (.*)', type = 'date'", "2030-03-14"),
        ("css = 'page[number=\"2\"]'", "Ends"),
        ("xpath = \"substring-after(//line[starts-with(., 'Present')], ':')\", type = 'int'", 9),
        ('css = "h1", fallback = { css = "line" }', "Minutes of 14 March 2030"),
    ],
)
def test_a_pdfs_text_is_open_to_selectors(value, spec, wanted):
    assert value(MINUTES, spec) == wanted


@pytest.mark.parametrize(
    "fields",
    [
        'fields = { a.css = "h1", b.xpath = "//p/@id" }',
        'fields = { a = { css = "h1", required = true }, b.css = "body" }',
    ],
)
def test_a_page_type_for_html_opens_no_pdf(extract, monkeypatch, fields):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(BinaryBody, match="not a page but a PDF"):
        extract(MINUTES, fields)
    with pytest.raises(Mismatch, match=r"scrapeline\[documents]"):
        extract(MINUTES, 'fields.a.css = "body"')


def test_a_pdf_that_lacks_the_required_text_counts_as_a_file_and_so_pauses_nothing(value):
    with pytest.raises(Mismatch, match=f"^{BinaryBody.OPENING}a PDF, and in its text every required field"):
        value(MINUTES, "css = 'body', regex = 'Agenda', required = true")


def test_figures_on_a_rows_last_line_take_the_lines_above_them(rows):
    table = [HEAD, WANTED[0], ["The Amalgamated Widget\nCompany", "\n7", "\n2030-02-01"], WANTED[1]]
    found = rows(pdf(page(table, rules="none", padding=0)))
    assert found == [WANTED[0], ("The Amalgamated Widget Company", 7, "2030-02-01"), WANTED[1]]


def test_a_table_that_rules_off_only_some_rows_gives_them_all(rows):
    bands = [
        ["\n".join(map(str, column)) for column in zip(*two, strict=True)] for two in (WANTED[:2], WANTED[2:])
    ]
    assert rows(pdf(page([HEAD, *bands]))) == WANTED


def test_two_figures_in_one_cell_are_not_read_as_one(rows):
    assert "several figures" in rows(pdf(page([HEAD, ["Acme", "120\n450", "2030-01-01"], *WANTED])))[0]


def test_a_page_that_opens_with_a_word_among_its_figures_goes_on_with_the_table(rows):
    found = rows(pdf(page([HEAD, *WANTED]), page([["Elm", "unknown", "2030-01-01"], WANTED[0]])))
    assert "is not a number" in found[4] and found[5] == WANTED[0]
