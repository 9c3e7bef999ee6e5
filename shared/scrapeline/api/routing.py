"""Makes a route of a function that takes an `ApiCall` and returns a view."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar, get_args, get_origin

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
        await _check_unwanted_body(request, route)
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
    """A misspelt filter would otherwise give everything, and a repeated one only its last value."""
    takers = route.dependant, *route.dependant.dependencies
    known = {parameter.alias: parameter for taker in takers for parameter in taker.query_params}
    for name in request.query_params:
        if name not in known:
            raise ApiError(
                422, "invalid", f"{name}: this route has no such parameter; {suggest(name, known)}"
            )
        if len(request.query_params.getlist(name)) > 1 and not _is_list(known[name].field_info.annotation):
            raise ApiError(422, "invalid", f"{name}: it takes one value. Give it once.")


def _is_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))


async def _check_unwanted_body(request: Request, route: APIRoute) -> None:
    """Or a `dry_run` that the route does not have would be passed over, and the action taken."""
    if not route.body_field and await request.body() and await request.json() not in ({}, None):
        raise ApiError(422, "invalid", "body: this route takes none. Leave it out.")


def _answer(call: ApiCall, result: object) -> Response:
    if not isinstance(result, Response):
        # A view is written here and not by pydantic, which would turn a decimal into text.
        status = 202 if "Location" in call.headers else 200
        result = Response(json_text.dumps(result), status, call.headers, "application/json")
    check_size(int(result.headers["Content-Length"]), call.limits.answer_bytes)
    return result
