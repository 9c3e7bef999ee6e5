"""Says how to install an extra that a feature needs."""

import json
import os
import shlex
import shutil
from functools import partial
from importlib import metadata
from importlib.util import find_spec

from scrapeline.errors import InputError


class MissingExtra(InputError):
    """The message names the install."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise MissingExtra(f"{feature} needs an extra. Install it with: {install_command(extra)}")


require_article_reader = partial(require_extra, "documents", 'auto = "article"', "trafilatura")
require_console = partial(require_extra, "console", "The console", "fastapi", "uvicorn")
require_notify = partial(require_extra, "notify", "[[notify]]", "apprise")
require_scrapy = partial(require_extra, "scrapy", "A spider", "scrapy")
require_sql = partial(require_extra, "sql", "[[load]]", "sqlalchemy", "psycopg", "pymysql")


def require_aws() -> None:
    """Importing CDK takes seconds, so this only looks for it."""
    modules = "aws_cdk", "aws_lambda_powertools", "moto", "stdlib_list", "uv"
    require_extra("aws", "Deploying or rehearsing", *modules)
    if not shutil.which("node"):
        raise MissingExtra("CDK runs on Node, and there is no `node` on the PATH. Install Node 22 or later.")


def install_command(extra: str) -> str:
    """It names the place that this copy came from, since a package index may give that name to another project."""
    requirement = f"scrapeline[{extra}]"
    if "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
        return f"{requirement} in the project's requirements.txt, and a new deploy"
    origin = json.loads(metadata.distribution("scrapeline").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        requirement += f" @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    elif origin:
        requirement += f" @ {origin['url']}"
    return f"pip install {shlex.quote(requirement)}"
