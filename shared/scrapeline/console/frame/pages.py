"""Puts the screens, the static files and the error pages together."""

import threading
from collections.abc import Iterable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from scrapeline.api import ApiError
from scrapeline.console.frame.board import Board
from scrapeline.console.frame.routing import Screen, failure_page, visit_of
from scrapeline.console.frame.sessions import BrowserSessions
from scrapeline.console.frame.signing_in import account, door
from scrapeline.console.frame.slow_answers import SlowAnswers
from scrapeline.console.frame.templating import STATIC, compile_templates
from scrapeline.console.frame.visit import ConsoleState
from scrapeline.operations.evidence import Marker
from scrapeline.operations.workspace import Workspace


class _LastingFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


def create_pages(
    workspace: Workspace, token: str, screens: Iterable[Screen], stop: threading.Event, marker: Marker
) -> Starlette:
    compile_templates()
    routes = [route for screen in (door, account, *screens) for route in screen.routes]
    app = Starlette(
        routes=[*routes, Mount("/static", _LastingFiles(directory=STATIC))],
        exception_handlers=dict.fromkeys((HTTPException, ApiError, Exception), _explain),
    )
    app.state.console = ConsoleState(
        workspace, stop, BrowserSessions(token), Board(workspace), SlowAnswers(), marker
    )
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = "The console has no page at this address. Check it, or start from the overview."
        if error.status_code == 405:
            detail = (
                "This address only takes a form. Open the page that has the form, and send it from there."
            )
        error = ApiError(error.status_code, "not_found", detail)
    return failure_page(visit_of(request), error)
