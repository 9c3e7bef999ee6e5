"""A page that was saved to a file, as the response that it stands for."""

import json
import mimetypes
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from scrapeline.extract.captures.capture import Capture


def saved_capture(path: Path, url: str, headers: Mapping[str, str] | None = None) -> Capture:
    """Its `Content-Type` comes from the file's suffix, unless `headers` has one. Raises `OSError`."""
    given = tuple((headers or {}).items())
    if not any(name.lower() == "content-type" for name, _ in given):
        given = (("Content-Type", mimetypes.guess_type(path)[0] or "text/html"), *given)
    return Capture(url, 200, given, path.read_bytes(), time.time())


def times_of(path: Path) -> tuple[float, float | None]:
    """A saved page's `fetched_at` and `downloaded_at`: its fixture's, or else when the file was written."""
    if not (path.stem == "page" and (beside := path.with_name("capture.json")).is_file()):
        return path.stat().st_mtime, None
    described = json.loads(beside.read_bytes())
    written = described["fetched_at"], described.get("downloaded_at") or described["fetched_at"]
    fetched_at, downloaded_at = (datetime.fromisoformat(time).timestamp() for time in written)
    return fetched_at, downloaded_at
