"""A publication so far. It is saved after each part, so that any worker can go on with it."""

from dataclasses import dataclass, field
from enum import StrEnum

from scrapeline.datasets.gate.profile import Profile
from scrapeline.datasets.gate.quarantine import Quarantine
from scrapeline.datasets.gate.rereading import Rereading
from scrapeline.datasets.gate.sample import Sample
from scrapeline.datasets.manifest import Manifest
from scrapeline.jobs.ids import new_token
from scrapeline.runs.ids import stamp_at
from scrapeline.targets import SITEMAP, Target


class DraftStep(StrEnum):
    SURVEY = "survey"
    """Over the run's jobs: which page types may be incomplete, and how many records are in quarantine."""
    INDEX = "index"
    """Over them again: the pages that the next run will know."""
    MERGE = "merge"
    COMMIT = "commit"


@dataclass
class Unreached:
    """Counts the dataset's records whose pages the run did not request."""

    kept: int = 0
    removed: int = 0
    in_doubt: int = 0
    """Those of the kept that are now nearer to removal."""

    def add(self, missed: int | None) -> None:
        self.kept += missed is not None
        self.removed += missed is None
        self.in_doubt += bool(missed)


@dataclass
class Draft:
    manifest: Manifest
    step: DraftStep = DraftStep.SURVEY
    cursor: str = ""
    emptied: str = ""
    profile: Profile = field(default_factory=Profile)
    """Of the run's own records."""
    sample: Sample = field(default_factory=Sample)
    quarantine: dict[str, Quarantine] = field(default_factory=dict)
    """By page type."""
    unreached: Unreached = field(default_factory=Unreached)
    rereading: dict[str, Rereading] = field(default_factory=dict)
    """By adaptive page type."""
    listed: list[str] = field(default_factory=list)
    """Files that merge the run's notes of listed pages, up to the note that `listed_cursor` names."""
    listed_cursor: str = ""


def new_manifest(target: Target, run: str, base: Manifest | None, now: float) -> Manifest:
    links = {name: [follow.page for follow in page.follow] for name, page in target.pages.items()}
    links[SITEMAP] = [start.page for start in target.start if start.sitemap]
    for name, seen in base.links.items() if base else ():
        links[name] = [*links.get(name, ()), *seen]
    return Manifest(
        revision=f"{stamp_at(now)}-{new_token()[:6]}",
        run=run,
        created_at=now,
        base=base.revision if base else "",
        links={name: sorted(set(pages)) for name, pages in links.items() if pages},
        versions={name: target.parser_version(name) for name in target.pages},
        definitions={target.parser_version(name): target.definition(name) for name in target.pages},
    )
