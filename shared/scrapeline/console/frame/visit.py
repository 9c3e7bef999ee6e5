"""One request of a browser, and the ways to answer it."""

import hashlib
import secrets
import shlex
import threading
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from scrapeline.console.frame.addresses import own_path, with_query
from scrapeline.console.frame.board import Board, TargetHealth
from scrapeline.console.frame.sessions import BrowserSession, BrowserSessions, Flash, Question
from scrapeline.console.frame.slow_answers import SlowAnswers
from scrapeline.console.frame.templating import html_response, render
from scrapeline.operations.evidence import Marker
from scrapeline.operations.workspace import Workspace

LONGEST_NAME = 80
_POLL_HEADER, _VERSION_HEADER = "Scrapeline-Poll", "Scrapeline-Version"


@dataclass(frozen=True)
class ConsoleState:
    """What all requests share."""

    workspace: Workspace
    stop: threading.Event
    sessions: BrowserSessions
    board: Board
    slow_answers: SlowAnswers
    marker: Marker


@dataclass
class Visit:
    request: Request
    console: ConsoleState
    session: BrowserSession | None
    """Only the pages for signing in are visited without one."""
    form: ImmutableMultiDict[str, str] = field(default_factory=ImmutableMultiDict)
    once: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    """It tells the forms of this answer from the same forms in another."""

    @property
    def workspace(self) -> Workspace:
        return self.console.workspace

    @property
    def stop(self) -> threading.Event:
        """Set when the console is about to close. Give it to an operation that may take long."""
        return self.console.stop

    @property
    def now(self) -> float:
        return self.workspace.pipeline.clock.now()

    @property
    def is_poll(self) -> bool:
        return _POLL_HEADER in self.request.headers

    @property
    def by(self) -> str:
        """Who acts. If the browser has not said, this asks, so read it before changing anything."""
        if not (self.session and self.session.name):
            raise Question
        return self.session.name

    @property
    def here(self) -> str:
        query = self.request.scope["query_string"].decode("latin-1")
        return own_path(quote(self.request.scope["path"], safe="/@") + (f"?{query}" if query else ""))

    @property
    def back(self) -> str:
        """The console's page that this request came from."""
        referer, origin = self.request.headers.get("referer", ""), f"://{self.request.headers.get('host')}/"
        came_from = "/" + referer.partition(origin)[2]
        return own_path(self.form.get("_back") or came_from)

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def field(self, name: str) -> str:
        """A field of the form that was sent, without the space around it."""
        return self.form.get(name, "").strip()

    @property
    def page_number(self) -> int:
        text = self.query("page")
        return int(text) if text.isdecimal() and len(text) < 10 else 1

    def url(self, **changes: object) -> str:
        """This page's address with some parameters changed. None removes one."""
        return with_query(urlsplit(self.here).path, **{**self.request.query_params, **changes})

    def command(self, words: str) -> str:
        """A command that can be pasted, given what follows `scrapeline`."""
        if env := self.workspace.env:
            return f"scrapeline {words} --env {shlex.quote(env)}"
        root = self.workspace.pipeline.project.root
        return f"scrapeline {words}" + ("" if root == Path.cwd() else f" --project {shlex.quote(str(root))}")

    def target(self, name: str) -> TargetHealth:
        """What `target_layout.html` needs as `target`. It raises NotFound for a name that is no target's."""
        return self.console.board.of(name, is_poll=self.is_poll)

    def confirm(self, title: str, consequence: str, *, button: str, is_dangerous: bool = True) -> None:
        """Returns once the person has agreed. Until then it asks, so call it before changing anything."""
        if "_confirmed" not in self.form:
            raise Question(title, consequence, button, is_dangerous)

    def page(self, template: str, /, *, status: int = 200, **context: object) -> Response:
        """A poll that would get what it has already gets 204."""
        html = render(template, {"visit": self, **context})
        if not self.is_poll or status != 200:
            return html_response(html, status)
        version = hashlib.sha256(html.replace(self.once, "").encode(errors="replace")).hexdigest()[:16]
        if version == self.request.headers[_POLL_HEADER]:
            return Response(status_code=204)
        response = html_response(html)
        response.headers[_VERSION_HEADER] = version
        return response

    def done(self, address: str, message: str = "", tone: str = "good") -> Response:
        """Ends a form's handler: the browser goes to `address`, which shows the message. The tone may be `warn`."""
        if message and self.session:
            self.session.flashes.append(Flash(tone, message))
        path, mark, anchor = address.partition("#")
        return RedirectResponse(own_path(path) + mark + anchor, 303)

    def start_over(self) -> Response:
        """For a list whose cursor is of no use any more."""
        return self.done(
            self.url(cursor=None), "That page of the list is gone, so this is the first.", "info"
        )

    def take_flashes(self) -> list[Flash]:
        if self.is_poll or not self.session:
            return []
        flashes = list(self.session.flashes)
        self.session.flashes.clear()
        return flashes
