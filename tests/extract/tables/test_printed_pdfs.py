"""What browsers, spreadsheets and report writers do to a table when they print it."""

import pytest

from scrapeline.extract.pdf import streams
from scrapeline.extract.results import UnreadableFile
from tests.support.documents import drawn_table, pdf, text_at

HEAD = ["Company", "Jobs lost", "Date"]
ROWS = [(f"Mill {letter}", 100 + n, f"2030-01-1{n}") for n, letter in enumerate("ABCDEF")]
LONG = ["The Amalgamated Widget and", "Sprocket Company of the North", "Limited"]
OTHER = [["Sector", "Sites", "Since"], ["Mining", 2, "2029-01-01"], ["Retail", 3, "2029-01-02"]]

each_ruling = pytest.mark.parametrize("rules", ["grid", "across", "none"])
with_or_without_heading = pytest.mark.parametrize("again", [[HEAD], []], ids=["repeated", "once"])


@each_ruling
@with_or_without_heading
def test_a_running_header_and_footer_are_no_rows(rows, rules, again):
    def margins(number):
        header = text_at(44, 40, "Ministry of Work") + text_at(364, 40, "Notices 2030")
        return header + text_at(44, 800, "notices.html") + text_at(364, 800, f"{number}/2")

    first, second = drawn_table([HEAD, *ROWS[:3]], rules=rules), drawn_table(again + ROWS[3:], rules=rules)
    assert rows(pdf(margins(1) + first, margins(2) + second)) == ROWS


@each_ruling
def test_equal_rows_at_one_place_on_two_pages_are_both_kept(rows, rules):
    table = drawn_table([HEAD, *ROWS], rules=rules)
    assert rows(pdf(table, table)) == ROWS * 2


@each_ruling
@with_or_without_heading
def test_a_row_that_a_page_break_cuts_is_one_record(rows, rules, again):
    first = drawn_table([HEAD, *ROWS[:3], [LONG[0], 7, "2030-02-01"]], rules=rules, top=680)
    second = drawn_table([*again, ["\n".join(LONG[1:]), "", ""], *ROWS[3:]], rules=rules)
    assert rows(pdf(first, second)) == [*ROWS[:3], (" ".join(LONG), 7, "2030-02-01"), *ROWS[3:]]


@pytest.mark.parametrize(("name", "top"), [(LONG[0], 100), ("Elm", 680)], ids=["room below", "room beside"])
def test_a_row_with_no_figures_at_a_pages_top_stays_apart_from_one_that_had_room(rows, name, top):
    first = drawn_table([HEAD, [LONG[1], 1, "2030-02-01"], *ROWS[:2], [name, 7, "2030-02-01"]], top=top)
    found = rows(pdf(first, drawn_table([HEAD, ["Oak", "", ""], *ROWS[3:]])))
    assert found[3:5] == [(name, 7, "2030-02-01"), ("Oak", None, None)]


@pytest.mark.parametrize("spacing", [12, 24])
def test_cells_that_are_centred_take_the_lines_above_and_below(rows, spacing):
    drawing, y, wanted = drawn_table([HEAD], rules="none"), 142, []
    for count, (_, jobs, day) in zip([2, 3, 1, 2, 2, 3], ROWS, strict=True):
        drawing += "".join(text_at(44, y + spacing * n, line) for n, line in enumerate(LONG[:count]))
        middle = y + spacing * (count - 1) / 2
        drawing += text_at(204, middle, jobs) + text_at(364, middle, day)
        y += spacing * count + 4
        wanted.append((" ".join(LONG[:count]), jobs, day))
    assert rows(pdf(drawing)) == wanted


def test_figures_that_are_nearer_to_the_next_heading_keep_their_own(rows):
    drawing = drawn_table([HEAD, *([name, "", ""] for name, _, _ in ROWS)], rules="none")
    for n, (_, jobs, day) in enumerate(ROWS):
        drawing += text_at(342, 136 + 22 * n, jobs) + text_at(450, 136 + 22 * n, day)
    assert rows(pdf(drawing)) == ROWS


@pytest.mark.parametrize("rules", ["across", "none"])
@pytest.mark.parametrize("below", [[["Table 1: Notices", "", ""]], [["Sectors", "", ""], *OTHER]])
def test_a_caption_or_another_table_close_below_gives_no_rows(rows, rules, below):
    assert rows(pdf(drawn_table([HEAD, *ROWS, *below], rules=rules))) == ROWS


def test_a_ruled_table_may_have_one_column(rows):
    names = [row[:1] for row in ROWS]
    assert rows(pdf(drawn_table([HEAD[:1], *names])), 'fields.company.column = "Company"') == names


def test_a_page_that_is_damaged_within_loses_no_rows_silently(rows):
    body = pdf(drawn_table([HEAD, *ROWS]))
    place = body.index(b"endstream") - 60
    with pytest.raises(UnreadableFile, match="damaged"):
        rows(body[:place] + bytes(20) + body[place + 20 :])


def test_pages_that_unpack_past_the_limit_are_refused(rows, monkeypatch):
    monkeypatch.setattr(streams, "MOST_UNPACKED", 10**6)
    with pytest.raises(UnreadableFile, match="unpack to over 1 MB"):
        rows(pdf(" " * 2 * 10**6))


def test_a_cut_row_with_no_rule_between_it_and_the_heading_loses_no_page(rows):
    first = drawn_table([HEAD, *ROWS[:3], [LONG[0], 7, "2030-02-01"]], top=680)
    second = drawn_table([[f"Company\n{LONG[2]}", *HEAD[1:]], *ROWS[3:]])
    assert rows(pdf(first, second)) == [*ROWS[:3], (f"{LONG[0]} {LONG[2]}", 7, "2030-02-01"), *ROWS[3:]]
