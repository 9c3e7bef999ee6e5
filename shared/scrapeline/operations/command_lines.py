"""Commands that a message tells someone to type."""

import shlex
from pathlib import Path


def pastable_command(project_folder: Path, env: str | None, words: str) -> str:
    """The command with these words after `scrapeline`, for that project or environment."""
    if env:
        return f"scrapeline {words} --env {shlex.quote(env)}"
    here = project_folder == Path()
    return f"scrapeline {words}" + ("" if here else f" --project {shlex.quote(str(project_folder))}")


def deploy_command(project_folder: Path, env: str) -> str:
    """It names the project, so that it is right in a clone of scrapeline too."""
    return f"npx cdk deploy --all -c env={shlex.quote(env)} -c project={shlex.quote(str(project_folder.resolve()))}"
