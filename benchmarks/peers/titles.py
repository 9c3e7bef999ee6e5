"""What every peer does with a page, as quickly as we know how. Each is run as `SCRIPT START OUTPUT`."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from urllib.parse import urljoin

from lxml import etree

START, _OUTPUT = sys.argv[1:]
IN_FLIGHT = 16

_SITE = urljoin(START, "/")
_HREFS = etree.XPath("//a/@href[contains(., '.html')]", smart_strings=False)


class Titles:
    """Keeps its own set of seen links, so that a framework is handed each page only once."""

    def __init__(self, output: TextIO) -> None:
        self._output, self._seen = output, {START}

    def read(self, url: str, page: etree._Element) -> list[str]:
        """Writes the page's title, and returns the links that are new."""
        print(json.dumps({"url": url, "title": page.findtext(".//title")}), file=self._output)
        links = {urljoin(url, path) for path in {href.partition("#")[0] for href in _HREFS(page)}}
        new = [link for link in links - self._seen if link.startswith(_SITE) and link.endswith(".html")]
        self._seen.update(new)
        return new


@contextmanager
def recording() -> Iterator[Titles]:
    logging.disable(logging.CRITICAL)
    with Path(_OUTPUT).open("w") as output:
        yield Titles(output)
