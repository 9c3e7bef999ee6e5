"""Gets the page of a target that renders: as it is sent, or through a browser, as its page type asks."""

from dataclasses import replace
from typing import TYPE_CHECKING

from scrapeline.extract.captures import Capture, Picture
from scrapeline.fetch.client import PoliteClient
from scrapeline.fetch.task import FetchTask
from scrapeline.renderer import LONGEST_RENDER
from scrapeline.stages.fetch.render_needs import RenderNeeds, mode_of
from scrapeline.targets import Target
from scrapeline.targets.pages import PageType

if TYPE_CHECKING:
    from scrapeline.renderer.client import FindRenderer

LONGEST_JOB = LONGEST_RENDER
"""Longer than a fetch batch, because each of a page's requests is paced."""


def fetch_or_render(
    target: Target, client: PoliteClient, needs: RenderNeeds, renderer: "FindRenderer | None", task: FetchTask
) -> Capture:
    """Raises what `PoliteClient.fetch` does, or `NeedsBrowser`."""
    job, mode = task.job, mode_of(target, task.job)
    if renderer is None:
        capture = client.fetch(task)
        if mode == "auto":
            needs.judge_plain(target, job, capture)
            why = 'The page needed no browser. For pictures of every page, set render = "always".'
            return _without_pictures(capture, target.pages[job.page], why)
        return capture
    from scrapeline.renderer.browsing import Browsing

    browsing = Browsing(target, client, renderer)
    capture = client.fetch(task, by=browsing)
    page = target.pages[job.page]
    if not capture.rendered:
        return _without_pictures(capture, page, "The response is not HTML, so it was not rendered.")
    # A type that keeps pictures needs its browser, whatever its records are without one.
    if mode == "always" and browsing.source and not (page.keep or job.is_submitted or page.render == "never"):
        needs.compare(target, job, client.redacted(browsing.source), capture)
    return capture


def _without_pictures(capture: Capture, page: PageType, why: str) -> Capture:
    return replace(capture, pictures=tuple(Picture(kind, None, why) for kind in page.keep))
