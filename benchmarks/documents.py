"""Times large workbooks, CSV files and PDFs, from the captured bytes to typed records, and through a whole run.

scripts/uv run --all-extras python -m benchmarks.documents [--rows 100000] [--pages 200] [--only xlsx]
"""

import argparse
import csv
import io
import os
import subprocess
import sys
import threading
import time
from datetime import date, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import documents
from tests.support.documents import Styled, drawn_table, pdf

HEADING = ["Notice", "Company", "Town", "Jobs", "Share", "Date"]
ROWS_A_PAGE = 50
MOST_SECONDS_FOR_A_WORKBOOK = 15
TARGET = """
start = ["{url}"]
allow_private = true
fetch.max_size = "100MB"
[pages.notices]
each = {{ rows = true }}
key = ["notice"]
[pages.notices.fields]
notice = {{ column = "Notice", required = true }}
company = {{ column = "Company", required = true }}
town = {{ column = "Town" }}
jobs = {{ column = "Jobs", type = "int" }}
share = {{ column = "Share", type = "decimal" }}
day = {{ column = "Date", type = "date" }}
"""
# In a process of its own, so that its memory is its own.
PARSE = """
import time
from pathlib import Path
from scrapeline.extract.captures import Capture
from scrapeline.extract.page import Extractor
from scrapeline.extract.results import RequestInfo
from scrapeline.targets import Project
extractor, start = Extractor(Project(Path()).target("notices"), "notices"), time.process_time()
capture = Capture("http://127.0.0.1/", 200, (), Path("file").read_bytes(), 0)
items = extractor.extract(capture, RequestInfo("notices")).items
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(sum(not item.problems for item in items), time.process_time() - start, int(peak) // 1000)
"""


def notices(count: int) -> list[list[object]]:
    first = date(2030, 1, 1)
    return [
        [
            n,
            f"Works {n * 7919 % 100_003} Ltd",
            f"Town {n % 500}",
            n % 900,
            n % 97 / 100,
            first + timedelta(n % 365),
        ]
        for n in range(1, count + 1)
    ]


def as_csv(count: int) -> bytes:
    csv.writer(text := io.StringIO()).writerows([HEADING, *notices(count)])
    return text.getvalue().encode()


def as_workbook(kind: str, count: int) -> bytes:
    """With percentages, which take the slower of an .xlsx's two paths. An .xls has 65,536 rows a sheet."""
    rows = [[*row[:4], Styled(row[4], "0%"), row[5]] for row in notices(count)]
    size = 50_000 if kind == "xls" else count
    return getattr(documents, kind)(
        **{f"Part {n}": [HEADING, *rows[n : n + size]] for n in range(0, count, size)}
    )


def as_pdf(rules: str, count: int) -> bytes:
    rows, draw = notices(count), partial(drawn_table, rules=rules, top=40, width=110, padding=4, size=9)
    return pdf(*(draw([HEADING, *rows[n : n + ROWS_A_PAGE]]) for n in range(0, count, ROWS_A_PAGE)))


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        """Keeps the table clean."""


def measure(name: str, body: bytes, count: int) -> float:
    with (
        TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path(folder, "file").write_bytes(body)
        Path(folder, "targets").mkdir()
        url = f"http://127.0.0.1:{server.server_port}/file"
        Path(folder, "targets/notices.toml").write_text(TARGET.format(url=url))
        python = partial(subprocess.run, cwd=folder, check=True, capture_output=True, text=True)
        records, seconds, megabytes = python([sys.executable, "-c", PARSE]).stdout.split()
        assert int(records) == count, f"{name} gave {records} valid records of {count}"
        start, used = time.monotonic(), sum(os.times()[2:4])
        python([sys.executable, "-m", "scrapeline", "run", "notices"])
        run, used = time.monotonic() - start, sum(os.times()[2:4]) - used
        server.shutdown()
    parsing = f"{float(seconds):.1f} | {megabytes}"
    print(f"| {name} | {count:,} | {len(body) / 10**6:.1f} | {parsing} | {used:.1f} | {run:.1f} |")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--only", nargs="*", help="the ends of names, such as xlsx or unruled")
    args = parser.parse_args()
    in_pdf = args.pages * ROWS_A_PAGE
    files = {
        "CSV": (as_csv, args.rows),
        **{f".{kind}": (partial(as_workbook, kind), args.rows) for kind in ("xlsx", "xls", "ods")},
        f"PDF of {args.pages} pages, ruled": (partial(as_pdf, "grid"), in_pdf),
        f"PDF of {args.pages} pages, unruled": (partial(as_pdf, "none"), in_pdf),
    }
    print("| File | Rows | MB | Parsing, CPU s | Peak memory, MB | Whole run, CPU s | Whole run, s |")
    print("|---" * 7 + "|")
    seconds = {}
    for name, (make, count) in files.items():
        if not args.only or name.endswith(tuple(args.only)):
            seconds[name] = measure(name, make(count), count)
    sys.exit(seconds.get(".xlsx", 0) > MOST_SECONDS_FOR_A_WORKBOOK)


if __name__ == "__main__":
    main()
