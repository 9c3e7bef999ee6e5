"""What a command loads and starts before it does its work. The time that this takes is for the benchmarks."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.support.nursery import grow

pytestmark = pytest.mark.slow

HEAVY_LIBRARIES = """
    apprise asyncio babel boto3 botocore cryptography dateparser fastapi http.client jinja2 jmespath parsel
    playwright price_parser pyarrow pygal requests rich scrapy selectolax sqlalchemy ssl tomlkit urllib3
"""
# Only the parser's process needs these.
READERS_OF_PAGES = ["documents.document", "forms", "links", "pdf", "records", "tables", "values"]
OTHER_FEATURES = """
    backends.aws client fetch.blocks.challenges loading renderer.protocol renderer.settings repair
    stages.deliver.messages
"""

_REPORT_IMPORTS = """
import atexit, sys
from scrapeline.cli import main
atexit.register(lambda: print(*sys.modules))
sys.exit(main())
"""


def imported_by(*words):
    done = subprocess.run([sys.executable, "-c", _REPORT_IMPORTS, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_a_plain_run_imports_nothing_heavy_that_it_does_not_use(workspace, site):
    grow(site, 2)
    workspace.target()

    imported = imported_by(*workspace.options, "run", "plants")

    assert workspace.codes() == [0, 1]
    unwanted = {
        *HEAVY_LIBRARIES.split(),
        *(f"scrapeline.extract.{name}" for name in READERS_OF_PAGES),
        *(f"scrapeline.{name}" for name in OTHER_FEATURES.split()),
    }
    assert "scrapeline.runner" in imported
    assert not imported & unwanted, "Import these where they are used. `python -X importtime` shows who asks."


def test_help_imports_only_the_arguments():
    imported = imported_by("--help")

    assert "scrapeline.cli.arguments" in imported
    assert not imported & {"pydantic", "msgspec", "subprocess", "scrapeline.operations"}


def test_a_run_that_is_refused_leaves_no_parser_behind(workspace):
    before = set(psutil.Process().children(recursive=True))

    workspace("run", "missing", "--project", str(workspace.folder / "nowhere"), expect=2)

    assert not [child for child in set(psutil.Process().children(recursive=True)) - before if _leads(child)]


def _leads(process):
    """A parser leads a session of its own."""
    try:
        return os.getsid(process.pid) == process.pid
    except ProcessLookupError:
        return False
