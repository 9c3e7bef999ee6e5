"""Gives a new project a history, by crawling the showroom as it changes. Nothing is stored in any other way."""

import base64
import secrets
from collections.abc import Callable
from contextlib import suppress
from importlib import resources
from pathlib import Path

from scrapeline.operations import runs
from scrapeline.operations.demo.sections import API_KEY
from scrapeline.operations.demo.showroom import Showroom
from scrapeline.operations.demo.stock import LAST_DAY
from scrapeline.operations.workspace import open_workspace
from scrapeline.renderer.errors import RendererSetupError
from scrapeline.renderer.settings import RendererSettings

_DAYS = {
    "stockists": {0},
    "gifts": {0},
    "teas": set(range(LAST_DAY + 1)),
    "teaware": {1, 2, 4, LAST_DAY},
    "recipes": {2, LAST_DAY},
    "news": {1, 3, 4},
}
"""The days on which each target runs."""


def secret_variables() -> dict[str, str]:
    """The environment variables that the history's targets read their secrets from."""
    return {
        "SCRAPELINE_SECRET_DEMO_STOCKISTS_KEY": API_KEY,
        "SCRAPELINE_SECRET_DEMO_WEBHOOK_KEY": f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}",
    }


def make_history(folder: Path, origin: str, showroom: Showroom, on_day: Callable[[int], None]) -> None:
    """Writes the targets into an empty folder, and runs them. The site at `origin` must serve `showroom`."""
    names = [name for name in _DAYS if name != "gifts" or _can_render()]
    (folder / "targets").mkdir(parents=True)
    for name in names:
        text = resources.files(__package__).joinpath("targets", f"{name}.toml").read_text("utf-8")
        (folder / "targets" / f"{name}.toml").write_text(text.replace("{origin}", origin), encoding="utf-8")
    with open_workspace(folder) as workspace:
        workspace.warm_up()
        latest: dict[str, runs.RunHandle] = {}
        for day in range(LAST_DAY + 1):
            showroom.day = day
            on_day(day)
            for name in (name for name in names if day in _DAYS[name]):
                run = runs.start(workspace, name, by="demo")
                assert run, "a new project is not paused"
                latest[name] = run
            # A browser and a failing webhook take seconds. Each runs once, so the days need not wait for it.
            for name, run in latest.items():
                if len(_DAYS[name]) > 1 or day == LAST_DAY:
                    run.wait()
    showroom.has_recovered = True


def _can_render() -> bool:
    with suppress(RendererSetupError):
        RendererSettings.load().check_installed()
        return True
    return False
