"""Crawls a site that does not change 30 times, and prints the disk that captures take, with and without sharing.

    scripts/uv run python -m benchmarks.storage [RUNS]

`fetch.conditional = false` stands for no sharing, since it makes each run ignore the one before.
"""

import sys
from pathlib import Path

from benchmarks.measuring import SCRAPELINE, project, timed
from benchmarks.sites import POSTGRESQL, PYTHON, served


def main(runs: int) -> None:
    shown = sorted({1, 2, 3, runs})
    print(f"MB of captures after run {shown}, and of all that is stored after the last")
    for name, manual in (("PostgreSQL", POSTGRESQL), ("Python", PYTHON)):
        for is_shared in (False, True):
            with served(manual) as start, project(f'"{start}"') as folder:
                if not is_shared:
                    target = folder / "targets/site.toml"
                    target.write_text(
                        target.read_text().replace("fetch = {", "fetch = { conditional = false,")
                    )
                sizes = []
                for _ in range(runs):
                    timed(SCRAPELINE, "run", "site", cwd=folder)
                    sizes.append(megabytes_on_disk(folder / ".scrapeline/captures"))
                figures = [*(sizes[run - 1] for run in shown), megabytes_on_disk(folder / ".scrapeline")]
            label = f"{name}'s manual, {'shared' if is_shared else 'not shared'}"
            print(f"{label:32}", *(f"{figure:7.1f}" for figure in figures), flush=True)


def megabytes_on_disk(folder: Path) -> float:
    """In whole blocks, as `du` counts."""
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * 512 / 10**6


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
