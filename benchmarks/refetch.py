"""Compares the staleness that `refetch = "adaptive"` leaves with that of a rotation, on a history of changes.

python -m benchmarks.refetch HISTORY

HISTORY is JSON: {"days": 965, "pages": [[the days on which a page changed], ...]}. Made-up histories follow it.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

from tests.support.changing import play

History = list[list[int]]
Dates = Callable[[int, int], int]
PAGES, RUNS = 300, 200


def made_up(rate: Callable[[int, int], float]) -> History:
    random = Random(1)
    pages = [[run for run in range(1, RUNS) if random.random() < rate(page, run)] for page in range(PAGES)]
    random.shuffle(pages)
    return pages


SHAPES: dict[str, Callable[[int, int], float]] = {
    "All alike, 3% a run": lambda page, run: 0.03,
    "All alike, 0.02% a run": lambda page, run: 0.0002,
    "All change in every run": lambda page, run: 1,
    "Rates from 0.1% to 100%": lambda page, run: 10 ** (-3 * page / PAGES),
    "A tenth always, the rest never": lambda page, run: page % 10 == 0,
    "A third always, the rest 3%": lambda page, run: 1 if page % 3 == 0 else 0.03,
    "A busy tenth, another every 50 runs": lambda page, run: 0.4 if page % 10 == run // 50 else 0.003,
    "A tenth weekly": lambda page, run: (page + run) % 7 == 0 if page % 10 == 0 else 0.003,
    "A busy tenth, and all every 60 runs": lambda page, run: 1 if run % 60 == 0 else 0.4 * (page % 10 == 0),
}


DATES: dict[str, Dates] = {
    "With a sitemap whose dates are right": lambda version, run: version,
    "With one that always says today": lambda version, run: run,
}


def report(name: str, history: History, runs: int, share: str = "20%", dates: Dates | None = None) -> None:
    played = play(history, runs, share, dates)
    figures = f"{played.stale:.2%} | {played.expected:.2%} | {played.rotation:.2%}"
    print(f"| {name} | {share} | {figures} | {played.stale / played.rotation:.2f} |", flush=True)


def main(path: Path) -> None:
    written = json.loads(path.read_text())
    pages, days = written["pages"], written["days"]
    half = days // 2
    later = [[day - half for day in page if day > half] for page in pages]
    print("| History | Share | Stale | Expected | Rotation | Ratio |\n|---|---|---|---|---|---|")
    report("Tuned on: even pages, first half", pages[::2], half)
    report("Held out: odd pages, second half", later[1::2], days - half)
    for share in ("5%", "10%", "50%"):
        report("The same", later[1::2], days - half, share)
    for name, dates in DATES.items():
        report(name, later[1::2], days - half, dates=dates)
    report("All of it", pages, days)
    for name, rate in SHAPES.items():
        report(name, made_up(rate), RUNS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
