"""Crawls many hosts with the real handlers in the rehearsal, and compares the pace with the most that is allowed.

    python -m benchmarks.aws_many_hosts [CASE ...]

Each case takes two minutes. It exits with 1 if one is under 80%, or a host's limits are passed. Linux only.
"""

import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import boto3
from botocore.config import Config

from benchmarks.aws_cost_crawl import deployed, pipeline_of
from benchmarks.aws_cost_ledger import Ledger
from benchmarks.sites import free_port
from scrapeline.jobs.states import LIVE, State
from scrapeline.targets import Project

INTERVAL, CONCURRENCY, LATENCY, SECONDS, MARK = 10.0, 2, 0.2, 80, 0.8
REQUESTS = int(SECONDS / INTERVAL)
"""That a host is allowed in that time, robots.txt among them."""
_JITTER = 0.5
"""Between a request's start and its arrival, on a busy machine."""
_TROUBLES = {
    "slow": (25.0, "200 OK"),
    "down": (0.0, "503 Service Unavailable"),
    "backing off": (0.0, "429 Too Many Requests\r\nRetry-After: 600"),
}


class Case(NamedTuple):
    pages: list[int]
    """Of each host."""
    order: str = "sorted"
    troubles: tuple[str, ...] = ()
    """Of the first hosts, which do not count towards the pace."""


CASES = {
    "two": Case([80] * 2),
    "sorted": Case([REQUESTS - 1] * 50),
    "shuffled": Case([REQUESTS - 1] * 50, "shuffled"),
    "linked": Case([REQUESTS - 1] * 50, "linked"),
    "huge": Case([200] + [REQUESTS - 1] * 20),
    "troubled": Case([70] * 3 + [REQUESTS - 1] * 20, troubles=tuple(_TROUBLES)),
    "tiny": Case([1] * 150),
}
TARGET = """
start = [{{ file = "{name}.txt", page = "page" }}]
hosts = {hosts}
allow_private = true
fetch = {{ rate = "{rate}/min", concurrency = {concurrency} }}

[pages.page]
follow = [{{ css = "a", page = "page" }}]
fields.title = {{ css = "title" }}
"""


class Sites:
    """One case's hosts, which are loopback addresses of its own."""

    def __init__(self, number: int, name: str, port: int) -> None:
        self.name, self.case, self.port = name, CASES[name], port
        self.hosts = [f"127.0.{number}.{1 + each}" for each in range(len(self.case.pages))]
        self.urls = [
            f"http://{host}:{port}/{page}"
            for host, pages in zip(self.hosts, self.case.pages, strict=True)
            for page in range(pages)
        ]
        self.starts: dict[str, list[float]] = defaultdict(list)
        self.most_in_flight, self._in_flight = 0, Counter[str]()

    def write_target(self, project: Path) -> None:
        hosts = json.dumps([f"{host}:{self.port}" for host in self.hosts])
        target = TARGET.format(
            name=self.name, hosts=hosts, rate=round(60 / INTERVAL), concurrency=CONCURRENCY
        )
        (project / f"targets/{self.name}.toml").write_text(target)
        shuffled = random.Random(0).sample(self.urls, len(self.urls))
        urls = {"sorted": self.urls, "shuffled": shuffled, "linked": self.urls[:1]}[self.case.order]
        (project / f"{self.name}.txt").write_text("\n".join(urls))

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        trouble = dict(zip(self.hosts, self.case.troubles, strict=False)).get(host, "")
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                self.starts[host].append(time.monotonic())
                self._in_flight[host] += 1
                self.most_in_flight = max(self.most_in_flight, self._in_flight[host])
                latency, status = _TROUBLES.get("" if b"robots" in request else trouble, (LATENCY, "200 OK"))
                await asyncio.sleep(latency)
                self._in_flight[host] -= 1
                has_links = self.case.order == "linked" and host == self.hosts[0] and b" /0 " in request
                body = "<title>A page</title>" + "".join(
                    f'<a href="{url}"></a>' for url in self.urls if has_links
                )
                head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}"
                writer.write(f"{head}\r\n\r\n{body}".encode())
        writer.close()

    def began_at(self) -> float | None:
        """The time of the first request, or of the one whose answer has the links."""
        if self.case.order == "linked":
            return next(iter(self.starts[self.hosts[0]][1:]), None)
        return min((starts[0] for starts in self.starts.values() if starts), default=None)

    def pace(self, until: float) -> tuple[int, int]:
        """The requests that the sound hosts got, and the most that they could have."""
        sound = list(zip(self.hosts, self.case.pages, strict=True))[len(self.case.troubles) :]
        made = sum(min(sum(start < until for start in self.starts[host]), REQUESTS) for host, _ in sound)
        return made, sum(min(1 + pages, REQUESTS) for _, pages in sound)

    def shortest_gap(self) -> float:
        gaps = (late - early for starts in self.starts.values() for early, late in pairwise(starts))
        return min(gaps, default=INTERVAL)


def _invoke(function: str, event: object) -> None:
    functions = boto3.client("lambda", config=Config(read_timeout=300))
    functions.invoke(FunctionName=f"scrapeline-dev-{function}", Payload=json.dumps(event))


async def crawl(sites: Sites) -> bool:
    """Returns whether it met the marks."""
    server = await asyncio.start_server(sites.answer, sites.hosts, sites.port)
    await asyncio.to_thread(_invoke, "scheduler", {"target": sites.name, "scheduled_at": int(time.time())})
    give_up = time.monotonic() + SECONDS
    while (began := sites.began_at()) is None:
        assert time.monotonic() < give_up, "No request was made."
        await asyncio.sleep(1)
    # On AWS the sweep comes once a minute, at any moment of it.
    await asyncio.sleep(began + SECONDS / 2 - time.monotonic())
    await asyncio.to_thread(_invoke, "retry", {})
    await asyncio.sleep(began + SECONDS - time.monotonic())
    server.close()
    (made, allowed), gap = sites.pace(began + SECONDS), sites.shortest_gap()
    print(
        f"{sites.name:10}{len(sites.hosts):6}{made:10}{allowed:9}{made / allowed:7.0%}"
        f"{gap:14.2f} s{sites.most_in_flight:11}",
        flush=True,
    )
    return made >= MARK * allowed and gap >= INTERVAL - _JITTER and sites.most_in_flight <= CONCURRENCY


def main() -> None:
    names, met = sys.argv[1:] or list(CASES), []
    if not CASES.keys() >= set(names):
        sys.exit(f"{__doc__}\nThe cases are {', '.join(CASES)}.")
    print("case       hosts  requests  allowed  share  shortest gap    in flight", flush=True)
    cases = [Sites(number, name, free_port()) for number, name in enumerate(names, start=1)]
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        (project / "targets").mkdir(parents=True)
        for sites in cases:
            sites.write_target(project)
        with deployed(Path(scratch), Ledger()) as assembly:
            pipeline = pipeline_of(assembly, Project(project))
            for sites in cases:
                met.append(asyncio.run(crawl(sites)))
                pipeline.states.pause(sites.name, "It has been measured.")
                run = pipeline.states.get(sites.name).run
                # A retry is not waited for: its message may be minutes away.
                while run and pipeline.backend.jobs.tally(run.id).count(LIVE - {State.RETRYING}):
                    time.sleep(1)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
