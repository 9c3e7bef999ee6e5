"""Puts the routes, the admission of requests and the handling of errors together."""

import threading
from collections.abc import Collection
from functools import cache
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from scrapeline.api.access import Access
from scrapeline.api.call import ApiCall, ApiLimits, CallStop
from scrapeline.api.document import openapi_document
from scrapeline.api.intake import Intake
from scrapeline.api.problems import ApiError, api_error, problem
from scrapeline.api.routes import ROUTES
from scrapeline.api.routing import PREFIX, RouteKind
from scrapeline.errors import InputError, OperationalError
from scrapeline.operations.workspace import Workspace

_DOCUMENT = f"{PREFIX}/openapi.json"
_MOST_FAULTS, _LONGEST_PLACE = 5, 200


def create_api(
    workspace: Workspace,
    access: Access,
    *,
    kinds: Collection[RouteKind] = tuple(RouteKind),
    limits: ApiLimits = ApiLimits(),  # noqa: B008 (it is frozen)
    stop: threading.Event | None = None,
) -> FastAPI:
    """An app with the routes of those `kinds`, whose paths begin with /api/. Set `stop` before it is closed."""
    closing, routes = stop or threading.Event(), [route for route in ROUTES if route.tags[0] in kinds]

    def admit(request: Request) -> ApiCall:
        return ApiCall(workspace, access.admit(request), limits, CallStop(closing, limits.seconds))

    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.router.routes.extend(routes)
    document = cache(lambda: openapi_document(routes, access))
    app.add_route(_DOCUMENT, lambda _: Response(document(), media_type="application/json"))
    app.add_middleware(Intake, admit=admit)
    for kind in (
        ApiError,
        InputError,
        OperationalError,
        OSError,
        RequestValidationError,
        HTTPException,
        Exception,
    ):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = ApiError(422, "invalid", " ".join(map(_sentence, error.errors()[:_MOST_FAULTS])))
    elif isinstance(error, HTTPException):
        detail = f"There is no route {request.method} {request.scope['path']}. {_DOCUMENT} has them all."
        headers = {"Allow": _methods_for(request)} if error.status_code == 405 else None
        error = ApiError(error.status_code, "no_route", detail, headers)
    return problem(api_error(error))


def _sentence(fault: dict[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))[:_LONGEST_PLACE]
    return f"{place}: {fault['msg']}{'' if fault['msg'].endswith('?') else '.'}"


def _methods_for(request: Request) -> str:
    """A path has a route for each of its methods, and Starlette names only the first one's."""
    routes = (route for route in request.app.routes if route.matches(request.scope)[0] is not Match.NONE)
    return ", ".join(sorted({method for route in routes for method in route.methods}))
