"""A project's Python, in the process that can be killed."""

import pytest

from scrapeline.jobs.states import State
from tests.support.nursery import grow
from tests.support.scraping import crawl, values

PAGES = """
[pages.index]
follow = { css = "li a", page = "plant" }
[pages.plant]
parser = "code:parse"
key = "code"
"""
POISONED = """
import os, signal, sys

def parse(page):
    code = int(page.css("#code::text").get())
    print("a parser's chatter")
    yield {"code": code}
    if code == 1:
        raise KeyError("no such shelf")
    if code == 2:
        sys.exit(0)
    if code == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    if code == 4:
        input()
"""


def test_a_parser_that_raises_or_ends_its_process_costs_one_job(rig, site):
    grow(site, 6)
    crawl(rig, PAGES, code=POISONED)
    dead = {path: job for path, job in rig.jobs().items() if job.state is State.DEAD}
    assert {path: job.failure for path, job in dead.items()} == {
        f"/plants/{n}": "parser_error" for n in (1, 2, 3, 4)
    }
    assert "ended its own process" in dead["/plants/3"].detail
    assert (rig.codes(), len(site.paths)) == ([0, 5], 7)


@pytest.mark.slow
def test_a_parser_that_hangs_is_ended_and_shows_where(local_rig, site):
    grow(site, 3)
    code = """
    import re
    def parse(page):
        if page.url.endswith("1"):
            re.match("(a+)+$", "a" * 99 + "b")
        yield {"code": int(page.url[-1])}
    """
    crawl(local_rig, PAGES, code=code, top='limits.parse_time = "3s"')
    detail = local_rig.jobs()["/plants/1"].detail
    assert ("took over 3 s (limits.parse_time)" in detail, 'code.py", line 5 in parse' in detail) == (
        True,
        True,
    )
    assert local_rig.codes() == [0, 2]


def test_a_process_that_a_parser_left_behind_does_not_hold_the_run(local_rig, site):
    grow(site, 2)
    code = """
    import os, signal
    def parse(page):
        if page.url.endswith("0"):
            if os.fork() == 0:
                signal.pause()
            os._exit(1)
        yield {"code": 1}
    """
    crawl(local_rig, PAGES, code=code)
    assert local_rig.codes() == [1]


def test_trace_has_the_traceback_and_the_mended_parser_needs_no_request(workspace, site):
    grow(site, 2)
    workspace.write("parsers/code.py", POISONED)
    workspace.target(pages=PAGES)
    workspace.run(expect=3)
    assert "chatter" not in workspace("jobs", "plants", "--json").out
    shown = workspace("trace", workspace.jobs()["/plants/1"]["id"]).out
    assert ('code.py", line 9, in parse' in shown, "KeyError: 'no such shelf'" in shown) == (True, True)
    workspace.write("parsers/code.py", POISONED.replace("code == 1", "code == 9"))
    workspace("dlq", "replay", "plants")
    assert (workspace.codes(), len(site.paths)) == ([0, 1], 3)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_package\ndef parse(page): ...", "No module named 'no_such_package'"),
        ("parse = 1", "not a function"),
    ],
)
def test_code_that_cannot_be_loaded_is_named_before_any_request(workspace, site, code, cause):
    workspace.write("parsers/code.py", code)
    workspace.target(pages=PAGES)
    assert (cause in workspace.run(expect=2).err, site.log) == (True, [])


def test_a_parser_may_import_the_projects_other_modules(local_rig, site):
    grow(site, 1)
    (local_rig.folder / "parsers").mkdir()
    (local_rig.folder / "parsers/shelves.py").write_text("SHELF = 7")
    code = """
    import shelves
    from .shelves import SHELF
    def parse(page):
        return {"code": SHELF + shelves.SHELF}
    """
    crawl(local_rig, PAGES, code=code)
    assert values(local_rig) == [{"code": 14}]
