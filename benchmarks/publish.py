"""Publishes a large dataset twice, and prints each publisher's time and peak memory.

python -m benchmarks.publish [RECORDS]
"""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from scrapeline.backends.local import LocalStore
from scrapeline.jobs.ids import job_id, record_id
from scrapeline.jobs.job import CaptureRef, Job, Transition
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import LOCAL_INTERVALS
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.lifecycle import finish_seeding
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.stages.publish.publisher import publish
from scrapeline.stages.schedule.opening import open_run
from scrapeline.stages.sweep.audit import audit
from scrapeline.targets import Project

TARGET = """
start = ["https://shop.example/"]
[pages.item]
fields.code = { css = "b", type = "int" }
fields.price = { css = "p", type = "price" }
fields.text = { css = "div" }
"""


def pipeline_in(store: LocalStore, folder: Path) -> Pipeline:
    return Pipeline(
        backend=store.backend, project=Project(folder), worker="benchmark", intervals=LOCAL_INTERVALS
    )


def page(run: Run, number: int, day: int, ending: str) -> tuple[Job, Record]:
    """A page of its own for each record, with about 1 KB of values. One price in ten changes daily."""
    url, capture = (
        f"https://shop.example/items/{number}",
        CaptureRef(f"captures/shop/{day}.warc.gz", number, 900),
    )
    shared = {
        "run": run.id,
        "target": "shop",
        "page": "item",
        "url": url,
        "capture": capture,
        "trace_id": "0" * 32,
    }
    job = Job(
        id=job_id(run.id, "item", url),
        scheduled_at=run.scheduled_at,
        parser_version="1",
        state=State.DONE,
        token="0",
        due=0,
        transitions=(Transition(State.DONE, run.opened_at),),
        max_attempts=4,
        records=1,
        **shared,  # type: ignore[arg-type]
    )
    text = " ".join(f"word{(number * step) % 9973}" for step in range(110)) + ending
    price = number % 90 + 5 + day * (number % 10 == 0)
    record = Record(
        id=record_id("shop", "item", url),
        values=f'{{"code": {number}, "price": {price}.50, "text": "{text}"}}',
        fetched_at=run.opened_at,
        job=job.id,
        worker="benchmark",
        parser_version="1",
        code_version="1",
        **shared,  # type: ignore[arg-type]
    )
    return job, record


def fill(folder: Path, records: int, day: int, ending: str = "") -> None:
    with closing(LocalStore(folder)) as store:
        pipeline = pipeline_in(store, folder)
        run = open_run(pipeline, pipeline.project.target("shop"))
        assert run
        for pages in chunks((page(run, number, day, ending) for number in range(records)), 5000):
            store.backend.jobs.add([job for job, _ in pages], limit=records)
            store.backend.records.put([record for _, record in pages])
        pipeline.runs.change(run.id, finish_seeding)
        audit(pipeline, replace(run, state=RunState.CRAWLING), Deadline(), stall_seconds=0)


def publish_alone(folder: Path) -> None:
    with closing(LocalStore(folder)) as store:
        pipeline, began, cpu = pipeline_in(store, folder), time.monotonic(), time.process_time()
        publish(pipeline, "shop", Deadline())
        run = pipeline.states.get("shop").run
        assert run and run.publication and not run.publication.is_held
    # Unlike ru_maxrss, this does not count what the parent held when it forked.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    took = f"{time.monotonic() - began:.0f} s, {time.process_time() - cpu:.0f} s of CPU"
    print(
        f"{run.publication.records:,} records, {run.publication.changes}: {took}, {peak:.0f} MB at the peak"
    )


def main(records: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "targets").mkdir()
        (Path(name) / "targets" / "shop.toml").write_text(TARGET)
        for day in range(2):
            fill(Path(name), records, day)
            subprocess.run([sys.executable, "-m", "benchmarks.publish", "--publish", name], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--publish"]:
        publish_alone(Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 200_000)
