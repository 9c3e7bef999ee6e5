"""What is to be installed: scrapeline's locked packages, and those of the project's requirements.txt."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scrapeline.infra.bundling.platforms import uv
from scrapeline.infra.errors import DeployError

REQUIREMENTS_FILE = "requirements.txt"

# Links to the repository's own two files, which a wheel holds as files.
_LOCK = Path(__file__).with_name("lock")
# By name, or as a wheel's path.
_SCRAPELINE = re.compile(
    r"^[ \t]*(?:scrapeline(?![\w.-])|[^#\s]*\bscrapeline-\d[^\s\[]*\.whl)[ \t]*(?:\[(?P<extras>[^]]*)])?(?:\\\n|.)*",
    re.IGNORECASE | re.MULTILINE,
)
_SCRAPY = re.compile(r"^[ \t]*scrapy(?![\w.-])(?:\\\n|.)*", re.IGNORECASE | re.MULTILINE)
_INCLUDE = re.compile(
    r"^[ \t]*(?:-r|--requirement)[ \t=]*(?!\S*://)(?P<path>\S.*?)(?:[ \t]+#.*|[ \t]*)$", re.MULTILINE
)
_NOT_FOR_FUNCTIONS = {"all", "aws", "browser"}


class Requirements(NamedTuple):
    text: str
    """The file's lines, but for those on scrapeline itself: the copy that deploys is the one that is deployed."""
    extras: tuple[str, ...]
    """Those of scrapeline's extras that the file names, and that a function can use."""


def read_requirements(project: Path) -> Requirements:
    file = project / REQUIREMENTS_FILE
    text = _with_included(file, set()) if file.is_file() else ""
    named = {
        extra for line in _SCRAPELINE.finditer(text) for extra in re.findall(r"[\w-]+", line["extras"] or "")
    }
    if _SCRAPY.search(text):  # Spiders run on the locked version, whichever the project has pinned.
        text, named = _SCRAPY.sub("", text), named | {"scrapy"}
    return Requirements(_SCRAPELINE.sub("", text).strip(), tuple(sorted(named - _NOT_FOR_FUNCTIONS)))


def _with_included(file: Path, met: set[Path]) -> str:
    """Puts each file that `-r` names in its line's place, since the cache and the image know only the text."""
    if file.resolve() in met:
        return ""
    met.add(file.resolve())
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DeployError(f"{file} is not UTF-8. Save it as that.") from None
    except OSError as error:
        raise DeployError(f"{file} cannot be read ({error.strerror}). Correct {REQUIREMENTS_FILE}.") from None
    return _INCLUDE.sub(lambda line: _with_included(file.parent / line["path"].strip("\"'"), met), text)


@cache
def locked_packages(*extras: str) -> str:
    """The functions' packages and those of scrapeline's `extras`, as a requirements file with hashes."""
    return uv(
        *("export", "--frozen", "--no-default-groups", "--group", "functions"),
        *(f"--extra={extra}" for extra in extras),
        *("--no-emit-project", "--no-header", "--no-annotate"),
        cwd=_LOCK,
    )
