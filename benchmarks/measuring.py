"""Runs a command as a user would, in a process of its own, and says what it took."""

import compileall
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import scrapeline

SCRAPELINE = Path(sys.executable).with_name("scrapeline")

TITLES = """
start = [{start}]
allow_private = true
limits.pages = 2_000_000
fetch = {{ rate = "{rate}", concurrency = {concurrency} }}

[pages.page]
follow = [{{ xpath = "//a/@href", match = '\\.html(#|$)', page = "page" }}]
fields.title = {{ xpath = "/html/head/title" }}
"""


@contextmanager
def project(start: str, *, rate: str = "unlimited", concurrency: int = 16) -> Iterator[Path]:
    """With one target, `site`, that follows every link to an .html page and keeps its title."""
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(scrapeline.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "targets").mkdir()
        (Path(name) / "targets/site.toml").write_text(
            TITLES.format(start=start, rate=rate, concurrency=concurrency)
        )
        yield Path(name)


def timed(*command: str | Path, cwd: Path | None = None) -> float:
    """Seconds of wall time, from the start of the process to its end."""
    began = time.monotonic()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.monotonic() - began


class Times(NamedTuple):
    wall: float
    cpu: float
    """Seconds of processor time, in the command and in the processes that it started."""


def measured(*command: str | Path, cwd: Path | None = None) -> Times:
    before = _cpu_of_children()
    return Times(timed(*command, cwd=cwd), _cpu_of_children() - before)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def printed(folder: Path, *arguments: str) -> Iterator[dict]:
    """The objects that a scrapeline command prints."""
    with subprocess.Popen([SCRAPELINE, *arguments], cwd=folder, stdout=subprocess.PIPE) as process:
        yield from map(json.loads, process.stdout)
    if process.returncode:
        sys.exit(f"scrapeline {' '.join(arguments)} exited with {process.returncode}.")


def megabytes(process: psutil.Process) -> float:
    """Its proportional set size, so that the sizes of several processes can be added."""
    with suppress(psutil.Error):
        return process.memory_full_info().pss / 10**6
    return 0.0
