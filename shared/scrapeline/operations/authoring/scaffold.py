"""The files of a new project."""

import json
from collections.abc import Iterator
from pathlib import Path

from scrapeline.operations.errors import UsageError
from scrapeline.targets.schema import target_schema

SCHEMA_FILE = "target.schema.json"

_EXAMPLE = f"""\
#:schema ../{SCHEMA_FILE}
# One file describes one site, and the file's name is the target's. The line above lets an editor complete
# the keys. This example crawls the tea shop that `scrapeline demo --serve 8765` opens.

# Where a run begins. A bare URL is of the first page type, here `listing`.
start = ["http://127.0.0.1:8765/"]
# Addresses on your own machine or network are refused without this. Remove it for a real site.
allow_private = true
# Builds each page's tree as a browser does, so that a selector copied from its inspector fits.
html = "browser"
# Once deployed, a target can run by a cron line.
# schedule = "0 3 * * *"

[fetch]
# The default is "1/s", which suits a site that is not yours.
rate = "10/s"
# Goes into the User-Agent, so that the site's owner can reach you.
# contact = "data@example.com"

[retry]
# Two of the shop's pages fail at first. This is the first wait, which then doubles.
backoff = "300ms"

# A page type without fields yields only links. Each link names the type of page that it leads to.
[pages.listing]
follow = [
  {{ css = "a.next", page = "listing" }},
  {{ css = "li a", page = "tea" }},
]

[pages.tea]
# What identifies a record, so that the next run updates it and adds no copy.
key = ["sku"]

# A field has a selector (css, xpath, json or jsonld) and may have a type. A record with an invalid value,
# or without a required one, waits in quarantine.
[pages.tea.fields]
sku   = {{ css = ".sku", required = true }}
name  = {{ css = "h1", required = true }}
# `map` translates the site's wording, and "" means no value.
price = {{ css = ".price", type = "price", map = {{ "Ask in store" = "" }} }}
"""

CDK_VERSION = "2.1149.0"

_DEPLOYMENT = {
    "cdk.json": json.dumps({"app": "scrapeline cdk-app", "versionReporting": False}, indent=2) + "\n",
    "package.json": json.dumps({"private": True, "devDependencies": {"aws-cdk": CDK_VERSION}}, indent=2)
    + "\n",
    "environments.toml": """\
# The settings of each environment on AWS. `dev` and `prod` work without any.

[prod]
# With an account named, cdk refuses to deploy to any other.
# account = "111122223333"
# region = "eu-west-3"
# alarm_email = "ops@example.com"
""",
    ".gitignore": ".scrapeline/\n.venv/\n__pycache__/\ncdk.out/\nnode_modules/\n",
}


def schema_text() -> str:
    return json.dumps(target_schema(), indent=2) + "\n"


def create_project(folder: Path, *, only_deployment: bool = False) -> Iterator[tuple[Path, bool]]:
    """Creates a project. Yields each file and whether it was written, since an existing one is left alone."""
    files = _DEPLOYMENT
    if not only_deployment:
        files = {"targets/example.toml": _EXAMPLE, SCHEMA_FILE: schema_text()} | files
    elif not (folder / "targets").is_dir():
        raise UsageError(
            f"{folder.resolve()} has no targets/ folder. Leave out --deploy to make a project there."
        )
    try:
        (folder / "targets").mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            yield folder / name, write_new(folder / name, text)
    except OSError as error:
        raise UsageError(
            f"{error.filename or folder} cannot be made ({error.strerror}). Name a folder that you can write to."
        ) from None


def write_new(path: Path, text: str) -> bool:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True
