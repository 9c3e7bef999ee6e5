"""A moment as captures, datasets and events write it."""

import pytest

from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.timestamps import iso


@pytest.mark.parametrize(
    ("moment", "text"),
    [
        (1_893_456_000.0, "2030-01-01T00:00:00.000Z"),
        (1_893_456_000.001, "2030-01-01T00:00:00.001Z"),
        (1_893_456_000.0126, "2030-01-01T00:00:00.013Z"),
        (1_893_455_999.9996, "2030-01-01T00:00:00.000Z"),
    ],
)
def test_a_moment_is_rounded_to_the_millisecond_and_a_stored_capture_gives_the_same(moment, text):
    capture, fields = warc.read(warc.encode(Capture("https://nursery.example/", 200, (), b"", moment), {}))
    assert iso(moment) == fields["WARC-Date"] == iso(capture.fetched_at) == text
