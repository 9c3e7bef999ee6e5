"""Equal rows of a table that has no key."""

import pytest

EACH = '[pages.p]\neach = { css = "li" }\nfields.name = { css = "b" }\n'
PARSER = '[pages.p]\nparser = "code:parse"\n'


def table(names):
    return "".join(f"<li><b>{name}</b>" for name in names)


@pytest.mark.parametrize("pages", [EACH, PARSER])
def test_they_are_merged_with_a_hint_or_kept_under_ids_that_other_rows_do_not_move(workspace, site, pages):
    def ids_after_a_run(names):
        site.pages["/"] = table(names)
        assert "duplicates" not in workspace.run().said
        return {record["_meta"]["id"] for record in workspace.records()}

    workspace.write(
        "parsers/code.py", "def parse(page):\n    return [{'name': n} for n in page.css('b::text').getall()]"
    )
    workspace.target(pages=pages)
    site.pages["/"] = table("aabac")
    assert (
        'keep 3 of these 5 records, since some are equal. To keep each, set duplicates = "keep"'
        in workspace("try", "plants", site.url).said
    )
    assert 'their page: 2. To keep each, set duplicates = "keep" under [pages.p]' in workspace.run().said
    merged = {record["_meta"]["id"] for record in workspace.records()}

    workspace.target(pages=pages + 'duplicates = "keep"')
    kept, moved, grown = map(ids_after_a_run, ("aabac", "cbaaa", "adcbaaa"))
    assert merged < kept == moved < grown
    assert (len(merged), len(kept), len(grown)) == (3, 5, 7)


def test_equal_rows_of_two_pages_are_one_with_a_note_until_a_field_tells_the_pages_apart(workspace, site):
    site.pages |= {"/": table("abb") + "<a href=/2></a>", "/2": table("bc")}
    pages = EACH + 'duplicates = "keep"\nfollow = [{ css = "a", page = "p" }]\n'
    workspace.target(pages=pages)
    assert "equal rows of two different pages are still one record" in workspace.run().said
    assert len(workspace.records()) == 4

    workspace.target("seeds", pages=pages + 'fields.page = { response = "url" }')
    assert "equal rows" not in workspace.run(name="seeds").said
    assert len(workspace.records(name="seeds")) == 5


def test_with_a_key_there_are_none_to_keep(workspace):
    workspace.target(pages=EACH + 'key = "name"\nduplicates = "keep"')
    assert "remove key" in workspace("check", expect=2).said
