"""The whole application: the pages at /, the API under /api/, and the guard in front of both."""

import threading
from collections.abc import Sequence

from starlette.types import ASGIApp, Receive, Scope, Send

from scrapeline.api import PREFIX, BearerToken, create_api
from scrapeline.console.frame import create_pages
from scrapeline.console.guard import SiteGuard
from scrapeline.console.screens import SCREENS
from scrapeline.operations.evidence import Marker
from scrapeline.operations.workspace import Workspace


def create_app(
    workspace: Workspace, token: str, *, hosts: Sequence[str], stop: threading.Event, marker: Marker
) -> ASGIApp:
    """`stop` is set when the server is about to close, so that long requests end in good order."""
    api = create_api(workspace, BearerToken(token, workspace.default_actor()), stop=stop)
    pages = create_pages(workspace, token, SCREENS, stop, marker)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        is_api = f"{scope['path']}/".startswith(f"{PREFIX}/")
        await (api if is_api else pages)(scope, receive, send)

    return SiteGuard(dispatch, hosts)
