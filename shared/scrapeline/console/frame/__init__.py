"""What every screen stands on: signing in, forms, templates, error pages and the targets' health.

A screen is a module in `screens/` with a `Screen`, whose handlers take a `Visit` and run in a thread:

    screen = Screen()

    @screen.get("/targets/{name}/notes")
    def notes(visit: Visit, name: str) -> Response:
        return visit.page("notes.html", target=visit.target(name), tab="notes")

    @screen.post("/targets/{name}/notes")
    def erase(visit: Visit, name: str) -> Response:
        visit.confirm("Erase the notes?", "They cannot be brought back.", button="Erase")
        notes.erase(visit.workspace, name, by=visit.by)
        return visit.done(target_url(name, "notes"), "The notes were erased.")

By then the browser is signed in, and a form is known to be the console's own and not a repeat. An operation's error
becomes an error page. Templates extend `layout.html` or `target_layout.html`, and `ui.html` has their components.
"""

from scrapeline.console.frame.addresses import target_url, web_link
from scrapeline.console.frame.board import TargetHealth
from scrapeline.console.frame.pages import create_pages
from scrapeline.console.frame.paging import Paged, paged
from scrapeline.console.frame.routing import Screen
from scrapeline.console.frame.templating import count
from scrapeline.console.frame.visit import Visit

__all__ = [
    "Paged",
    "Screen",
    "TargetHealth",
    "Visit",
    "count",
    "create_pages",
    "paged",
    "target_url",
    "web_link",
]
