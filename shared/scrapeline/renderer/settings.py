"""The renderer's settings, and the check that it can run at all."""

import ipaddress
import os
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from scrapeline.extras import install_command
from scrapeline.renderer.errors import RendererSetupError

DEFAULT_PORT = 8931
VARIABLES = {
    "address": "SCRAPELINE_RENDERER",
    "token": "SCRAPELINE_RENDERER_TOKEN",
    "chromium": "SCRAPELINE_CHROMIUM",
    "cdp": "SCRAPELINE_BROWSER_CDP",
    "browsers": "SCRAPELINE_BROWSERS",
    "recycle_after": "SCRAPELINE_BROWSER_RENDERS",
    "recycle_above_mb": "SCRAPELINE_BROWSER_MB",
}
_PROGRAMS = (
    "chromium-headless-shell",  # The same engine without the desktop's parts, so a context opens faster.
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


class RendererSettings(BaseModel):
    """The renderer's settings, each explained in docs/reference/renderer.md."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    address: str | None = Field(default=None, pattern=r"^https?://[\w.\[\]:-]+/?$")
    """The address of a renderer that is already running, for the pipeline to use."""
    host: str = "127.0.0.1"
    port: int = Field(default=DEFAULT_PORT, ge=0, le=65535)
    token: str | None = Field(default=None, pattern=r"^[!-~]+$", repr=False)
    allow_private: bool = False
    chromium: str | None = None
    cdp: str | None = Field(default=None, pattern=r"^(https?|wss?)://\S+$", repr=False)
    browsers: int = Field(default=min(max(os.cpu_count() or 1, 2), 4), ge=1, le=64)
    recycle_after: PositiveInt = 200
    recycle_above_mb: PositiveInt = 1500

    @classmethod
    def load(cls, variables: Mapping[str, str] = os.environ, **flags: object) -> Self:
        """Reads the settings from environment variables, overridden by any flag that is not None."""
        given = {key: value for key, value in flags.items() if value is not None}
        inherited = {key: variables[name] for key, name in VARIABLES.items() if variables.get(name)}
        try:
            return cls.model_validate(inherited | given)
        except ValidationError as error:
            problem = error.errors()[0]
            key = str(problem["loc"][0])
            source = f"--{key.replace('_', '-')}" if key in given else VARIABLES[key]
            raise RendererSetupError(f"{source}: {_FORMATS.get(key, problem['msg'])}.") from None

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    def find_chromium(self) -> str | None:
        return next(filter(None, map(shutil.which, [self.chromium] if self.chromium else _PROGRAMS)), None)

    def check_installed(self) -> None:
        """Raises one `RendererSetupError` that names everything that is missing."""
        missing = []
        if not (find_spec("playwright") and find_spec("psutil")):
            missing.append(f"the browser extra ({install_command('browser')})")
        if not (self.cdp or self.find_chromium()):
            named = f"there is no program {self.chromium!r}; " if self.chromium else ""
            missing.append(
                f"Chromium ({named}on Debian: apt-get install chromium; "
                f"or set {VARIABLES['chromium']} to its path)"
            )
        if missing:
            raise RendererSetupError(f"To render pages, install {' and '.join(missing)}.")


_FORMATS = {
    "address": f"Write a renderer's address, such as http://127.0.0.1:{DEFAULT_PORT}",
    "token": "Use printable ASCII without spaces",
    "cdp": "Write the browser's address, beginning with ws://, wss://, http:// or https://",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
