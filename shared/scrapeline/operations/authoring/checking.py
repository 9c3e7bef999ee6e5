"""Finds what is wrong with a target before anything is requested."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from scrapeline.extras import MissingExtra
from scrapeline.operations.authoring.fixture_files import FOLDER, targets_with_fixtures
from scrapeline.operations.authoring.fixtures import FixtureResult, replay
from scrapeline.operations.preflight import (
    check_code,
    check_url_lists,
    missing_browser,
    missing_extras,
    unfit_secrets,
)
from scrapeline.ports import Secrets
from scrapeline.sandbox import ReviewSpider, Sandbox, Unparsed
from scrapeline.spiders import SpiderFinding, SpiderReview
from scrapeline.targets import Project, Target, TargetError
from scrapeline.targets.prices import load_prices


class CheckResult(NamedTuple):
    target: str
    problems: list[str]
    warnings: list[str]
    fixtures: Sequence[FixtureResult] = ()
    findings: Sequence[SpiderFinding] | None = None
    """What works otherwise than in Scrapy, if the target is a spider."""

    @property
    def ok(self) -> bool:
        return not (self.problems or any(one.differences or one.error for one in self.fixtures))

    def view(self) -> dict[str, Any]:
        fixtures = [one._asdict() | {"fixture": one.fixture.name} for one in self.fixtures]
        findings = [each._asdict() for each in self.findings or ()]
        return self._asdict() | {"ok": self.ok, "fixtures": fixtures, "findings": findings}


def check(
    project: Project, secrets: Secrets, names: Sequence[str] = (), *, fixtures_in: Path
) -> Iterator[CheckResult]:
    """Checks each target, and replays its fixtures.

    Those come from `fixtures_in`, since none are deployed.
    """
    if not (names := names or project.names()):
        raise TargetError(f"{project.root / 'targets'} holds no target; write one there as NAME.toml")
    load_prices(project.root)
    with closing(Sandbox()) as sandbox:
        for name in names:
            try:
                target = project.target(name)
                check_url_lists(project, target)
                check_code(target, sandbox)
                findings = _findings(target, sandbox) if target.spider else None
            except TargetError as error:
                yield CheckResult(name, error.problems, [])
            except MissingExtra as error:
                yield CheckResult(name, [f"targets/{name}.toml: {error}"], [])
            else:
                # Only a warning, since targets are also checked where no secret is set, as in CI.
                warnings = [
                    *unfit_secrets(target, secrets),
                    *missing_extras(target),
                    *missing_browser(target),
                    *_keyless_parsers(target),
                    *_overdue(target),
                ]
                yield CheckResult(name, [], warnings, list(replay(fixtures_in, target)), findings)


def _findings(target: Target, sandbox: Sandbox) -> Sequence[SpiderFinding]:
    (reply,) = sandbox.run(ReviewSpider(target))
    assert isinstance(reply, SpiderReview | Unparsed)
    if isinstance(reply, SpiderReview) and not reply.error:
        return reply.findings
    why = reply.error if isinstance(reply, SpiderReview) else reply.detail.strip()
    raise TargetError(f"targets/{target.name}.toml: {target.spider} cannot be made. {why}")


def stray_fixtures(project: Project) -> Iterator[str]:
    """Warns of fixtures with no target, since renaming a target would otherwise switch them off in silence."""
    for name in sorted(set(targets_with_fixtures(project.root)) - set(project.names())):
        yield f"{FOLDER}/{name} is not replayed, since no target has that name. Rename the folder, or delete it."


def _keyless_parsers(target: Target) -> Iterator[str]:
    if target.spider and not any(page.key for page in target.pages.values()):
        yield (
            "It has no key, so an item that changes counts as one removed and one new. "
            "Set key to the fields that identify one."
        )
    for name, page in target.pages.items():
        if page.parser and not (page.key or page.takes_any_response):
            yield (
                f"pages.{name} has no key, so a record that changes counts as one removed and one new. "
                "If its parser yields records, set key to the fields that identify one."
            )


def _overdue(target: Target) -> Iterator[str]:
    today = datetime.now(ZoneInfo(target.timezone)).date()
    for key, day in target.about.overdue(today).items():
        what = "robots.txt" if key == "robots_reviewed" else "terms"
        yield (
            f"about.{key} is {day}, {(today - day).days:,} days ago, which is longer than review_every. "
            f"Read the site's {what} again, and set today's date."
        )
