"""Who may call the API, and in whose name they act."""

import hmac
from collections.abc import Mapping
from typing import Protocol

from starlette.requests import Request

from scrapeline.api.problems import ApiError

ACTOR_HEADER = "Scrapeline-Actor"
_LONGEST_ACTOR = 200


class Access(Protocol):
    @property
    def scheme(self) -> Mapping[str, str]:
        """OpenAPI's security scheme for it."""

    def admit(self, request: Request) -> str:
        """Returns who acts, or raises `ApiError`. It is called before the body is read, and must not block."""


class BearerToken:
    """Whoever has the token may do anything, so the name that they give is taken on trust."""

    def __init__(self, token: str, default_actor: str) -> None:
        self._token, self._default_actor = token.encode(), default_actor
        self.scheme = {
            "type": "http",
            "scheme": "bearer",
            "description": f"The console's token. The optional header `{ACTOR_HEADER}` names who acts.",
        }

    def admit(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode(), self._token):
            cause = "The token is wrong." if token else "The request has no token."
            detail = f"{cause} Send the console's as `Authorization: Bearer TOKEN`."
            raise ApiError(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
        # Headers are read as Latin-1, and a name is sent as UTF-8.
        actor = request.headers.get(ACTOR_HEADER, "").encode("latin-1").decode(errors="surrogateescape")
        if len(actor) > _LONGEST_ACTOR or not actor.isprintable():
            detail = f"{ACTOR_HEADER} must be a name in UTF-8, of at most {_LONGEST_ACTOR} characters."
            raise ApiError(400, "bad_request", detail)
        return actor or f"api ({self._default_actor})"
