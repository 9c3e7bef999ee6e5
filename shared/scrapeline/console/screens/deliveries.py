"""What leaves a target: sending its events again, loading its tables, and testing its chat channels."""

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, count, target_url
from scrapeline.operations import datasets
from scrapeline.operations.messages import send_test_message

screen = Screen()


@screen.post("/targets/{name}/deliveries")
def retry(visit: Visit, name: str) -> Response:
    datasets.retry_deliveries(visit.workspace, name, by=visit.by)
    if not (waiting := datasets.deliveries(visit.workspace, name)):
        return visit.done(target_url(name), "Every event has been delivered.")
    message = f"Sent again. Not delivered so far: {count(len(waiting), 'event')}."
    return visit.done(target_url(name), message, "warn")


@screen.post("/targets/{name}/load")
def load(visit: Visit, name: str) -> Response:
    tables = datasets.load(visit.workspace, name, by=visit.by, wait=False, stop=visit.stop)
    if troubles := [table.trouble for table in tables if table.state == "failed"]:
        return visit.done(target_url(name), " ".join(troubles), "warn")
    if any(table.state == "loading" for table in tables):
        return visit.done(target_url(name), "The load has started.")
    return visit.done(target_url(name), "Every table is up to date.")


@screen.post("/targets/{name}/test-message")
def test_message(visit: Visit, name: str) -> Response:
    channels = send_test_message(visit.workspace, name, by=visit.by)
    told = " ".join(f"{each.secret}: {each.error or 'The test message was sent.'}" for each in channels)
    return visit.done(target_url(name), told, "warn" if any(each.error for each in channels) else "good")
