"""A page that was saved to a file, as the response that it stands for."""

import mimetypes
import time
from collections.abc import Mapping
from pathlib import Path

from scrapeline.extract.captures.capture import Capture


def saved_capture(path: Path, url: str, headers: Mapping[str, str] | None = None) -> Capture:
    """Its `Content-Type` comes from the file's suffix, unless `headers` has one. Raises `OSError`."""
    given = tuple((headers or {}).items())
    if not any(name.lower() == "content-type" for name, _ in given):
        given = (("Content-Type", mimetypes.guess_type(path)[0] or "text/html"), *given)
    return Capture(url, 200, given, path.read_bytes(), time.time())
