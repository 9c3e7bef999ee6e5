"""How long a run would take, and what it would cost on AWS."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise

from typing_extensions import TypedDict

from scrapeline.datasets.refetch.choice import budget
from scrapeline.datasets.refetch.history import Refetching
from scrapeline.extract.urls import hostname_of
from scrapeline.jobs.counts import SUCCESSES, Count, Counts
from scrapeline.monitoring.costs import (
    FEWEST_WORKERS,
    PARSE_SECONDS,
    RESPONSE_SECONDS,
    fetchers_for,
    fetches_per_second,
    priced,
    with_modelled_usage,
)
from scrapeline.monitoring.freshness import firings
from scrapeline.monitoring.signals import duration_of, tally_of
from scrapeline.operations.figures import dollars, span
from scrapeline.operations.savings import refetching_of, savings_of
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target
from scrapeline.targets.units import DAY, MINUTE

_CAPTURE_BYTES = 25_000
_RENDER_MS = 3000
_FIRINGS_SEEN = 100


class Estimate(TypedDict):
    """How long a run would take, and what it would cost on AWS, in dollars."""

    target: str
    pages: int
    fetches: int
    requests_saved: int
    """By `refetch = "adaptive"`, once the pages are known."""
    expected_staleness: float | None
    """The share of the adaptive pages that are out of date after a run, as of the last that saved requests."""
    records: int
    hosts: int
    response_seconds: float
    fetches_per_second: float
    seconds: float
    cost: float
    cost_by_service: dict[str, float]
    cost_per_record: float | None
    prices_as_of: str
    based_on: str | None
    """The run that gave the retries, records and bytes of a page."""
    seconds_at_its_pace: float | None
    warnings: list[str]


def estimate(
    workspace: Workspace, name: str, pages: int, *, hosts: int | None, response: float | None
) -> Estimate:
    pipeline, target = workspace.pipeline, workspace.target(name)
    prices, now = pipeline.project.prices, pipeline.clock.now()
    basis = _last_finished(pipeline, name)
    tally = tally_of(pipeline, basis) if basis else None
    refetching = refetching_of(
        Revisions(pipeline.backend.blobs, name), target, pipeline.states.get(name).dataset
    )
    parsed_again = sum(each.parsed_again for each in refetching.values())
    requested = tally.total - parsed_again if tally else 0
    saved, savings = _requests_saved(target, pages, refetching, requested), savings_of(refetching)
    if basis and tally and tally.counts.get(Count.PARSES) and requested > 0:
        done = _without_reparses(basis, tally.counts, parsed_again)
        counts = {count: round(done[count] * (pages - saved) / requested) for count in Count}
        at_its_pace = duration_of(basis, now) * (pages - saved) / requested
    else:
        basis, at_its_pace, counts = None, None, _assumed(target, pages - saved)
    hosts, response = hosts or _hosts_named(target), response or RESPONSE_SECONDS
    pace = fetches_per_second(target, hosts=hosts, response=response)
    seconds = max(counts[Count.FETCHES] / pace / _share_of_the_day(target), target.fetch.spread or 0)
    by_name: Counts = {str(count): amount for count, amount in counts.items()}
    parts = priced(with_modelled_usage(target, by_name, pace=pace, hosts=min(hosts, pages)), prices)
    cost, records = sum(parts.values()), counts[Count.RECORDS]
    return Estimate(
        target=name,
        pages=pages,
        fetches=counts[Count.FETCHES],
        requests_saved=saved,
        expected_staleness=savings["expected_staleness"] if savings and savings["requests_saved"] else None,
        records=records,
        hosts=hosts,
        response_seconds=response,
        fetches_per_second=pace,
        seconds=seconds,
        cost=cost,
        cost_by_service=parts,
        cost_per_record=cost / records if records else None,
        prices_as_of=prices.as_of.isoformat(),
        based_on=basis.id if basis else None,
        seconds_at_its_pace=at_its_pace,
        warnings=[*_warnings(target, pages, seconds, cost, now), *_lack_of_workers(target, hosts, pace)],
    )


def _requests_saved(target: Target, pages: int, refetching: Mapping[str, Refetching], requested: int) -> int:
    """The page types are in the proportions of the last run. Before one, all pages are taken to be adaptive."""
    shares = {page: target.pages[page].refetch_share for page in target.adaptive_pages}
    known = {page: each.pages for page, each in refetching.items() if each.pages}
    if not known:
        return pages - budget(pages, max(shares.values(), default=1))
    met = max(requested + sum(each.saved for each in refetching.values()), sum(known.values()))
    scaled = {page: count * pages // met for page, count in known.items()}
    return sum(count - budget(count, shares[page]) for page, count in scaled.items())


def _last_finished(pipeline: Pipeline, name: str) -> Run | None:
    run = pipeline.states.get(name).run
    if run and run.previous and (run.partial or run.state is not RunState.FINISHED):
        run = pipeline.runs.get(run.previous)
    return run if run and run.state is RunState.FINISHED else None


def _without_reparses(run: Run, counts: Counts, parsed_again: int) -> Counter[str]:
    """A run's counts without the extra parses of a reparse, which a new run will not repeat."""
    done = Counter(counts)
    done[Count.PARSES] = min(done[Count.PARSES], parsed_again + sum(done[name] for name in SUCCESSES))
    if run.ledger:
        done[Count.RECORDS], done[Count.INVALID] = run.ledger.records, run.ledger.invalid_records
    return done


def _assumed(target: Target, pages: int) -> dict[Count, int]:
    renders = pages * any(page.render == "always" for page in target.pages.values())
    counts = Counter(dict.fromkeys((Count.FETCHES, Count.PARSES, Count.RECORDS), pages))
    counts.update({Count.BYTES: pages * _CAPTURE_BYTES, Count.RENDERS: renders})
    counts[Count.RENDER_MS] = renders * _RENDER_MS
    return counts


def _hosts_named(target: Target) -> int:
    """How many hosts the start URLs have. Other allowed hosts often serve only a few pages."""
    return max(len({hostname_of(url).removeprefix("www.") for url in target.written_urls}), 1)


def _share_of_the_day(target: Target) -> float:
    minutes, hours = range(DAY // MINUTE), target.fetch.hours
    return sum(any(span.includes(minute) for span in hours) for minute in minutes) / len(minutes) or 1.0


def _lack_of_workers(target: Target, hosts: int, pace: float) -> Iterator[str]:
    if hosts > 1 and (fetchers := fetchers_for(target, hosts, pace)) > FEWEST_WORKERS:
        parsers = max(math.ceil(pace * PARSE_SECONDS), FEWEST_WORKERS)
        yield f"On AWS this pace needs at least fetchers_per_queue = {fetchers} and parsers = {parsers}."


def _warnings(target: Target, pages: int, seconds: float, cost: float, now: float) -> Iterator[str]:
    limits = target.limits
    if pages > limits.pages:
        yield f"limits.pages would stop it at {limits.pages:,} pages."
    if limits.cost and cost > limits.cost:
        yield f"limits.cost would cancel it at {dollars(limits.cost)}."
    if limits.deadline and seconds > limits.deadline:
        yield f"limits.deadline would cancel it after {span(limits.deadline)}."
    gaps = [later - earlier for earlier, later in pairwise(islice(firings(target, now), _FIRINGS_SEEN))]
    if gaps and seconds > min(gaps):
        yield f"The schedule fires as often as every {span(min(gaps))}, so some of its runs would be skipped."
