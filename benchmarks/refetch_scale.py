"""Takes many known pages through two adaptive runs with no HTTP, and prints each step's time and peak memory.

python -m benchmarks.refetch_scale [PAGES]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.publish import pipeline_in
from scrapeline.backends.local import LocalStore
from scrapeline.extract.results import Link
from scrapeline.jobs.ids import job_id
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import Candidate
from scrapeline.pipeline.known_pages import KnownPages
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.lifecycle import finish_seeding
from scrapeline.runs.states import RunState
from scrapeline.stages.publish.publisher import publish
from scrapeline.stages.schedule.opening import open_run
from scrapeline.stages.sweep.audit import audit

TARGET = """
start = ["https://shop.example/"]
[pages.item]
refetch = "adaptive"
"""
"""It has no fields, since `benchmarks.publish` measures the records."""
INVOCATION_SECONDS = 10


def crawl(pipeline: Pipeline, pages: int) -> Iterator[str]:
    target = pipeline.project.target("shop")
    run = open_run(pipeline, target)
    assert run
    known, requested = KnownPages(pipeline, target, run), 0
    urls = (f"https://shop.example/{number}" for number in range(pages))
    links = (Candidate(job_id(run.id, "item", url), Link(url, url, "", "item", "normal")) for url in urls)
    done = Job(
        id="",
        run=run.id,
        target="shop",
        page="item",
        url="",
        scheduled_at=run.scheduled_at,
        trace_id="",
        parser_version=target.parser_version("item"),
        state=State.DONE,
        token="0",
        due=0,
        transitions=(),
        max_attempts=1,
    )
    for number, batch in enumerate(chunks(links, 2000)):
        wanted, _ = known.sift(batch)
        if run.base and not number:
            yield "has chosen"
        # One page in ten has changed.
        jobs = [
            done.but(id=each.id, checksum=bool(run.base) * each.link.url.endswith("0")) for each in wanted
        ]
        requested += len(pipeline.backend.jobs.add(jobs, limit=pages).created)
    pipeline.runs.change(run.id, finish_seeding)
    audit(pipeline, replace(run, state=RunState.CRAWLING), Deadline(), stall_seconds=0)
    yield f"has stored {requested:,} jobs"


def publish_in_steps(pipeline: Pipeline, _: int) -> Iterator[str]:
    invocations = 0
    while (run := pipeline.states.get("shop").run) and run.is_open:
        publish(pipeline, "shop", Deadline(pipeline.clock.now() + INVOCATION_SECONDS))
        invocations += 1
    yield f"has published, in {invocations} invocations of {INVOCATION_SECONDS} s"


STEPS = {"crawl": crawl, "publish": publish_in_steps}


def step_alone(step: str, folder: Path, pages: int) -> None:
    with closing(LocalStore(folder)) as store:
        began = time.process_time()
        for what in STEPS[step](pipeline_in(store, folder), pages):
            peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
            print(
                f"  {what}: {time.process_time() - began:.0f} s of CPU, {peak:.0f} MB at the peak", flush=True
            )


def main(pages: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "targets").mkdir()
        (Path(name) / "targets" / "shop.toml").write_text(TARGET)
        for run in (1, 2):
            print(f"Run {run}, of {pages:,} pages", flush=True)
            for step in STEPS:
                subprocess.run([sys.executable, "-m", __spec__.name, step, name, str(pages)], check=True)


if __name__ == "__main__":
    if len(sys.argv) == 4:
        step_alone(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
