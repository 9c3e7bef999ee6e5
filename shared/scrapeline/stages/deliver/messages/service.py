"""Hands one message to Apprise, and says why it did not arrive without quoting the URL."""

import logging
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import unquote

from scrapeline.errors import InputError, OperationalError
from scrapeline.extras import require_notify
from scrapeline.ports import Secrets
from scrapeline.stages.deliver.destination import GivenUp
from scrapeline.stages.deliver.messages.inert import inert
from scrapeline.stages.deliver.messages.message import ChatMessage

TIMEOUT = 15.0
_ROOM_FOR_A_HEADING = 16
_ROOM_IN_TEAMS = 8000
"""Bytes, which JSON may treble. Teams takes 28 KB, and Apprise's own 1,000 would list three or four records."""
_complaints: ContextVar[list[tuple[str, BaseException | None]] | None] = ContextVar(
    "complaints", default=None
)


class Unsent(OperationalError):
    """Its text holds no part of the URL."""


class ChatService:
    """What a secret's URL names. The secret is read anew for each, so a new value counts at once."""

    def __init__(self, secrets: Secrets, secret: str) -> None:
        self._url = url = secrets.get(secret)
        require_notify()
        from apprise import Apprise, AppriseAsset, OverflowMode
        from apprise.plugins.workflows import NotifyWorkflows
        from urllib3.exceptions import InsecureRequestWarning

        if re.search(r"[\s,]\w+://", url):
            raise InputError(f"The secret {secret!r} holds several URLs. Give each a secret and an entry.")
        asset = AppriseAsset(
            app_id="scrapeline",
            image_url_mask="",
            image_url_logo="",
            http_redirects=False,
            interpret_emojis=False,
        )
        with _overheard():
            try:
                plugin = Apprise.instantiate(url, asset=asset)
            except Exception:  # Its parsers are given the URL unchecked, and their errors may quote it.
                plugin = None
        if plugin is None:
            raise InputError(
                f"Apprise cannot read the URL in the secret {secret!r}. It takes the webhook address of Slack, Teams, "
                "Discord or Google Chat, or a URL such as mmosts://HOST/TOKEN for Mattermost or "
                "mailtos://USER:PASSWORD@example.com. See docs/how-to/notifications.md."
            )
        if isinstance(plugin, NotifyWorkflows):
            plugin.body_maxlen = _ROOM_IN_TEAMS
        plugin.overflow_mode = OverflowMode.TRUNCATE
        if not plugin.verify_certificate:  # The URL asks for that, and the warning would name its host.
            warnings.filterwarnings("ignore", category=InsecureRequestWarning)
        self._plugin, self._format = plugin, plugin.resolve_format("text")

    @property
    def name(self) -> str:
        return str(self._plugin.service_name)

    def send(self, message: ChatMessage) -> None:
        from scrapeline.fetch.http import call_within

        fitted = message.cut_to(self._fits)
        try:
            # Apprise's own limit leaves a thread behind that keeps the process from exiting.
            call_within(TIMEOUT, lambda: self._send(fitted))
        except TimeoutError:
            raise Unsent(f"{self.name} gave no whole answer within {TIMEOUT:g} s.") from None

    def _fits(self, message: ChatMessage) -> bool:
        """In bytes, since some services count those. The title counts, since some put it in the body."""
        plugin, body = self._plugin, message.body(self._format.value)
        sizes = (len(text.encode()) for text in (body, plugin.dialect_convert(body, self._format)))
        size = max(sizes) + len(message.title.encode()) + _ROOM_FOR_A_HEADING
        return size <= plugin.body_maxlen and not 0 < plugin.body_max_line_count <= body.count("\n") + 1

    def _send(self, message: ChatMessage) -> None:
        with _overheard() as complaints:
            try:
                # Given the service's own format, Apprise converts nothing. Given none, it would make Slack's
                # mentions and links out of escaped text.
                if self._plugin.notify(
                    title=inert(message.title),
                    body=message.body(self._format.value),
                    notify_type=message.tone,
                    body_format=self._format,
                ):
                    return
            except Exception as error:
                complaints.append(("", error))
        if refused := sum(text.startswith("Sending email to") for text, _ in complaints):
            recipients = len(self._plugin)  # Each gets a mail of their own.
            cause = f"The mail server refused it for {refused} of {recipients} recipients, so check the addresses."
            if refused < recipients:
                raise GivenUp(f"{cause} The others have it, and would get it again from a retry.")
            raise Unsent(cause)
        causes = (_cause_of(error) if error else self._without_the_url(text) for text, error in complaints)
        raise Unsent(f"{self.name} did not take the message: {next(causes, 'Apprise gave no reason')}.")

    def _without_the_url(self, complaint: str) -> str:
        if status := re.search(r"error[=: ]+(\d{3})\b", complaint):
            is_refusal = status[1] in ("401", "403", "404", "410")
            return f"it answered HTTP {status[1]}" + (
                ", so check the URL in its secret" if is_refusal else ""
            )
        rest = self._url.partition("://")[2]
        for word in sorted(set(re.findall(r"[^\W_]{3,}", f"{rest} {unquote(rest)}")), key=len, reverse=True):
            complaint = re.sub(re.escape(word), "…", complaint, flags=re.IGNORECASE)
        return " ".join(complaint.split())[:200].rstrip(".")


def _cause_of(error: BaseException) -> str:
    """Made of codes alone, since an error's text may quote the URL, or what a server has echoed of it."""
    import smtplib
    import ssl

    from scrapeline.fetch.webhook import first_cause

    match first_cause(error):
        case smtplib.SMTPResponseException(smtp_code=code):
            return f"the mail server answered {code}" + (", so check the password" if code == 535 else "")
        case TimeoutError():
            return "it did not answer in time"
        case ssl.SSLError() as failure:
            return f"TLS failed ({getattr(failure, 'reason', None) or type(failure).__name__})"
        case OSError(strerror=str(reason)):
            return reason
        case other:
            return type(other).__name__


@contextmanager
def _overheard() -> Iterator[list[tuple[str, BaseException | None]]]:
    """Collects what Apprise logs in this thread, which is all that it tells of a failure. No handler gets it."""
    logging.getLogger("apprise").addFilter(_intercept)
    complaints: list[tuple[str, BaseException | None]] = []
    token = _complaints.set(complaints)
    try:
        yield complaints
    finally:
        _complaints.reset(token)


def _intercept(record: logging.LogRecord) -> bool:
    if (complaints := _complaints.get()) is not None and record.levelno >= logging.WARNING:
        complaints.append((record.getMessage(), sys.exception()))  # It logs while it handles the error.
    return complaints is None
