"""One request outside any run. It obeys robots.txt, the host's shared pace and the address guard all the same."""

from contextlib import closing

from msgspec.structs import replace

from scrapeline.extract.captures import Capture
from scrapeline.extract.results import RequestInfo
from scrapeline.fetch.errors import FetchFailure, LoginFailed, Postponed
from scrapeline.fetch.pacing import WaitLimit
from scrapeline.fetch.task import FetchTask
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.operations.errors import Unavailable
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.renderer.browsing import Browsing
from scrapeline.renderer.child import ChildRenderer
from scrapeline.renderer.settings import RendererSettings
from scrapeline.stages.fetch import Fetcher, mode_of
from scrapeline.stages.schedule import settings_of
from scrapeline.targets import Target
from scrapeline.targets.handling import USUAL

_LONGEST_WAIT = 120.0


def fetch_once(workspace: Workspace, target: Target, asked: RequestInfo) -> Capture:
    """Fetches one page, with no retry and nothing stored.

    `asked.page` is empty if the type is not yet known.
    """
    with workspace.as_worker() as pipeline:
        return _fetch(
            pipeline, target.inheriting(settings_of(pipeline, target, {})) if target.spider else target, asked
        )


def _fetch(pipeline: Pipeline, target: Target, asked: RequestInfo) -> Capture:
    now = pipeline.clock.now()
    state, job = pipeline.states.get(target.name), _unstored_job(target, asked, now)
    # Use an active run's start time, since a later one would reset that run's session.
    working = state.run if state.run and state.run.is_active and not state.paused else None
    began = working.opened_at if working else now

    def check() -> None:
        if pipeline.clock.now() > now + _LONGEST_WAIT:
            raise Postponed("out of time")

    with closing(Fetcher(pipeline)) as fetcher, closing(fetcher.new_client(target)) as client:
        wait_limit = WaitLimit(now + _LONGEST_WAIT, check)

        def fetch(job: Job, by: Browsing | None = None) -> Capture:
            return client.fetch(
                FetchTask(job, client.take_ticket(job), wait_limit, began, state.resumed_at), by
            )

        try:
            if (mode := mode_of(target, job)) != "always":
                capture = fetch(job)
                if mode == "never" or not fetcher.needs.falls_short(target, job, capture):
                    return capture
            with closing(ChildRenderer(RendererSettings.load())) as renderer:
                return fetch(job.but(browser=True), Browsing(target, client, renderer.endpoint))
        except FetchFailure as failed:
            why = f"{failed.failure}: {failed.detail}"
        except LoginFailed as failed:
            why = str(failed)
        except Postponed as postponed:
            why = f"its host takes no request now ({postponed.why}). Try later, or give a saved page or a job's id."
    raise Unavailable(f"{asked.url} could not be fetched: {why}")


def _unstored_job(target: Target, asked: RequestInfo, now: float) -> Job:
    return Job(
        id="",
        run="",
        target=target.name,
        page=asked.page,
        url=asked.url,
        payload=asked.payload,
        context=asked.context,
        handling=replace(asked.handling or USUAL, follows_redirects=True),
        scheduled_at=now,
        trace_id="",
        parser_version="",
        state=State.FETCHING,
        token="",
        due=now,
        transitions=(),
        max_attempts=1,
    )
