"""Times the console's pages over HTTP: a dataset of 200,000 records, twenty reviews in a row, and 200 targets.

    scripts/uv run --all-extras python -m benchmarks.console [--records N] [--keep FOLDER]

Each record has about 1 KB of values, with letters beyond ASCII. A figure is the slowest of three requests, the
first included. With --keep the projects stay in that folder, and are not made again. It exits with 1 if a mark is
missed or a page is wrong.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urljoin

import lxml.html
import psutil
import requests

from benchmarks import publish
from benchmarks.measuring import SCRAPELINE, megabytes
from scrapeline.jobs.ids import record_id
from scrapeline.operations import runs
from scrapeline.operations.datasets import History
from scrapeline.operations.workspace import open_workspace

TARGETS, REVIEWS, PAGE, SCAN, OVERVIEW = 200, 20, 0.3, 2.0, 1.0
TOKEN = "a-token-for-the-benchmark"
LISTING = """
start = "{origin}/{name}"
allow_private = true
fetch.rate = "unlimited"
[pages.list]
each.css = "li"
key = "code"
review = {rules}
fields.code = {{ css = "b", type = "int" }}
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = "".join(f"<li><b>{code}</b></li>" for code in range(10 * REVIEWS)).encode()
        self.send_response(404 if self.path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def make_large(folder: Path, records: int) -> None:
    (folder / "targets").mkdir(parents=True)
    (folder / "targets/shop.toml").write_text(publish.TARGET)
    for day in range(3):
        publish.fill(folder, records, day, ending=" Größe École")
        subprocess.run([sys.executable, "-m", "benchmarks.publish", "--publish", folder], check=True)


def make_crawled(folder: Path, names: list[str], rules: list[str]) -> None:
    (folder / "targets").mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for name in names:
            text = LISTING.format(origin=f"http://127.0.0.1:{site.server_port}", name=name, rules=rules)
            (folder / f"targets/{name}.toml").write_text(text)
        with open_workspace(folder) as workspace:
            for run in [runs.start(workspace, name, by="benchmark") for name in names]:
                assert run and run.wait().ledger.records
        site.shutdown()


class Browser(requests.Session):
    def __init__(self, url: str, process: psutil.Process, missed: list[str]) -> None:
        super().__init__()
        self.url, self.process, self.missed, self.trust_env = url, process, missed, False
        self.get(f"{url}?token={TOKEN}", allow_redirects=False)

    def open(self, path: str) -> lxml.html.HtmlElement:
        (answer := self.get(urljoin(self.url, path))).raise_for_status()
        return lxml.html.fromstring(answer.text)

    def time(self, label: str, path: str, mark: float | None, *, says: str) -> lxml.html.HtmlElement:
        took = []
        for _ in range(3):
            began = self.clocks()
            page = self.open(path)
            took.append(self.since(began))
        self.report(label, max(took), mark, is_right=says in " ".join(page.text_content().split()))
        return page

    def clocks(self) -> tuple[float, float]:
        """The time, and the processor time of the console's own process."""
        return time.monotonic(), sum(self.process.cpu_times()[:2])

    def since(self, began: tuple[float, float], times: int = 1) -> tuple[float, float]:
        now = self.clocks()
        return (now[0] - began[0]) / times, (now[1] - began[1]) / times

    def report(self, label: str, took: tuple[float, float], mark: float | None, *, is_right: bool) -> None:
        seconds, cpu = took
        verdict = "WRONG" if not is_right else "MISSED" if mark and seconds > mark else ""
        limit = f"(mark {mark:g})" if mark else ""
        print(f"{label:<44}{seconds:6.2f} s, {cpu:5.2f} s of CPU  {limit:<11}{verdict}", flush=True)
        self.missed += [label] * bool(verdict)


@contextmanager
def console(folder: Path, missed: list[str]) -> Iterator[Browser]:
    command, environment = [SCRAPELINE, "console", "--port", "0"], os.environ | {"SCRAPELINE_TOKEN": TOKEN}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            with Browser(
                process.stdout.readline().split()[-1], psutil.Process(process.pid), missed
            ) as browser:
                yield browser
        finally:
            process.terminate()


def following(page: lxml.html.HtmlElement) -> str:
    return page.xpath("//a[@rel='next']/@href")[0]


def time_data(browser: Browser, records: int, first_revision: str) -> None:
    data, all_of_them = "/targets/shop/data", f"{records:,} records"
    page = browser.time("The first page", data, PAGE, says=all_of_them)
    browser.time("The next page", following(page), PAGE, says="51 to 100")
    browser.time("A search that all match", f"{data}?q=GRÖSSE", SCAN, says="1 to 50")
    browser.time("A search that one matches", f"{data}?q={records - 1}", SCAN, says="1 record with")
    browser.time("A search beyond ASCII that none matches", f"{data}?q=Straße é", SCAN, says="No record has")
    browser.time("A search for a field's name", f"{data}?q=price", SCAN, says="No record has")
    page = browser.time(
        "A sort by a number", f"{data}?sort=code&order=descending", SCAN, says=str(records - 1)
    )
    browser.time("Its next page", following(page), PAGE, says=str(records - 51))
    browser.time("A sort by a long text", f"{data}?sort=text", SCAN, says=all_of_them)
    browser.time("A sort of a search that all match", f"{data}?sort=price&q=école", None, says=all_of_them)
    browser.time("The changes of the last run", f"{data}/changes", PAGE, says=f"{records // 10:,} changes")
    browser.time(
        "The changes since an earlier one", f"{data}/changes?from={first_revision}", PAGE, says="1 to 50"
    )
    record = record_id("shop", "item", "https://shop.example/items/10")
    browser.time("A record's values and history", f"{data}/records/{record}", None, says="Changed")
    print(f"The console then holds {megabytes(browser.process):.0f} MB.")


def time_reviews(browser: Browser) -> None:
    page = browser.open(browser.open("/targets/odd/review").xpath("//a[. = 'Start reviewing']/@href")[0])
    began = browser.clocks()
    for _ in range(REVIEWS):
        browser.open(page.xpath("//iframe/@src")[0])
        (form,) = page.cssselect("form.decision")
        fields = [*form.form_values(), ("verdict", "approve"), ("_name", "Benchmark")]
        page = lxml.html.fromstring(browser.post(urljoin(browser.url, form.action), fields).text)
    is_right = "Nothing waits for review" in page.text_content()
    took = browser.since(began, REVIEWS)
    browser.report(f"A review and the next capture, mean of {REVIEWS}", took, None, is_right=is_right)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200_000)
    parser.add_argument("--keep", type=Path)
    args, missed = parser.parse_args(), list[str]()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        large, many = ((args.keep or scratch) / name for name in (f"large-{args.records}", "many"))
        if not large.exists():
            make_large(large, args.records)
        if not many.exists():
            make_crawled(many, [f"site-{number}" for number in range(TARGETS)], [])
        make_crawled(scratch / "odd", ["odd"], [f"code < `{REVIEWS}`"])
        with open_workspace(large, works=False) as workspace:
            first_revision = History(workspace, "shop").events[0].revision
        print(f"Load average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")
        with console(large, missed) as browser:
            time_data(browser, args.records, first_revision)
        with console(scratch / "odd", missed) as browser:
            time_reviews(browser)
        with console(many, missed) as browser:
            browser.time(f"The overview of {TARGETS} targets", "/", OVERVIEW, says=f"of {TARGETS}")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
