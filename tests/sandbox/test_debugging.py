"""`breakpoint()` in a parser."""

import os
import pty
import select
import signal
import termios
import time

import pytest

from tests.support.scraping import crawl, values

PAGES = '[pages.p]\nparser = "code:parse"\n'
CODE = """
import pdb
def parse(page):
    price = 6 * 7
    {}
    yield dict(price=price)
"""


class Terminal:
    def __init__(self):
        self.keys, self.tty = pty.openpty()

    def read_until(self, text):
        seen = ""
        while text not in seen:
            assert select.select([self.keys], [], [], 60)[0], seen
            seen += os.read(self.keys, 4096).decode()

    def type(self, line):
        os.write(self.keys, f"{line}\n".encode())


def heed_ctrl_c():
    """A shell that starts the tests in the background ignores it, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def try_at_a_terminal(workspace):
    terminal = Terminal()

    def start(stop):
        workspace.write("parsers/code.py", CODE.format(stop))
        workspace.write("saved.html", "<h1>Tea</h1>")
        workspace.target(pages=PAGES, top='limits.parse_time = "3s"')
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.tty)
        process = workspace.spawn(
            "try", "plants", str(workspace.folder / "saved.html"), preexec_fn=heed_ctrl_c, **streams
        )
        terminal.read_until("(Pdb) ")
        return terminal, process

    yield start
    os.close(terminal.keys)
    os.close(terminal.tty)


def test_try_stops_at_a_breakpoint_for_longer_than_the_time_limit(try_at_a_terminal):
    terminal, process = try_at_a_terminal("breakpoint()")
    time.sleep(3.3)
    terminal.type("p page.css('h1::text').get() * 2, price")
    terminal.read_until("('TeaTea', 42)")
    terminal.type("c")
    terminal.read_until("Record 1 of 1")
    assert process.wait(30) == 0


def test_ctrl_c_at_the_debuggers_prompt_leaves_the_terminal_as_it_was(try_at_a_terminal):
    terminal, process = try_at_a_terminal("pdb.set_trace()")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) != 0
    assert termios.tcgetattr(terminal.tty)[3] & termios.ECHO


def test_a_run_passes_over_a_breakpoint(local_rig, site):
    site.pages["/"] = "<h1>Tea</h1>"
    crawl(local_rig, PAGES, code=CODE.format("breakpoint()"))
    assert values(local_rig) == [{"price": 42}]


def test_a_debugger_that_a_run_meets_all_the_same_fails_its_page_at_once(local_rig, site):
    site.pages["/"] = "<h1>Tea</h1>"
    crawl(local_rig, PAGES, code=CODE.format("pdb.set_trace()"))
    job = local_rig.jobs()["/"]
    assert (job.failure, "took over" in job.detail) == ("parser_error", False)
