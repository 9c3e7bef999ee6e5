"""Says how to install an extra that a feature needs."""

import json
import os
import shlex
import shutil
from importlib import metadata
from importlib.util import find_spec

from scrapeline.errors import InputError


class MissingExtra(InputError):
    """The message names the install."""


def require_aws() -> None:
    """Importing CDK takes seconds, so this only looks for it."""
    if not all(map(find_spec, ("aws_cdk", "aws_lambda_powertools", "moto", "stdlib_list", "uv"))):
        raise MissingExtra(
            f"Deploying and rehearsing need an extra. Install it with: {install_command('aws')}"
        )
    if not shutil.which("node"):
        raise MissingExtra("CDK runs on Node, and there is no `node` on the PATH. Install Node 22 or later.")


def require_console() -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise MissingExtra(f"The console needs an extra. Install it with: {install_command('console')}")


def require_documents(feature: str) -> None:
    if not all(map(find_spec, ("python_calamine", "pypdfium2", "trafilatura", "xlrd"))):
        raise MissingExtra(f"{feature} needs an extra. Install it with: {install_command('documents')}")


def require_extra(extra: str, module: str, feature: str) -> None:
    if not find_spec(module):
        raise MissingExtra(f"{feature} needs an extra. Install it with: {install_command(extra)}")


def require_notify() -> None:
    require_extra("notify", "apprise", "[[notify]]")


def require_scrapy() -> None:
    require_extra("scrapy", "scrapy", "A spider")


def require_sql() -> None:
    if not all(map(find_spec, ("sqlalchemy", "psycopg", "pymysql"))):
        raise MissingExtra(f"[[load]] needs an extra. Install it with: {install_command('sql')}")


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
