"""Loads a large dataset into a PostgreSQL server of its own, changes one record in a hundred, and loads that.

python -m benchmarks.load [RECORDS]

Each figure is of the whole `scrapeline load` command. The server has its default settings, and is on this machine.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

import scrapeline
from benchmarks.publish import TARGET, page, pipeline_in
from scrapeline.backends.local import LocalStore
from scrapeline.datasets.rows import Row
from scrapeline.jobs.ids import record_id
from scrapeline.runs.events import EventKind
from scrapeline.stages.publish import PartWriter, event_of, new_manifest
from scrapeline.stages.schedule.opening import open_run
from scrapeline.storage.revisions import Revisions
from tests.support.databases import postgresql

LOAD = '[[load]]\ndatabase = { secret = "warehouse" }\ntable = "items"\n'
SECONDS = {"First load": 30.0, "1% changed": 3.0}
MOST_MB = 300
# Unlike ru_maxrss, this does not count what the parent held when it forked.
MEASURED = """
import sys
from scrapeline.cli import main
status = main(["load", "shop"])
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
sys.exit(status)
"""


def publish(folder: Path, records: int, day: int) -> None:
    """Writes the records of `benchmarks.publish` straight into a revision, and leaves its load to the command."""
    with closing(LocalStore(folder)) as store:
        pipeline = pipeline_in(store, folder)
        target, revisions = pipeline.project.target("shop"), Revisions(store.backend.blobs, "shop")
        run = open_run(pipeline, target)
        manifest = new_manifest(target, run.id, None, time.time())
        parts = PartWriter(revisions, manifest, None)
        ids = {record_id("shop", "item", f"https://shop.example/items/{n}"): n for n in range(records)}
        for id, number in sorted(ids.items()):
            row = Row.of(page(run, number, day * (number % 100 == 0), "")[1])
            parts.add(row, row)
            if parts.is_full:
                parts.flush(id)
        parts.flush(id)
        revisions.write_manifest(manifest)
        pipeline.states.update(
            "shop", lambda state: state.point_to(event_of(manifest, EventKind.PUBLISHED, 0))
        )


def load(folder: Path, url: sa.URL, title: str, mark: float) -> bool:
    """Returns whether it met its marks."""
    variables = os.environ | {"SCRAPELINE_SECRET_WAREHOUSE": url.render_as_string(hide_password=False)}
    before, began = os.times(), time.monotonic()
    done = subprocess.run(
        [sys.executable, "-c", MEASURED],
        cwd=folder,
        env=variables,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    took, after = time.monotonic() - began, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    said, peak = done.stdout.splitlines()
    print(f"{title}: {took:.1f} s, {cpu:.1f} s of CPU, {int(peak) / 1024:.0f} MB at the peak. {said}")
    return took <= mark and int(peak) / 1024 < MOST_MB


def main(records: int) -> None:
    compileall.compile_dir(Path(scrapeline.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name, postgresql(on_disk=True) as url:
        (Path(name) / "targets").mkdir()
        (Path(name) / "targets" / "shop.toml").write_text(TARGET + LOAD)
        met = []
        for day, (title, mark) in enumerate(SECONDS.items()):
            publish(Path(name), records, day)
            met.append(load(Path(name), url, title, mark))
            with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
                found = connection.exec_driver_sql("SELECT count(*), sum(price) FROM items").one()
            wanted = records, sum(n % 90 + 5.5 + day * (n % 100 == 0) for n in range(records))
            if tuple(found) != wanted:
                sys.exit(f"The table has {found} as its rows and the sum of their prices, and not {wanted}.")
    if not all(met):
        sys.exit(
            f"The marks are {' and '.join(f'{each:g} s' for each in SECONDS.values())}, under {MOST_MB} MB."
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
