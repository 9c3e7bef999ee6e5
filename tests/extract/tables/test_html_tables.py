import pytest

from scrapeline.extract.results import Mismatch

HEAD = "<tr><th>Company<th>Jobs<br>lost<th>Date</tr>"
ACME, BIRCH = "<tr><td>Acme<td>120<td>31 January 2030</tr>", "<tr><td>Birch<td>45<td>31 January 2030</tr>"
WANTED = [("Acme", 120, "2030-01-31"), ("Birch", 45, "2030-01-31")]

SAME = {
    "within a layout": f"<table><tr><td>Menu<td><table>{HEAD}{ACME}{BIRCH}</table></table>",
    "one table a month": f"<table>{HEAD}{ACME}</table><table><tr><td>Ad<td>1<td>2</table><table>{HEAD}{BIRCH}</table>",
    "a heading that stays put": f"<div><table>{HEAD}</table></div><div><table>{ACME}{BIRCH}</table></div>",
    "no tr": f"<table><thead>{HEAD[4:-5]}</thead><tbody>{ACME}{BIRCH}</tbody></table>",
    "all in thead": f"<table><thead>{HEAD}{ACME}{BIRCH}</thead><tbody></tbody></table>",
    "rowspan": f"<table>{HEAD}<tr><td>Acme<td>120<td rowspan=9>31 January 2030<tr><td>Birch<td>45</table>",
    "two rows": "<table><thead><tr><th rowspan=2>Company<th colspan=2>Notice<tr><th>Jobs lost<th>Date</thead>"
    f"<tbody>{ACME}{BIRCH}</table>",
    "units under the heading": "<table><tr><td rowspan=2>Company<td>Jobs lost<td rowspan=2>Date<tr><td>(persons)"
    f"{ACME}{BIRCH}</table>",
    "captions": f"<table>{HEAD}<tr><td colspan=3>North{ACME}<tr><td colspan=3>&nbsp;{BIRCH}</table>",
    "a footer": f"<table><thead>{HEAD}</thead><tfoot><tr><td>Total<td>165<td></tfoot><tbody>{ACME}{BIRCH}</table>",
    "marks": f"<table><tr><th>Company<sup>a</sup><th>Jobs lost ▲<th>Date<span hidden>sort</span>{ACME}{BIRCH}</table>",
    "a sort key and a footnote": f"<table>{HEAD}{ACME.replace('120', '<i hidden>7</i>120<sup>1</sup>')}{BIRCH}</table>",
    "a form and a template": f"<table>{HEAD}<form>{ACME}</form>{BIRCH}<template>{ACME}</template></table>",
    "after a warning": f"Warning: no session<br>\n<table>{HEAD}{ACME}{BIRCH}</table>",
    "a heading over a sign and its figure": "<table><tr><th>Company<th colspan=2>Jobs lost<th>Date"
    "<tr><td>Acme<td><td>120<td>2030-01-31<tr><td>Birch<td colspan=2>45<td>2030-01-31</table>",
}


@pytest.mark.parametrize("html", ["libxml2", "browser"])
@pytest.mark.parametrize("name", SAME)
def test_a_table_as_it_is_written_gives_the_records_of_a_plain_one(rows, name, html):
    assert rows(SAME[name], top=f'html = "{html}"') == WANTED


def test_css_chooses_a_table_or_what_holds_it(rows):
    body = f"<table>{HEAD}{ACME}</table><div><table id=b>{HEAD}{BIRCH}</table></div>"
    assert rows(body, each='css = "#b"') == rows(body, each='css = "div"') == WANTED[1:]
    with pytest.raises(Mismatch, match='css "#c" matches no <table>'):
        rows(body, each='css = "#c"')
    with pytest.raises(Mismatch, match="table 1 and table 2 could both be meant"):
        rows(body, "fields.a.column = 1")


def test_a_cells_link_and_attributes_and_its_row_are_open_to_fields(rows):
    body = "<table><tr><th>Name<th>Note<tr id=r><td><a href=/a title=Acme>A</a><td><table><tr><td>in</table></table>"
    fields = """fields.a = { column = "Name", type = "url" }
    fields.b = { column = "Name", attr = "title" }
    fields.c = { xpath = "@id" }
    fields.d = { column = "Note" }"""
    assert rows(body, fields) == [("https://shop.test/a", "Acme", "r", "in")]


def test_a_heading_over_two_filled_columns_is_refused(rows):
    body = "<table><tr><th rowspan=2>Town<th colspan=2>2030<tr><th>Men<th>Women<tr><td>Bath<td>1<td>2</table>"
    with pytest.raises(Mismatch, match='column = "2030 Women", or 3'):
        rows(body, 'fields = { a.column = "Town", b.column = "2030" }')


def test_spans_that_come_to_millions_of_cells_are_refused(rows, monkeypatch):
    monkeypatch.setattr("scrapeline.extract.tables.grid.MOST_CELLS", 50_000)
    with pytest.raises(Mismatch, match="spans over 50,000 cells"):
        rows("<table>" + "<tr><td colspan=999999 rowspan=0>x" * 100)
