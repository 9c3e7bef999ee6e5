"""The browsers that are signed in. They are kept in memory, so stopping the console signs all of them out."""

import hmac
import secrets
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio
from starlette.requests import Request
from starlette.responses import Response

from scrapeline.errors import ScrapelineError

_MOST_SESSIONS = 1000


class Flash(NamedTuple):
    """A message for the next page that is shown."""

    tone: str
    text: str


@dataclass
class Question(ScrapelineError):
    """Ends a form's handler with a page that asks something, and then sends the same form again."""

    title: str = ""
    """Empty if only the person's name is wanted."""
    consequence: str = ""
    button: str = "Continue"
    is_dangerous: bool = False


class WaitingForm(NamedTuple):
    question: Question
    address: str
    fields: list[tuple[str, str]]
    back: str


@dataclass
class SentForm:
    lock: anyio.Lock = field(default_factory=anyio.Lock)
    led_to: str | None = None
    """Set once it has acted."""


@dataclass
class BrowserSession:
    id: str = field(default_factory=secrets.token_urlsafe)
    form_token: str = field(default_factory=secrets.token_urlsafe)
    """A page on another port of this host sends the cookie too, whatever SameSite says. It cannot read this."""
    name: str = ""
    flashes: deque[Flash] = field(default_factory=lambda: deque(maxlen=5))
    sent: dict[bytes, SentForm] = field(default_factory=dict)
    waiting: dict[str, WaitingForm] = field(default_factory=dict)
    """By the id of its question."""


class BrowserSessions:
    def __init__(self, token: str) -> None:
        self._token = token
        self._by_id: dict[str, BrowserSession] = {}

    def of(self, request: Request) -> BrowserSession | None:
        return self._by_id.get(request.cookies.get(_cookie_name(request), ""))

    def sign_in(self, request: Request, token: str, response: Response) -> bool:
        """False if the token is wrong. A browser that is signed in already keeps its session."""
        if not is_same_secret(token, self._token):
            return False
        session = self.of(request) or BrowserSession()
        self._by_id = dict(list(self._by_id.items())[-_MOST_SESSIONS:]) | {session.id: session}
        # Lax, so that a link from a chat opens signed in. No GET changes anything.
        response.set_cookie(
            _cookie_name(request), session.id, httponly=True, samesite="lax", secure=request.url.is_secure
        )
        return True

    def sign_out(self, request: Request, response: Response) -> None:
        self._by_id.pop(request.cookies.get(_cookie_name(request), ""), None)
        response.delete_cookie(_cookie_name(request))


def is_same_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _cookie_name(request: Request) -> str:
    """All ports of a host share its cookies, so each console has a name of its own."""
    return f"scrapeline-{request.headers.get('host', '').rpartition(']')[2].partition(':')[2]}"
