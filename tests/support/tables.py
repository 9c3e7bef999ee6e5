"""Records for an export's writers, with no run behind them."""

from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.operations.datasets.formats import Declared, RecordTable


def table_of(records, *pages, fields=None, **declared):
    """The records are of the first of `pages`, each of which is a page type's columns."""
    meta = {"page": "0", "parser_version": "now", "fetched_at": "2030-01-01T12:00:00.250Z"}
    # The ids look like dates, and must stay text.
    rows = [Row(json_text._dump(r), meta | {"id": f"2030-01-{n:02}"}) for n, r in enumerate(records, 1)]
    by_page = {str(number): columns for number, columns in enumerate(pages)}
    return RecordTable(lambda: rows, Declared(by_page, dict.fromkeys(by_page, "now"), **declared), fields)
