"""Reads a form, checks that it is the console's own, and sees that it acts once."""

import hashlib
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response

from scrapeline.api import ApiError
from scrapeline.console.frame.sessions import BrowserSession, Question, SentForm, WaitingForm, is_same_secret
from scrapeline.console.frame.visit import LONGEST_NAME, Visit

_LARGEST_FORM = 1_000_000
_FORMS_REMEMBERED = 5000
_QUESTIONS_KEPT = 20


async def read_form(request: Request) -> ImmutableMultiDict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            raise ApiError(413, "too_large", "The form holds over 1 MB. Go back, and send less at once.")
    return ImmutableMultiDict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))


async def act_once(visit: Visit, session: BrowserSession, act: Callable[[], Awaitable[Response]]) -> Response:
    """A repeat waits for the first, and goes where that went. A form that was refused may be sent again."""
    if not is_same_secret(visit.field("_token"), session.form_token):
        raise ApiError(
            403,
            "foreign_form",
            "The form came from another site, or from before you last signed in, so nothing was changed. "
            "Load its page again, and send it from there.",
        )
    if (name := " ".join(visit.field("_name").split())) and name.isprintable():
        session.name = name[:LONGEST_NAME]
    fields = [(name, value) for name, value in visit.form.multi_items() if name != "_name"]
    key = hashlib.sha256(repr((visit.here, fields)).encode()).digest()
    sent = session.sent.setdefault(key, SentForm())
    if len(session.sent) > _FORMS_REMEMBERED:
        del session.sent[next(iter(session.sent))]
    async with sent.lock:
        if sent.led_to:
            # After a double click, the first one's message is still waiting to be shown.
            message = "" if session.flashes else "That form had been sent already, so nothing more was done."
            return visit.done(sent.led_to, message, "info")
        try:
            response = await act()
        except Question as question:
            return _ask(visit, session, question)
        sent.led_to = response.headers.get("location")
        session.waiting.pop(visit.field("_once"), None)
        return response


def _ask(visit: Visit, session: BrowserSession, question: Question) -> Response:
    """The question has an address of its own, so that Back and Reload do not offer to send a form again."""
    fields = [
        (name, value) for name, value in visit.form.multi_items() if name not in ("_token", "_once", "_back")
    ]
    session.waiting[visit.once] = WaitingForm(question.with_traceback(None), visit.here, fields, visit.back)
    if len(session.waiting) > _QUESTIONS_KEPT:
        del session.waiting[next(iter(session.waiting))]
    return visit.done(f"/questions/{visit.once}")
