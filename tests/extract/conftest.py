import sys
import textwrap
import tomllib
from decimal import Decimal

import pytest

from scrapeline.extract.captures.capture import Capture
from scrapeline.extract.json_text import loads
from scrapeline.extract.page import Extractor
from scrapeline.extract.results import RequestInfo
from scrapeline.targets import Target

NEW_YEARS_EVE_2030 = 1924988400.0  # 23:00 UTC


@pytest.fixture
def extract(tmp_path):
    """Parses `body` with a page type "p", whose table is `page`."""

    def run(body, page, *, top="", url="https://shop.test/dir/page", content_type="text/html", asked=None):
        text = f'start = "https://shop.test/"\n{top}\n[pages.p]\n{page}\n[pages.other]'
        data = tomllib.loads(text, parse_float=Decimal) | {"name": "t"}
        target = Target.model_validate(data, context={"root": tmp_path})
        content = body.encode() if isinstance(body, str) else body
        capture = Capture(url, 200, (("content-type", content_type),), content, NEW_YEARS_EVE_2030)
        return Extractor(target, "p").extract(capture, asked or RequestInfo("p", url))

    return run


@pytest.fixture
def value(extract):
    """The value of one field, which must be valid."""

    def read(body, spec='css = "h1"', **options):
        (item,) = extract(body, f"fields.v = {{ {spec} }}", **options).items
        assert item.problems == ()
        return loads(item.values)["v"]

    return read


@pytest.fixture
def problem(extract):
    """The problem with one field, whose value must be null."""

    def read(body, spec, **options):
        (item,) = extract(body, f"fields.v = {{ {spec} }}", **options).items
        assert item.values == '{"v": null}'
        (only,) = item.problems
        return only

    return read


URL = "https://shop.test/dir/page"
HEAD = """
import dataclasses, datetime, decimal, enum
import pydantic
from scrapeline import File, Mismatch, Request, secret
"""
MODEL = """
class Tea(pydantic.BaseModel):
    name: str
    price: decimal.Decimal = pydantic.Field(gt=0)
    link: pydantic.HttpUrl | None = None
"""


@pytest.fixture
def parse(extract, tmp_path, monkeypatch):
    """Runs a parser whose body is `code`."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "parsers").mkdir()

    def run(code, body="<h1>Tea</h1>", page='parser = "shop:parse"', context="", more="", **options):
        function = "def parse(page):\n" + textwrap.indent(textwrap.dedent(code), "    ")
        (tmp_path / "parsers/shop.py").write_text(HEAD + MODEL + more + function, encoding="utf-8")
        try:
            return extract(body, page, asked=RequestInfo("p", URL, context=context), **options)
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "parsers"]:
                del sys.modules[name]

    return run
