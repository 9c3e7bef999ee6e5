"""The HTTP API behind a function URL. Two functions run it: one with every route, and one for submitters."""

import os

from aws_lambda_powertools.utilities.typing import LambdaContext

from scrapeline.functions.api.function import ApiFunction, ApiVariables
from scrapeline.functions.api.url_events import UrlAnswer

function = ApiFunction(ApiVariables.model_validate(dict(os.environ)))


def handle(event: object, context: LambdaContext) -> UrlAnswer:
    return function.answer(event, context)
