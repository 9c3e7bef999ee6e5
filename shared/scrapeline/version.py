"""Which scrapeline this is."""

import hashlib
import os
from functools import cache
from pathlib import Path

VERSION = "0.2.0"


@cache
def code_version() -> str:
    """The release and a hash of the source, which also tells apart two builds of one release."""
    digest, package = hashlib.sha256(), Path(__file__).parent
    # A clone, a wheel and a function must agree. The first has functions/ as a link, and the last has no infra/.
    for folder, inner, files in os.walk(package, followlinks=True):
        inner[:] = sorted(set(inner) - {"__pycache__", "infra"})
        for name in sorted(name for name in files if name.endswith(".py")):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (a `Path` doubles the time)
                digest.update(file.read())
    return f"{VERSION}+{digest.hexdigest()[:8]}"
