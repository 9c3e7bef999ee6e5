"""Someone else's Scrapy project. Its code may make requests of its own, so it runs only where none can leave."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

_ROOT = Path(__file__).parents[2]


def require_no_network() -> None:
    up = {name for name, found in psutil.net_if_stats().items() if "up" in found.flags.split(",")}
    if up != {"lo"}:
        sys.exit(
            f"The spiders could reach their sites, or nothing at all: the interfaces that are up are {sorted(up)}. "
            "Run this with loopback alone: unshare -rn sh -c 'ip link set lo up && COMMAND'"
        )
    os.environ |= {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "AWS_EC2_METADATA_DISABLED": "true"}


@contextmanager
def working_copy(checkout: Path) -> Iterator[Path]:
    """Targets and runs are written beside the spiders, and the checkout stays as it is."""
    require_no_network()
    if not (checkout / "scrapy.cfg").is_file():
        sys.exit(f"{checkout} has no scrapy.cfg. Name the folder of a checkout.")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    with tempfile.TemporaryDirectory() as name:
        yield shutil.copytree(
            checkout, Path(name) / "project", ignore=shutil.ignore_patterns(".git", ".venv")
        )


def answer_of(module: str, folder: Path, question: object = None) -> Any:
    """Runs a module of this folder in the project's, since it imports the spiders."""
    with tempfile.NamedTemporaryFile("w+") as file:
        json.dump(question, file)
        file.flush()
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        command = [sys.executable, "-m", f"benchmarks.spiders.{module}", file.name]
        subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
        return json.loads(Path(file.name).read_text())


def answer_with(function: Any) -> None:
    """The other side of `answer_of`."""
    require_no_network()
    file = Path(sys.argv[1])
    file.write_text(json.dumps(function(json.loads(file.read_text()))))


def clock_settings(pages: list[dict]) -> dict[str, Any]:
    """Scrapy settings that put the clock where the project's test of these pages has it."""
    return {"ADDONS": {"benchmarks.spiders.clock.Clock": 0}, "NOW": pages[0]["now"]} if pages else {}


def as_sent(url: str) -> str:
    """Scrapy keeps a URL as it was written, and adds the first slash when it sends the request."""
    parts = urlsplit(url)
    return parts._replace(path=parts.path or "/").geturl()
