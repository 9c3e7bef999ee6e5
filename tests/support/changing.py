"""Plays a history of changes through the adaptive policy, with no site and no store."""

from typing import NamedTuple

from scrapeline.datasets.known import KnownIndex, KnownPage, page_code
from scrapeline.datasets.refetch.choice import Choice
from scrapeline.datasets.refetch.history import PageHistory, Refetching
from scrapeline.datasets.refetch.learning import Learner
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.targets import Target


class Played(NamedTuple):
    stale: float
    """The share of the pages that are out of date after a run, on average."""
    expected: float
    """What `status` would have said."""
    rotation: float
    """What the same number of requests leaves, if the pages take turns."""
    longest_wait: int
    most_requests: int


def play(changes, runs, share="20%", dates=None):
    """`changes` has, for each page, the runs before which it changed. `dates(version, run)` is its sitemap's."""
    page_type = {"refetch": "adaptive", "refetch_share": share, "fields": {"v": {"css": "h1"}}}
    target = Target.model_validate({"name": "t", "start": ["https://t.example/"], "pages": {"p": page_type}})
    done = Job(
        **dict.fromkeys(("id", "run", "target", "page", "url", "trace_id", "token"), ""),
        **dict.fromkeys(("scheduled_at", "due", "max_attempts"), 1),
        parser_version=target.parser_version("p"),
        state=State.DONE,
        transitions=(),
    )
    count, days = len(changes), list(map(set, changes))
    pages = [
        KnownPage(n.to_bytes(9), bytes(9), page_code("p"), 1, False, 0, 0, 1.0, 0.0) for n in range(count)
    ]
    packed, known, summary = b"".join(page.pack() for page in pages), KnownIndex(), None
    versions, ours, rotated, read_in = [0] * count, [0] * count, [0] * count, [0] * count
    stale = expected = rotation = longest = most = turn = 0
    for run in range(runs):
        versions = [version + (run in changed) for version, changed in zip(versions, days, strict=True)]
        choice = Choice(target, known, str(run - 1), 1.0)
        chosen = [n for n, page in enumerate(pages) if not choice.spares(page.request)[0]]
        links = [done.but(lastmod=dates(version, run) + 1) if dates else done for version in versions]
        jobs = {n: links[n].but(run=str(run), checksum=versions[n]) for n in chosen}
        learner = Learner(
            target,
            "p",
            (latest := summary.for_next_run() if summary else Refetching()),
            summary,
            str(run - 1),
        )
        before = list(known) or [None] * count
        for n, job in jobs.items():
            if run:
                learner.survey(before[n], job)
            longest, read_in[n], ours[n] = max(longest, run - read_in[n]), run, versions[n]
            rotated[turn], turn = versions[turn], (turn + 1) % count
        hints = [
            bool(run and dates) and PageHistory.unpack(before[n].history).has_new_hint(links[n])
            for n in range(count)
        ]
        histories = (
            learner.update(
                before[n], page, jobs.get(n), step=1, is_met=True, is_linked=True, has_new_hint=hints[n]
            )
            for n, page in enumerate(pages)
        )
        known, summary = KnownIndex(packed, b"".join(histories)), latest
        stale += sum(held != version for held, version in zip(ours, versions, strict=True))
        rotation += sum(held != version for held, version in zip(rotated, versions, strict=True))
        expected, most = expected + summary.stale, max(most, len(chosen) if run else 0)
    longest = max(longest, runs - 1 - min(read_in))
    return Played(*(total / count / runs for total in (stale, expected, rotation)), longest, most)
