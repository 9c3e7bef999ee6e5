"""Turns an event of a function URL into a request to the API."""

from pathlib import Path

from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.typing import LambdaContext
from mangum import Mangum
from pydantic import BaseModel, Field

from scrapeline.api import ApiError, ApiLimits, RouteKind, api_error, create_api
from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.deployment import from_inside
from scrapeline.backends.aws.names import API
from scrapeline.errors import ScrapelineError
from scrapeline.functions.api.url_events import (
    LARGEST_ANSWER,
    IamCaller,
    UrlAnswer,
    caller_of,
    detail_of,
    refusal,
    with_raw_path,
)
from scrapeline.operations.text import one_line
from scrapeline.operations.workspace import DeployedWorkspace

_TIME_TO_ANSWER = 30.0
_SUBMITTERS_ROUTES = (RouteKind.READ, RouteKind.SUBMIT)
# With no type taken for text, every body goes as base64. Its size is then known, while JSON's escapes
# could make text six times as long.
_NO_TEXT_TYPES = ["none/none"]


class ApiVariables(BaseModel):
    project: Path = Field(alias="SCRAPELINE_PROJECT_FOLDER")
    env: str = Field(alias="SCRAPELINE_ENV", min_length=1)
    service: str = Field(alias="POWERTOOLS_SERVICE_NAME", min_length=1)
    """Which of the two functions this is."""

    # An error would otherwise quote the whole environment, with the role's credentials in it.
    model_config = {"hide_input_in_errors": True}


class ApiFunction:
    def __init__(self, variables: ApiVariables) -> None:
        self._variables, self._clients = variables, Clients()
        self._logger = Logger(service=variables.service)
        self._adapter: Mangum | None = None

    def answer(self, event: object, context: LambdaContext) -> UrlAnswer:
        about = {"request_id": context.aws_request_id}
        try:
            about["caller"], request = caller_of(event), with_raw_path(event)
            about |= {
                "method": request["requestContext"]["http"]["method"],
                "path": one_line(request["rawPath"], 300),
            }
            answer = self._serve(request, context)
        except ScrapelineError as error:
            answer = refusal(api_error(error))
        if (status := answer["statusCode"]) >= 500:
            self._logger.error("api_request", extra={**about, "status": status, "detail": detail_of(answer)})
        else:
            self._logger.info("api_request", extra={**about, "status": status})
        return answer

    def _serve(self, event: dict[str, object], context: LambdaContext) -> UrlAnswer:
        # At the first request and not at import, so that a caller is told why the deployment cannot be read.
        self._adapter = self._adapter or self._connect(context)
        meter = self._clients.meter
        meter.take()  # What earlier requests have read is no cost of the run that this one may start.
        with meter.invocation(int(context.memory_limit_in_mb), from_queue=False):
            answer = self._adapter(event, context)  # type: ignore[arg-type]
        if len(answer["body"]) > LARGEST_ANSWER // 3 * 4:
            raise ApiError(
                413,
                "too_large",
                f"The answer is over {LARGEST_ANSWER:,} bytes, which is all that a function can return. "
                "Ask for less, or use a command or the console with --env.",
            )
        return answer

    def _connect(self, context: LambdaContext) -> Mangum:
        variables = self._variables
        is_operator = variables.service == API
        deployment = from_inside(self._clients, variables.env, variables.project)
        seconds = context.get_remaining_time_in_millis() / 1000 - _TIME_TO_ANSWER
        app = create_api(
            DeployedWorkspace(deployment, is_operator=is_operator),
            IamCaller(),
            kinds=tuple(RouteKind) if is_operator else _SUBMITTERS_ROUTES,
            limits=ApiLimits(answer_bytes=LARGEST_ANSWER, seconds=seconds),
        )
        return Mangum(app, lifespan="off", text_mime_types=_NO_TEXT_TYPES)
