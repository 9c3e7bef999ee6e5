"""A benchmark's checks must be able to fail."""

import pytest

from benchmarks.crawl import race
from benchmarks.measuring import Times


@pytest.mark.parametrize("ours", [[], [("/", "Another title")]])
def test_a_race_is_void_where_our_records_are_missing_or_differ(ours):
    crawlers = {
        "scrapeline": lambda start: (Times(1.0, 1.0), ours),
        "Scrapy": lambda start: (Times(9.0, 9.0), [("/", "Title")]),
    }
    with pytest.raises(SystemExit, match="records"):
        race(crawlers, "/", rounds=1)
