"""A body that is a file, whatever its Content-Type says."""

import gzip
import io
import random
import zipfile

import pytest

from scrapeline.extract.captures.capture import Capture
from scrapeline.extract.results import Mismatch, RequestInfo
from scrapeline.extract.rules import rule_holds
from scrapeline.targets import BlockRule

PAGE = "<h1>Fern</h1><a href=/next>more</a>"
PDF = b"%PDF-1.4\n1 0 obj\n" + PAGE.encode()


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("page.html", f"<html>{PAGE}")
    return buffer.getvalue()


FILES = {
    "a PDF": b"\r\n" + PDF,
    "a PNG image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "a JPEG image": b"\xff\xd8\xff\xe0\0\x10JFIF",
    "a GIF image": b"GIF89a\x01\0\x01\0",
    "a WebP image": b"RIFF\x24\0\0\0WEBPVP8 ",
    "audio or video": b"\0\0\0\x18ftypmp42",
    "a font": b"wOF2\0\x01\0\0",
    "a zip file": zipped(),
    "a gzip file": gzip.compress(PAGE.encode()),
    "an SQLite database": b"SQLite format 3\0" + bytes(500),
    "binary data": random.Random(1).randbytes(3000),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_is_a_mismatch_that_says_what_it_is(extract, kind):
    with pytest.raises(Mismatch, match=f"not a page but {kind}"):
        extract(FILES[kind], 'fields.v.css = "h1"')


@pytest.mark.parametrize(
    "spec", ['xpath = "."', 'jsonld = "A.b"', 'json = "a"', 'script = "script", json = "a"']
)
def test_no_kind_of_selector_reads_a_file(value, spec):
    with pytest.raises(Mismatch, match="a PDF"):
        value(PDF, spec)


@pytest.mark.parametrize(
    "body",
    [
        PAGE.encode("utf-16"),
        PAGE.encode("utf-16-le"),
        f"Stock list {PAGE}".encode("utf-16-be"),
        b"\0\x01\x02\x03\x04" + PAGE.encode(),
        b"Notice\x08: " + PAGE.encode() + b"\0" * 500,
        b"<p>" + b"\x02" * 200 + b"</p>" + PAGE.encode(),
        b"BMW parts\x01 " + PAGE.encode(),
        b"a\x01b\x02" * 20 + PAGE.encode(),
        b"GIF89a is a format " + PAGE.encode(),
        b"<p>%PDF-1.4</p>" + PAGE.encode(),
    ],
    ids=lambda body: repr(body[:12]),
)
@pytest.mark.parametrize("content_type", ["application/octet-stream", "application/pdf"])
def test_text_is_read_whatever_it_is_sent_as(value, body, content_type):
    assert value(body, content_type=content_type) == "Fern"


def test_a_pdf_after_a_servers_warning_is_a_file(value):
    with pytest.raises(Mismatch, match="a PDF"):
        value(b"<br />\n<b>Warning</b>: headers already sent<br />\n" + PDF + b"\n%%EOF\n")


def test_a_page_type_of_links_alone_finds_none_in_a_file(extract):
    found = extract(PDF, 'follow = { css = "a", page = "p" }\npaginate = { param = "n", more.css = "a" }')
    assert (found.items, found.links) == ([], [])


def test_a_record_that_takes_nothing_from_the_body_is_kept(value):
    assert value(PDF, 'carried = "title"', asked=RequestInfo("p", context='{"title": "Prices"}')) == "Prices"


def test_a_block_rule_does_not_hold_for_a_file():
    assert not rule_holds(BlockRule(css="h1"), Capture("https://shop.test/", 200, (), PDF, 0))
