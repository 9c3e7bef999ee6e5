"""Reads an HTTP request to the mock as an AWS API call, and writes a refusal as AWS would."""

import json
import re
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from werkzeug import Request, Response

from scrapeline.errors import ScrapelineError

ACCOUNT = "123456789012"
REGION = "us-east-1"

CREDENTIAL = re.compile(r"Credential=(?P<key>[^/]+)/\d+/(?P<region>[^/]+)/(?P<service>[^/]+)/")
_LAMBDA_INVOKE = re.compile(r"/2015-03-31/functions/(?P<name>[^/]+)/invocations")
_LAMBDA_SETTINGS = re.compile(r"GET /2015-03-31/functions/(?P<name>[^/]+)/configuration")
_LAMBDA_URL = re.compile(r"GET /2021-10-31/functions/(?P<name>[^/]+)/url")
_S3_OBJECT_OPERATIONS = {
    "GET": "GetObject",
    "HEAD": "HeadObject",
    "PUT": "PutObject",
    "DELETE": "DeleteObject",
}
_REST_OPERATIONS = {
    "GET /2016-08-19/account-settings": "GetAccountSettings",
    "GET /2015-03-31/event-source-mappings": "ListEventSourceMappings",
    "GET /schedules": "ListSchedules",
}
_S3_METADATA = "x-amz-meta-"


@dataclass
class Call:
    service: str
    operation: str
    """The API's name for it; or the method and path, for an operation that the pipeline never uses."""
    parameters: dict[str, Any]
    access_key: str = ""
    region: str = ""
    trace_header: str | None = None
    is_json: bool = False
    """Whether `parameters` is the request's whole body."""
    size: int = 0
    """The size of the request's body, in bytes."""


class Refusal(ScrapelineError):
    """A call that moto would accept and AWS would not."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status

    def response(self, service: str) -> Response:
        if service == "s3":
            body = f"<Error><Code>{self.code}</Code><Message>{escape(str(self))}</Message></Error>"
            return Response(body, self.status, content_type="application/xml")
        return Response(
            json.dumps({"__type": self.code, "message": str(self)}),
            self.status,
            headers={"x-amzn-ErrorType": self.code},
            content_type="application/x-amz-json-1.0",
        )


def read_call(request: Request) -> Call:
    """Identifies a request's API call. It reads the body only of JSON calls, Invoke and DeleteObjects."""
    unknown = f"{request.method} {request.path}"
    signed = CREDENTIAL.search(request.headers.get("Authorization", ""))
    if not signed:
        return Call("", unknown, {})
    service = signed["service"]
    operation = _REST_OPERATIONS.get(unknown.rstrip("/"), unknown)
    parameters: dict[str, Any] = {}
    is_json = "X-Amz-Target" in request.headers and "json" in request.mimetype
    if is_json:
        operation = request.headers["X-Amz-Target"].rpartition(".")[2]
        parameters = json.loads(request.get_data() or "{}")
    elif service == "s3":
        operation, parameters = _s3_operation(request) or unknown, _s3_parameters(request)
    elif service == "lambda" and (invoke := _LAMBDA_INVOKE.fullmatch(request.path)):
        operation = "Invoke"
        parameters = {
            "FunctionName": invoke["name"],
            "InvocationType": request.headers.get("X-Amz-Invocation-Type", "RequestResponse"),
            "Payload": request.get_data(),
        }
    elif service == "lambda" and (settings := _LAMBDA_SETTINGS.fullmatch(unknown)):
        operation, parameters = "GetFunctionConfiguration", {"FunctionName": settings["name"]}
    elif service == "lambda" and (url := _LAMBDA_URL.fullmatch(unknown)):
        operation, parameters = "GetFunctionUrlConfig", {"FunctionName": url["name"]}
    elif operation == "ListEventSourceMappings":
        parameters = {"Function": request.args.get("FunctionName")}  # A filter, and no resource to authorize.
    trace_header = request.headers.get("X-Amzn-Trace-Id")
    size = int(request.headers.get("X-Amz-Decoded-Content-Length") or request.content_length or 0)
    return Call(service, operation, parameters, signed["key"], signed["region"], trace_header, is_json, size)


def _s3_operation(request: Request) -> str | None:
    _, _, key = request.path[1:].partition("/")
    if not key and "delete" in request.args:
        return "DeleteObjects"
    if not key:
        return "ListObjectsV2" if "list-type" in request.args else None
    if "uploads" in request.args or "uploadId" in request.args:
        return "AbortMultipartUpload" if request.method == "DELETE" else "PutObject"
    # Any other query names a subresource, such as an object's tags, which has permissions of its own.
    return None if request.args.keys() - {"x-id"} else _S3_OBJECT_OPERATIONS.get(request.method)


def _s3_parameters(request: Request) -> dict[str, Any]:
    bucket, _, key = request.path[1:].partition("/")
    metadata = {
        name[len(_S3_METADATA) :]: value
        for name, value in request.headers.items()
        if name.lower().startswith(_S3_METADATA)
    }
    if not key and "delete" in request.args:
        listed = ElementTree.fromstring(request.get_data()).iterfind(".//{*}Key")
        return {"Bucket": bucket, "Keys": [element.text for element in listed], "Payload": request.get_data()}
    return {"Bucket": bucket, "Key": key, "Metadata": metadata}
