"""Makes a route of a function that takes a `ApiCall` and returns a view."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from scrapeline.api.call import ApiCall
from scrapeline.api.downloads import check_size
from scrapeline.api.problems import ApiError
from scrapeline.extract import json_text
from scrapeline.targets.errors import suggest

PREFIX = "/api"

Function = TypeVar("Function", bound=Callable[..., Any])


class RouteKind(StrEnum):
    """What a caller must be allowed. It is the route's tag."""

    READ = "read"
    SUBMIT = "submit"
    OPERATE = "operate"


class Routes(list[APIRoute]):
    """A function's name is its operation's id, and so is public. Its docstring goes into the OpenAPI document."""

    def get(
        self, path: str, kind: RouteKind = RouteKind.READ, **options: Any
    ) -> Callable[[Function], Function]:
        return self._adder("GET", path, kind, options)

    def post(
        self, path: str, kind: RouteKind = RouteKind.OPERATE, **options: Any
    ) -> Callable[[Function], Function]:
        return self._adder("POST", path, kind, options)

    def _adder(
        self, method: str, path: str, kind: RouteKind, options: dict[str, Any]
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.append(_route(function, method, PREFIX + path, kind, options))
            return function

        return add


def _route(
    function: Callable[..., Any], method: str, path: str, kind: RouteKind, options: dict[str, Any]
) -> APIRoute:
    async def endpoint(request: Request, **arguments: Any) -> Response:
        _check_query(request, route)
        call: ApiCall = request.state.call
        if inspect.iscoroutinefunction(function):
            return _answer(call, await function(call, **arguments))
        return await run_in_threadpool(lambda: _answer(call, function(call, **arguments)))

    signature = inspect.signature(function)
    call, *parameters = signature.parameters.values()
    request = call.replace(name="request", annotation=Request)
    vars(endpoint)["__signature__"] = signature.replace(parameters=[request, *parameters])
    summary, _, description = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
    route = APIRoute(
        path,
        endpoint,
        methods=[method],
        name=function.__name__,
        operation_id=function.__name__,
        summary=summary,
        description=description,
        tags=[kind.value],
        **options,
    )
    return route


def _check_query(request: Request, route: APIRoute) -> None:
    """A misspelt filter would otherwise give everything."""
    takers = route.dependant, *route.dependant.dependencies
    known = [parameter.alias for taker in takers for parameter in taker.query_params]
    for name in (name for name in request.query_params if name not in known):
        raise ApiError(422, "invalid", f"{name}: this route has no such parameter; {suggest(name, known)}")


def _answer(call: ApiCall, result: object) -> Response:
    if not isinstance(result, Response):
        # A view is written here and not by pydantic, which would turn a decimal into text.
        status = 202 if "Location" in call.headers else 200
        result = Response(json_text.dumps(result), status, call.headers, "application/json")
    check_size(call, int(result.headers["Content-Length"]))
    return result
