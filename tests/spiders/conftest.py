from contextlib import closing

import pytest

from scrapeline.sandbox import Sandbox


@pytest.fixture(scope="package")
def warm_sandbox():
    """Shared, since importing Scrapy takes longer than most of these runs."""
    with closing(Sandbox()) as sandbox:
        yield sandbox
