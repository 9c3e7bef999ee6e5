import pytest

from scrapeline.extract.json_text import loads

NOTICES = """
fields.company = { column = "Company", required = true }
fields.jobs = { column = "Jobs lost", type = "int" }
fields.day = { column = "Date", type = "date" }
"""


@pytest.fixture
def rows(extract):
    """Each record's values, or its problems if it has any. The Content-Type is always that of HTML."""

    def read(body, fields=NOTICES, each="", **options):
        items = extract(body, f"each = {{ rows = true{each and ', '}{each} }}\n{fields}", **options).items
        return [" ".join(item.problems) or tuple(loads(item.values).values()) for item in items]

    return read
