"""What a function URL sends and takes: the caller whom IAM has admitted, and answers that fit Lambda's limit."""

import base64
import json
from typing import Any

from starlette.requests import Request

from scrapeline.api import ApiError, problem

UrlAnswer = dict[str, Any]

LARGEST_ANSWER = 4_500_000
"""In base64 that is 6,000,000 bytes, which leaves room for the headers in Lambda's 6 MiB."""


class IamCaller:
    """IAM has checked the signature and the caller's policy. Only a direct invocation could forge the event."""

    def __init__(self) -> None:
        self.scheme = {
            "type": "apiKey",
            "in": "header",
            "name": "Authorization",
            "description": "AWS Signature Version 4, for the service `lambda`. The signer's ARN is the actor.",
        }

    def admit(self, request: Request) -> str:
        return caller_of(request.scope["aws.event"])


def caller_of(event: object) -> str:
    match event:
        case {"version": "2.0", "requestContext": {"authorizer": {"iam": {"userArn": str(arn)}}}} if arn:
            return arn
    raise ApiError(
        403,
        "forbidden",
        "The request names no IAM caller. Sign it, and send it to the function's URL, whose auth type must be AWS_IAM.",
    )


def with_raw_path(event: Any) -> Any:
    """Mangum decodes the path that Lambda has decoded already, which would turn `%2540` into `@`."""
    context = event["requestContext"]
    return event | {"requestContext": context | {"http": context["http"] | {"path": event["rawPath"]}}}


def detail_of(failure: UrlAnswer) -> str:
    body = base64.b64decode(failure["body"]) if failure.get("isBase64Encoded") else failure["body"]
    return str(json.loads(body)["detail"]) if "json" in failure["headers"]["content-type"] else ""


def refusal(error: ApiError) -> UrlAnswer:
    response = problem(error)
    return {
        "statusCode": error.status,
        "headers": dict(response.headers),
        "body": bytes(response.body).decode(),
    }
