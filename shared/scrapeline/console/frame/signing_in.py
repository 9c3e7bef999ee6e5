"""The pages for pasting the token, answering a question and signing out."""

from starlette.responses import Response

from scrapeline.console.frame.addresses import own_path
from scrapeline.console.frame.routing import Screen
from scrapeline.console.frame.sessions import Question
from scrapeline.console.frame.visit import Visit

door, account = Screen(is_public=True), Screen()


@door.get("/sign-in")
def ask_for_token(visit: Visit) -> Response:
    wanted = own_path(visit.query("next"))
    return visit.done(wanted) if visit.session else visit.page("sign_in.html", next=wanted, error="")


@door.post("/sign-in")
def sign_in(visit: Visit) -> Response:
    wanted = own_path(visit.field("next"))
    response, pasted = visit.done(wanted), visit.field("token")
    # The whole link is as likely to be pasted as its token.
    for token in (pasted, pasted.partition("?token=")[2]):
        if visit.console.sessions.sign_in(visit.request, token, response):
            return response
    error = "That is not this console's token. Unless $SCRAPELINE_TOKEN is set, each start makes a new one."
    return visit.page("sign_in.html", status=403, next=wanted, error=error)


@account.post("/sign-out")
def sign_out(visit: Visit) -> Response:
    response = visit.done("/sign-in?after=sign-out")
    visit.console.sessions.sign_out(visit.request, response)
    return response


@account.post("/name")
def change_name(visit: Visit) -> Response:
    if "_name" not in visit.form:
        raise Question(button="Save")
    return visit.done(visit.back, f"What you do is now recorded as {visit.by}.")


@account.get("/questions/{id}")
def ask(visit: Visit, id: str) -> Response:
    visit.once = id  # However often the page is loaded, its answer acts once.
    return visit.page("question.html", waiting=visit.session.waiting.get(id) if visit.session else None)
