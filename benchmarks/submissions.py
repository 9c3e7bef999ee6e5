"""Times one URL through a warm local console, and looks for losses among 1,000 one-URL submissions.

    scripts/uv run --all-extras python -m benchmarks.submissions

It exits with 1 if the median is over half a second, or a record is missing or wrong.
"""

import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import requests

from benchmarks.measuring import SCRAPELINE, project
from benchmarks.sites import POSTGRESQL, free_port, served

ROUNDS, FLOOD, CALLERS = 50, 1000, 8
_ASK_EVERY, _GIVE_UP_AFTER = 0.01, 300


class Caller:
    def __init__(self, api: str, token: str) -> None:
        self._api, self._session = api, requests.Session()
        self._session.trust_env = False
        self._session.headers["Authorization"] = f"Bearer {token}"

    def submit(self, url: str) -> str:
        return self._ask("POST", "targets/site/submissions", {"urls": [url]})["id"]

    def urls_scraped(self, id: str) -> list[str]:
        """Waits for the submission's end."""
        give_up_at = time.monotonic() + _GIVE_UP_AFTER
        while self._ask("GET", f"submissions/{id}")["state"] not in ("finished", "cancelled"):
            if time.monotonic() > give_up_at:
                sys.exit(f"Submission {id} does not end.")
            time.sleep(_ASK_EVERY)
        records = self._ask("GET", f"submissions/{id}/records")["items"]
        return [record["_meta"]["url"] for record in records if record["title"]]

    def _ask(self, method: str, path: str, body: object = None) -> dict:
        answer = self._session.request(method, f"{self._api}/{path}", json=body, timeout=60)
        answer.raise_for_status()
        return answer.json()


@contextmanager
def console(folder: Path) -> Iterator[tuple[str, str]]:
    port, token = free_port(), secrets.token_hex(16)
    command, variables = [SCRAPELINE, "console", "--port", str(port)], {"SCRAPELINE_TOKEN": token}
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield f"http://127.0.0.1:{port}/api", token
        finally:
            process.terminate()


def main() -> int:
    with served(POSTGRESQL) as start, project(f'"{start}"') as folder, console(folder) as address:
        urls = [start.replace("index.html", page.name) for page in sorted(POSTGRESQL.glob("*.html"))]
        caller, seconds, wrong = Caller(*address), [], 0
        for url in urls[: ROUNDS + 1]:
            began = time.monotonic()
            wrong += caller.urls_scraped(caller.submit(url)) != [url]
            seconds.append(time.monotonic() - began)
        cold, *warm = seconds
        median = statistics.median(warm)
        print(f"One URL, to its record: {median:.3f} s, and at worst {max(warm):.3f} s. Cold: {cold:.3f} s.")

        def flood(share: list[str]) -> int:
            own = Caller(*address)
            ids = [own.submit(url) for url in share]
            return sum(own.urls_scraped(id) == [url] for id, url in zip(ids, share, strict=True))

        began = time.monotonic()
        with ThreadPoolExecutor(CALLERS) as pool:
            right = sum(pool.map(flood, (urls[first:FLOOD:CALLERS] for first in range(CALLERS))))
        print(f"{right:,} of {FLOOD:,} submissions gave their record, in {time.monotonic() - began:.1f} s.")
    return int(median > 0.5 or wrong > 0 or right < FLOOD)


if __name__ == "__main__":
    sys.exit(main())
