"""Crawls three sites with scrapeline, three tuned peers and a bare loop, in turn, and compares records and times.

    scripts/uv run --all-extras python -m benchmarks.crawl [--rounds 3] [--site NAME]

It exits with 1 if the records differ, or if scrapeline misses its mark against the fastest peer.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from uv import find_uv_bin

from benchmarks.measuring import SCRAPELINE, Times, measured, printed, project
from benchmarks.sites import POSTGRESQL, PYTHON, served

PEERS = ("Scrapy", "Crawlee", "Scrapling")
SCRIPTS = Path(__file__).with_name("peers")
SITES = {
    # The manual, its copies, and how many times as fast as the fastest peer we mean to be.
    "PostgreSQL": (POSTGRESQL, 1, 1.0),
    "Python": (PYTHON, 1, 1.0),
    "PostgreSQL x 10": (POSTGRESQL, 10, 1.25),
}

Titles = list[tuple[str, str]]
Crawler = Callable[[str], tuple[Times, Titles]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--site", action="append", choices=SITES, help="may be repeated; default: all")
    args = parser.parse_args()
    crawlers: dict[str, Crawler] = {
        "scrapeline": ours,
        **{peer: partial(theirs, *installed(f"with_{peer.lower()}.py")) for peer in PEERS},
        "bare loop": partial(theirs, sys.executable, SCRIPTS / "bare.py"),
    }
    missed = False
    for site in args.site or SITES:
        manual, copies, mark = SITES[site]
        with served(manual, copies) as start:
            pages, medians = race(crawlers, start, args.rounds)
        print(f"{site}, {pages:,} pages\n{'median seconds':>16}{'wall':>8}{'CPU':>8}")
        for name, took in medians.items():
            print(f"{name:>16}{took.wall:8.2f}{took.cpu:8.2f}")
        fastest = min(PEERS, key=lambda peer: medians[peer].wall)
        ratio = medians[fastest].wall / medians["scrapeline"].wall
        missed |= ratio < mark
        print(f"{ratio:.2f} times as fast as {fastest}, the fastest peer. The mark is {mark}.\n", flush=True)
    return int(missed)


def race(crawlers: dict[str, Crawler], start: str, rounds: int) -> tuple[int, dict[str, Times]]:
    """The number of records, on which all must agree, and each crawler's median times."""
    rounds_of: dict[str, list[Times]] = {name: [] for name in crawlers}
    expected = None
    for _ in range(rounds):
        for name, crawl in crawlers.items():
            took, titles = crawl(start)
            rounds_of[name].append(took)
            found = sorted((url, " ".join(title.split())) for url, title in titles)
            if not found:
                sys.exit(f"{name} has no records.")
            if found != (expected := expected or found):
                differing = sorted(set(found) ^ set(expected))[:4]
                sys.exit(f"{name} has {len(found)} records, and scrapeline {len(expected)}: {differing}")
    return len(expected), {name: _medians(times) for name, times in rounds_of.items()}


def _medians(times: list[Times]) -> Times:
    return Times(median(took.wall for took in times), median(took.cpu for took in times))


def ours(start: str) -> tuple[Times, Titles]:
    """The time includes publishing the dataset."""
    with project(json.dumps(start)) as folder:
        took = measured(SCRAPELINE, "run", "site", cwd=folder)
        return took, [(row["_meta"]["url"], row["title"]) for row in printed(folder, "export", "site")]


def theirs(python: str, script: Path, start: str) -> tuple[Times, Titles]:
    with tempfile.TemporaryDirectory() as name:
        took = measured(python, script, start, "titles.jsonl", cwd=Path(name))
        rows = map(json.loads, (Path(name) / "titles.jsonl").read_text().splitlines())
        return took, [(row["url"], row["title"]) for row in rows]


def installed(name: str) -> tuple[str, Path]:
    """Each peer has an environment of its own, which its script describes."""
    uv, script = find_uv_bin(), SCRIPTS / name
    subprocess.run([uv, "sync", "--quiet", "--compile-bytecode", "--script", script], check=True)
    return subprocess.check_output([uv, "python", "find", "--script", script], text=True).strip(), script


if __name__ == "__main__":
    sys.exit(main())
