"""Takes a request to a screen's handler, past the checks that all of them share."""

from collections.abc import Callable
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from scrapeline.api import api_error
from scrapeline.console.frame.addresses import with_query
from scrapeline.console.frame.forms import act_once, read_form
from scrapeline.console.frame.sessions import Question
from scrapeline.console.frame.visit import ConsoleState, Visit
from scrapeline.errors import ScrapelineError

ScreenHandler = Callable[..., Response]
"""It takes a `Visit`, and the path's parameters by name."""


class Screen:
    """A group of routes."""

    def __init__(self, *, is_public: bool = False) -> None:
        self.routes: list[Route] = []
        self._is_public = is_public

    def get(self, path: str) -> Callable[[ScreenHandler], ScreenHandler]:
        return partial(self._add, "GET", path)

    def post(self, path: str) -> Callable[[ScreenHandler], ScreenHandler]:
        return partial(self._add, "POST", path)

    def _add(self, method: str, path: str, handler: ScreenHandler) -> ScreenHandler:
        async def endpoint(request: Request) -> Response:
            visit = visit_of(request)
            act = partial(run_in_threadpool, _handle, handler, visit)
            if not self._is_public and (detour := _to_sign_in(visit)):
                return detour
            if method == "POST":
                visit.form = await read_form(request)
                if visit.session and not self._is_public:
                    return await act_once(visit, visit.session, act)
            return await act()

        self.routes.append(Route(path, endpoint, methods=[method]))
        return handler


def visit_of(request: Request) -> Visit:
    console: ConsoleState = request.app.state.console
    return Visit(request, console, console.sessions.of(request))


def failure_page(visit: Visit, error: Exception) -> Response:
    failure = api_error(error)
    return visit.page("failure.html", status=failure.status, failure=failure)


def _to_sign_in(visit: Visit) -> Response | None:
    """The printed link is answered by a redirect, which takes its token out of the address bar and the history."""
    is_a_form = visit.request.method == "POST"
    if not is_a_form and "token" in visit.request.query_params:
        wanted = visit.url(token=None)
        response = RedirectResponse(wanted, 303)
        if visit.console.sessions.sign_in(visit.request, visit.query("token"), response) or visit.session:
            return response
        return RedirectResponse(with_query("/sign-in", next=wanted, after="old-link"), 303)
    if visit.session:
        return None
    if visit.is_poll:
        return Response(status_code=401)
    query = {"next": visit.back, "after": "form"} if is_a_form else {"next": visit.here}
    return RedirectResponse(with_query("/sign-in", **query), 303)


def _handle(handler: ScreenHandler, visit: Visit) -> Response:
    try:
        return handler(visit, **visit.request.path_params)
    except Question:
        raise
    except ScrapelineError as error:
        return failure_page(visit, error)
    finally:
        if visit.request.method == "POST":
            visit.console.board.forget(visit.request.path_params.get("name", ""))
