"""Plays a function URL on loopback: admits a signed request, turns it into an event, and keeps Lambda's limits."""

import base64
import json
import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from werkzeug import Request, Response
from werkzeug.serving import make_server

from scrapeline.infra.rehearsal.calls import ACCOUNT, CREDENTIAL, REGION, Refusal
from scrapeline.infra.rehearsal.function_process import InvocationError
from scrapeline.infra.rehearsal.functions import Function
from scrapeline.infra.rehearsal.iam import Policy
from scrapeline.infra.rehearsal.moto_server import QuietHandler

log = logging.getLogger(__name__)

LARGEST_PAYLOAD = 6 * 2**20
"""Of an event and of a result, each as JSON."""
_REMAPPED = frozenset({"connection", "content-length", "date", "server", "www-authenticate"})


@contextmanager
def serve_url(function: Function, auth_type: str, policies: Mapping[str, Policy]) -> Iterator[str]:
    """Yields the URL. `policies` are by access key, and a key that has none may do anything."""
    app = Request.application(FunctionUrl(function, auth_type, policies).answer)
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=QuietHandler)
    thread = threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        thread.join()


class FunctionUrl:
    def __init__(self, function: Function, auth_type: str, policies: Mapping[str, Policy]) -> None:
        self._function, self._auth_type, self._policies = function, auth_type, policies

    def answer(self, request: Request) -> Response:
        request.get_data()  # A client that is still sending would not see a refusal.
        try:
            event = url_event(request, self._admit(request) if self._auth_type == "AWS_IAM" else None)
            if len(json.dumps(event, ensure_ascii=False).encode()) > LARGEST_PAYLOAD:
                raise Refusal("RequestEntityTooLargeException", "The event would be over 6 MiB.", 413)
            result = self._function.invoke(event)
            if len(json.dumps(result, ensure_ascii=False).encode()) > LARGEST_PAYLOAD:
                raise Refusal("Function.ResponseSizeTooLarge", "The result is over 6 MiB.", 502)
        except Refusal as refusal:
            log.error("REFUSED the URL of %s: %s", self._function.name, refusal)
            body = json.dumps({"Message": str(refusal)})
            return Response(body, refusal.status, {"x-amzn-ErrorType": refusal.code}, "application/json")
        except InvocationError:
            return Response("Internal Server Error", 502)
        return _response(result)

    def _admit(self, request: Request) -> str:
        """Returns the access key. The signature itself is not checked, since the mock takes any secret."""
        signed = CREDENTIAL.search(request.headers.get("Authorization", ""))
        if not signed or (signed["service"], signed["region"]) != ("lambda", REGION):
            said = f"The request is not signed with SigV4 for the service lambda in {REGION}."
            raise Refusal("AccessDeniedException", said, 403)
        if policy := self._policies.get(signed["key"]):
            context = {"lambda:FunctionUrlAuthType": ["AWS_IAM"], "lambda:InvokedViaFunctionUrl": ["true"]}
            for action in ("lambda:InvokeFunctionUrl", "lambda:InvokeFunction"):
                policy.require(action, self._function.arn, context)
        return signed["key"]


def url_event(request: Request, access_key: str | None) -> dict[str, Any]:
    """Version 2.0 of the payload. The caller is a user who is named after the access key."""
    context: dict[str, Any] = {
        "accountId": ACCOUNT if access_key else "anonymous",
        "apiId": "rehearsal",
        "domainName": request.host,
        "domainPrefix": "rehearsal",
        "http": {
            "method": request.method,
            "path": request.path,
            "protocol": "HTTP/1.1",
            "sourceIp": request.remote_addr,
            "userAgent": request.user_agent.string,
        },
        "requestId": str(uuid4()),
        "routeKey": "$default",
        "stage": "$default",
        "time": time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime()),
        "timeEpoch": int(time.time() * 1000),
    }
    if access_key:
        arn = f"arn:aws:iam::{ACCOUNT}:user/{access_key}"
        context["authorizer"] = {"iam": {"accessKey": access_key, "accountId": ACCOUNT, "userArn": arn}}
    headers = {name.lower(): value for name, value in request.headers if name != "Authorization"}
    event: dict[str, Any] = {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": request.environ["RAW_URI"].partition("?")[0],
        "rawQueryString": request.query_string.decode("latin-1"),
        "headers": headers | {"x-forwarded-proto": "https", "x-forwarded-port": "443"},
        "requestContext": context,
        **_body(request),
    }
    if request.args:
        event["queryStringParameters"] = {key: ",".join(values) for key, values in request.args.lists()}
    return event


def _body(request: Request) -> dict[str, Any]:
    if not (body := request.get_data()):
        return {"isBase64Encoded": False}
    if request.mimetype.startswith("text/") or request.is_json:
        with suppress(UnicodeDecodeError):
            return {"body": body.decode(), "isBase64Encoded": False}
    return {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}


def _response(result: dict[str, Any]) -> Response:
    body = result.get("body", "")
    headers = {
        f"x-amzn-Remapped-{name}" if name.lower() in _REMAPPED else name: value
        for name, value in result.get("headers", {}).items()
    }
    return Response(
        base64.b64decode(body) if result.get("isBase64Encoded") else body, result["statusCode"], headers
    )
