"""Turns what was submitted into requests, or refuses all of it."""

from collections.abc import Iterable
from itertools import islice

from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.results import Link
from scrapeline.extract.urls import hostname_of
from scrapeline.operations.errors import UsageError
from scrapeline.targets import Target
from scrapeline.targets.errors import suggest
from scrapeline.targets.scope import Scope
from scrapeline.targets.spider import InheritedSettings
from scrapeline.targets.start import check_url

MOST_URLS = 10_000


def links_to(target: Target, scope: Scope, urls: Iterable[str], page: str | None) -> list[Link]:
    """One for each page, however often and in whatever spelling it is named."""
    if page is None:
        page = next(iter(target.pages))
    if page not in target.pages:
        raise UsageError(f"{target.name} has no page type {page[:100]!r}; {suggest(page, target.pages)}")
    if isinstance(urls, str):
        raise UsageError("The URLs must be a list, even if there is only one.")
    found = LinkSet(target.ignore_params)
    for number, written in enumerate(islice(urls, MOST_URLS + 1), start=1):
        if number > MOST_URLS:
            raise UsageError(
                f"A submission holds up to {MOST_URLS:,} URLs, and this has more. "
                "Split it, or make the list a target's `start`."
            )
        try:
            found.add(written, check_url(written), page, "normal")
        except (ValueError, TypeError) as error:
            reason = error if isinstance(written, str) else "it is not text"
            raise UsageError(f"URL {number}: {reason}. Nothing was submitted.") from None
    links, _ = found.results()
    _check(target, scope, links)
    return links


def check_domains(target: Target, settings: InheritedSettings, links: list[Link]) -> None:
    for link in links if target.may_go_anywhere else ():
        if not settings.allows(hostname_of(link.url)):
            raise UsageError(
                f"{link.url[:200]} is outside the allowed_domains of {target.spider}, so nothing was submitted."
            )


def _check(target: Target, scope: Scope, links: list[Link]) -> None:
    if not links:
        raise UsageError("A submission needs at least one URL.")
    if len(links) > target.limits.pages:
        raise UsageError(
            f"There are {len(links):,} URLs, and limits.pages of {target.name} is {target.limits.pages:,}. "
            "Submit fewer, or raise it."
        )
    for link in links:
        if not scope.allows(link.host):
            raise UsageError(
                f"{link.url[:200]} is outside the hosts of {target.name}, so nothing was submitted. "
                f'If it belongs there, list "{link.host}" in the target\'s `hosts`.'
            )
