"""What a command loads and starts before it does its work. The time that this takes is for the benchmarks."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.support.nursery import grow

pytestmark = pytest.mark.slow

HEAVY_LIBRARIES = [
    *(
        "apprise",
        "asyncio",
        "babel",
        "boto3",
        "botocore",
        "cryptography",
        "dateparser",
        "fastapi",
        "http.client",
    ),
    *(
        "jinja2",
        "jmespath",
        "parsel",
        "playwright",
        "price_parser",
        "pyarrow",
        "pygal",
        "requests",
        "rich",
        "scrapy",
    ),
    *("selectolax", "sqlalchemy", "ssl", "tomlkit", "urllib3"),
]
READERS_OF_PAGES = ["documents.document", "forms", "links", "pdf", "records", "tables", "values"]
OTHER_FEATURES = [
    *(
        "backends.aws",
        "client",
        "fetch.blocks.challenges",
        "loading",
        "renderer.protocol",
        "renderer.settings",
    ),
    *("repair", "stages.deliver.messages"),
]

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
        *HEAVY_LIBRARIES,
        *(
            f"scrapeline.extract.{name}" for name in READERS_OF_PAGES
        ),  # Only the parser's process needs these.
        *(f"scrapeline.{name}" for name in OTHER_FEATURES),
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


def test_the_quick_exit_keeps_the_status_and_runs_what_was_left_to_the_end():
    program = """
import atexit, sys, threading
from scrapeline import cli

def main():
    atexit.register(print, "tidied", end="")
    threading.Timer(0.1, print, ["thread"]).start()
    return 3

cli.main = main
sys.exit(cli.program())
"""
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}

    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=buffered)

    assert (done.returncode, done.stdout, done.stderr) == (3, "thread\ntidied", "")


def test_a_tool_that_was_loaded_before_the_command_gets_its_turn_at_the_end(workspace, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import atexit; atexit.register(print, 'saved')")
    workspace.target()

    said, _ = workspace.spawn("check", env=os.environ | {"PYTHONPATH": str(tmp_path)}).communicate()

    assert said.endswith("saved\n")
