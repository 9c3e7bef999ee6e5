"""The times that a parser sees."""

import os
from datetime import UTC, datetime

from scrapeline import Page
from tests.support.site import Answer, in_turn

URL = "https://shop.test/"
PARSER = 'def parse(page):\n    yield {"id": 1, "fetched": page.fetched_at, "downloaded": page.downloaded_at}'


def test_a_reparse_a_fixture_and_its_saved_page_keep_the_times_of_a_304(workspace, site):
    site.pages["/"] = in_turn(Answer("<h1>A</h1>", headers={"ETag": '"a"'}), Answer(status=304))
    workspace.write("parsers/times.py", PARSER)
    workspace.target(pages='[pages.p]\nparser = "times:parse"\nkey = "id"', top='timezone = "Asia/Tokyo"')
    records = []
    for command in ("run", "run", "run", "reparse"):
        workspace(command, "plants")
        records += workspace.records()
    first, _, third, reparsed = ([record["fetched"], record["downloaded"]] for record in records)
    assert third[0] > third[1] == first[1] == first[0]
    assert reparsed == third
    assert datetime.fromisoformat(third[0]) == datetime.fromisoformat(records[2]["_meta"]["fetched_at"])

    workspace("fixture", "add", "plants", records[-1]["_meta"]["id"])
    workspace("check")
    (saved,) = workspace.folder.glob("fixtures/plants/*/page.html")
    assert third[1] in saved.with_name("expected.json").read_text()
    page = Page.from_file(saved, URL, timezone="Asia/Tokyo")
    assert [page.fetched_at.isoformat(), page.downloaded_at.isoformat()] == third


def test_a_saved_page_has_the_time_that_is_given_or_else_its_files(tmp_path):
    (saved := tmp_path / "saved.html").write_text("<h1>A</h1>")
    os.utime(saved, (0, 86400))
    assert Page.from_file(saved, URL).fetched_at == datetime(1970, 1, 2, tzinfo=UTC)
    page = Page.from_file(
        saved, URL, fetched_at=datetime(2030, 12, 31, 23, tzinfo=UTC), timezone="Asia/Tokyo"
    )
    assert page.fetched_at.isoformat() == page.downloaded_at.isoformat() == "2031-01-01T08:00:00+09:00"
