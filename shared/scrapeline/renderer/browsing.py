"""Renders one job's page, and turns the result into a capture or a classified failure."""

import time
from contextlib import closing
from dataclasses import replace

from scrapeline.extract.captures import Capture, Picture
from scrapeline.fetch.blocks import block_in
from scrapeline.fetch.client import PoliteClient
from scrapeline.fetch.cookies import Cookies, Jar
from scrapeline.fetch.errors import FetchFailure, Postponed
from scrapeline.fetch.task import FetchTask
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import Failure
from scrapeline.renderer import LONGEST_RENDER
from scrapeline.renderer import client as renderer
from scrapeline.renderer.errors import RendererAbsent, RendererBusy, RendererLost, RendererSetupError
from scrapeline.renderer.polite import NotHtml, PoliteNetwork
from scrapeline.renderer.protocol import Order, Rendering
from scrapeline.renderer.settings import VARIABLES
from scrapeline.targets import Target
from scrapeline.targets.render import BrowserSteps, PictureKind

WAIT_FOR_A_BROWSER = 10.0
_ASK_EVERY = 0.25
_TIME_FOR_EVIDENCE = 15.0
# These describe the original bytes, not the rendered HTML. A 304 to a validator would hide a change in the
# page's data.
_STALE_HEADERS = ("content-type", "content-length", "content-encoding", "etag", "last-modified")


class Browsing:
    """The `by` argument of `PoliteClient.fetch`, which calls it again if the page needs a login."""

    def __init__(self, target: Target, client: PoliteClient, find: renderer.FindRenderer) -> None:
        self._target, self._client, self._find = target, client, find
        self.source: Capture | None = None
        """The page as the site sent it. It is not redacted."""

    def __call__(self, task: FetchTask, session: Cookies | None) -> Capture:
        task.ticket.close()  # Each of the page's requests takes its own ticket.
        cookies = session or Jar()
        with closing(PoliteNetwork(self._client, task, cookies, self._target.fetch.timeout)) as network:
            try:
                rendering = self._render(task, network)
            except NotHtml as other:
                return other.capture
            except RendererLost as lost:
                raise FetchFailure(Failure.RENDER, str(lost)) from None
        self.source = network.source
        if self.source is None:
            raise FetchFailure(Failure.RENDER, rendering.failure or "The browser did not ask for the page.")
        capture = _capture(rendering, self.source)
        # A script may have drawn the form that says the session has expired.
        cookies.keep(replace(capture, headers=capture.headers[:1]))
        if failed := self._failure(task, rendering, capture, network):
            failed.capture = capture
            raise failed
        pictures = (_picture(rendering, kind) for kind in self._target.pages[task.job.page].keep)
        return replace(capture, pictures=tuple(pictures))

    def _render(self, task: FetchTask, network: PoliteNetwork) -> Rendering:
        give_up_at = time.monotonic() + WAIT_FOR_A_BROWSER
        while True:
            task.wait_limit.check()
            try:
                return renderer.render(self._find(), self._order(task), network)
            except RendererBusy:
                if time.monotonic() > give_up_at:
                    raise Postponed("no browser is free") from None
            except RendererAbsent as absent:
                if time.monotonic() > give_up_at:
                    advice = f"Start it with `scrapeline renderer`, or correct {VARIABLES['address']}."
                    raise RendererSetupError(f"{absent}. {advice}") from None
            time.sleep(_ASK_EVERY)

    def _order(self, task: FetchTask) -> Order:
        job, target = task.job, self._target
        # `PoliteNetwork` enforces `fetch.timeout`. This limit also covers the time spent waiting for slots.
        left = task.wait_limit.cutoff - self._client.clock.now() - _TIME_FOR_EVIDENCE
        return Order(
            url=job.url,
            steps=self._steps(job),
            timeout=min(max(left, 1.0), LONGEST_RENDER),
            max_size=target.fetch.max_size,
            user_agent=self._client.headers_for(job, job.url)["User-Agent"],
            timezone=target.timezone,
            screenshot="screenshot" in target.pages[job.page].keep,
            pdf="pdf" in target.pages[job.page].keep,
        )

    def _steps(self, job: Job) -> BrowserSteps:
        steps = self._target.pages[job.page].steps
        if job.handling and not steps.wait_for:
            return steps.model_copy(update={"wait_for": job.handling.wait_for})
        return steps

    def _failure(
        self, task: FetchTask, rendering: Rendering, capture: Capture, network: PoliteNetwork
    ) -> FetchFailure | None:
        if rendering.too_large:
            return FetchFailure(Failure.TOO_LARGE, "The rendered page is larger than fetch.max_size.")
        if block := block_in(capture, self._target.fetch.blocked, self._client.matches_rule):
            return FetchFailure(Failure.BLOCKED, f"{block} (drawn by a script).")
        # Unless `wait_for` shows that the page is whole, it may lack what the failed request was to bring.
        if network.data_failure and (rendering.failure or not self._steps(task.job).wait_for):
            return network.data_failure
        if rendering.failure:
            problems = f" Meanwhile: {'; '.join(rendering.problems)}" if rendering.problems else ""
            return FetchFailure(Failure.RENDER, rendering.failure + problems)
        return None


def _picture(rendering: Rendering, kind: PictureKind) -> Picture:
    notes = (told.removeprefix(f"{kind}: ") for told in rendering.problems if told.startswith(f"{kind}: "))
    return Picture(kind, getattr(rendering, kind), next(notes, ""))


def _capture(rendering: Rendering, source: Capture) -> Capture:
    kept = (header for header in rendering.headers if header[0].lower() not in _STALE_HEADERS)
    return Capture(
        rendering.url.partition("#")[0],
        rendering.status or source.status,
        (("Content-Type", "text/html; charset=utf-8"), *kept),
        (rendering.html or "").encode(),
        source.fetched_at,
        rendered=True,
        # Only the HTML can tell whether the picture shows a secret.
        screenshot=rendering.screenshot if rendering.html else None,
    )
