"""A target's buttons: run, pause, resume and cancel."""

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, target_url
from scrapeline.operations import runs

screen = Screen()


@screen.get("/targets/{name}/run")
def run_options(visit: Visit, name: str, errors: dict[str, str] | None = None) -> Response:
    status = 422 if errors else 200
    return visit.page(
        "target/run_options.html", status=status, target=visit.target(name), tab="run", errors=errors or {}
    )


@screen.post("/targets/{name}/run")
def run(visit: Visit, name: str) -> Response:
    errors, limit = {}, visit.field("trial")
    lines = [line.strip().partition("=") for line in visit.field("args").splitlines() if line.strip()]
    if odd := ["".join(line) for line in lines if not (line[0] and line[1])]:
        errors["args"] = f"{odd[0]!r} is not of the form NAME=VALUE."
    if limit and not (limit.isdecimal() and len(limit) < 10 and int(limit) > 0):
        errors["trial"] = "Give a whole number of pages, from 1, or leave it empty for no trial."
    if errors:
        return run_options(visit, name, errors)
    args, was_open = {key.strip(): value.strip() for key, _, value in lines}, visit.target(name).is_open
    trial, partial = int(limit) if limit else None, bool(visit.field("partial"))
    started = runs.start(visit.workspace, name, by=visit.by, args=args, trial=trial, partial=partial)
    visit.console.board.follow(started)
    if started is None:
        return visit.done(target_url(name), f"No run was started, because {name} is paused.", "warn")
    message = "The open run goes on." if was_open else f"The {'trial' if limit else 'run'} has started."
    if started.definition and (warnings := runs.unread_args(started.definition, args)):
        return visit.done(target_url(name), f"{message} {warnings[0]}", "warn")
    return visit.done(target_url(name), message)


@screen.get("/targets/{name}/pause")
def ask_why(visit: Visit, name: str) -> Response:
    return visit.page("target/pause.html", target=visit.target(name), tab="pause")


@screen.post("/targets/{name}/pause")
def pause(visit: Visit, name: str) -> Response:
    reason = visit.field("reason")[:500] or f"{visit.by} asked for it."
    runs.pause(visit.workspace, name, reason, by=visit.by)
    return visit.done(target_url(name), f"{name} is paused. Its requests stop within seconds.")


@screen.post("/targets/{name}/resume")
def resume(visit: Visit, name: str) -> Response:
    visit.console.board.follow(resumed := runs.resume(visit.workspace, name, by=visit.by))
    return visit.done(target_url(name), "The run goes on." if resumed else f"{name} may run again.")


@screen.post("/targets/{name}/cancel")
def cancel(visit: Visit, name: str) -> Response:
    visit.confirm(
        f"Cancel the run of {name}?",
        "It ends for good, and nothing of it is published. To stop it only for a while, pause the target instead.",
        button="Cancel the run",
    )
    cancelled = runs.cancel(visit.workspace, name, by=visit.by, only=visit.field("run"))
    if cancelled is None:
        return visit.done(target_url(name), "That run had ended already, so nothing was cancelled.", "warn")
    visit.console.board.follow(cancelled)
    return visit.done(target_url(name), "The run is cancelled, and makes no more requests.")
