"""Repairs an entry of `follow`. The old capture shows which links it took, and which it left."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.links import Follower
from scrapeline.extract.records import RecordReader
from scrapeline.extract.results import Mismatch
from scrapeline.extract.urls import host_of
from scrapeline.repair.finder import Finder
from scrapeline.repair.findings import FEWEST_AGREEING, Case, Example, KeyPath, RepairFinding, Share
from scrapeline.repair.locators import Locator
from scrapeline.repair.names import NameCost, tag_of, words
from scrapeline.repair.outline import masked
from scrapeline.repair.places import Place, locators_from
from scrapeline.repair.records import Splitter, repair_fields
from scrapeline.repair.selectors import cheapest, has_text
from scrapeline.repair.siblings import left_out, new_items, stepped_over
from scrapeline.repair.splits import parts_by
from scrapeline.targets import Field, Follow, Target

_LINK = ""
"""The link as a field, under a name that no field of `context` can have."""
_MOST_PAGES = 12
_SEEDS = 3
_STILL_WORKS = 0.9
_ENOUGH = 0.95
_MOST_UNWANTED = 0.05
_WORTH_OF_AN_OLD_WORD = 1.5
_NO_NAMES = {"following", "sibling", "contains", "normalize", "space", "class", "text", "href", "div", "span"}


class _Page(NamedTuple):
    part: PagePart
    taken: list[str]
    """The links that the entry took from the old page."""
    wanted: list[str]
    """Those of them that the new page still has."""
    left: set[str]
    places: dict[str, list[Place]]
    left_texts: frozenset[str]
    """The texts that stood among the old page's links, and were not taken."""


class _LinkCounts(NamedTuple):
    share: Share
    unwanted: int
    """Links that the entry did not take before, or whose URL is of another form."""
    links: int
    empty_pages: int
    """Pages that had links, and give none."""
    stepped_over: int
    """New items beside the known ones, whose links are not taken."""


def repair_follow(
    path: KeyPath, follow: Follow, target: Target, pages: Sequence[Case]
) -> Iterator[RepairFinding]:
    pages = [page for page in pages if page.before]
    link = Locator.of(follow).into(Field.model_validate({"css": "a", "type": "url"}))
    if not follow.each:
        yield from filter(
            None, [_Links(follow, target, Finder(link, target), pages[:_MOST_PAGES]).repair(path)]
        )
    fields = {_LINK: link, **follow.context} if follow.each else follow.context
    reader, cases = RecordReader(fields, target), []
    for page in pages if fields else ():
        assert page.before
        parts = parts_by(follow.each, page.before) if follow.each else [page.before]
        records = [reader.read(part).values for part in parts]
        cases.append(page._replace(known=records if follow.each else records[0]))
    if follow.each:
        finding, cases = Splitter(follow.each, fields, target, cases).repair((*path, "each"))
        yield from [finding] if finding else []
    for finding in repair_fields((*path, "context"), fields, target, cases):
        yield finding._replace(path=path) if finding.path[-1] == _LINK else finding


class _Links:
    def __init__(self, follow: Follow, target: Target, finder: Finder, pages: Sequence[Case]) -> None:
        self._follow, self._target, self._finder = follow.model_copy(update={"context": {}}), target, finder
        self._current = Locator.of(follow)
        self._followed: dict[Hashable, list[str]] = {}
        self._items: dict[tuple[Element, ...], dict[Element, set[str]]] = {}
        self._pages = sorted(map(self._page, pages), key=lambda page: -len(page.wanted))
        self._forms = _UrlForms(url for page in self._pages for url in page.taken)

    def repair(self, path: KeyPath) -> RepairFinding | None:
        before = self._tally(self._current, self._pages)
        had_links = sum(bool(page.taken) for page in self._pages)
        if not had_links or (
            before.share.part >= before.share.of * _STILL_WORKS and before.empty_pages < had_links
        ):
            return None
        first, others = self._pages[0], self._pages[1:]
        tallies = {locator: self._tally(locator, self._pages) for locator in self._shortlist(first)}
        sound = [locator for locator, tally in tallies.items() if self._is_sound(tally)]
        if not sound:
            why = "No selector takes the known links and leaves the others."
            return RepairFinding(
                path,
                before.share,
                remark=why if first.wanted else "The known links are not on the new pages.",
            )
        best = min(
            sound,
            key=lambda locator: (
                -tallies[locator].share.part,
                tallies[locator].stepped_over,
                tallies[locator].unwanted,
                self._cost(locator),
            ),
        )
        verified = self._tally(best, others).share
        remarks = [] if verified.of else ["The crawl reached no other page to verify it on."]
        if new := [
            url for p in self._pages for url in self._urls(best, p.part.document) if url not in p.taken
        ]:
            remarks.append(f"It also takes links that were not there before: {len(new):,}, such as {new[0]}")
        return RepairFinding(
            path,
            before.share,
            best,
            after=tallies[best].share,
            verified=verified,
            total=Share(tallies[best].links, sum(len(set(page.taken)) for page in self._pages)),
            examples=tuple(Example(first.part.document.url, url, url) for url in first.wanted[:1]),
            remark=" ".join(remarks),
        )

    def _page(self, case: Case) -> _Page:
        assert case.before
        taken, now = self._urls(self._current, case.before.document), self._places(case.part)
        then = self._places(case.before)
        left_texts = left_out(self._holders(self._current, case.before, then, taken))
        return _Page(
            case.part, taken, [url for url in taken if url in now], {*then} - {*taken}, now, left_texts
        )

    def _holders(
        self, locator: Locator, part: PagePart, places: dict[str, list[Place]], urls: Iterable[str]
    ) -> list[Element]:
        """For each link, the first element that the locator takes it from."""
        matches = set(self._finder.elements(locator, part))
        holders = (
            next((p.element for p in places.get(url, ()) if p.element in matches), None) for url in urls
        )
        return [each for each in holders if each is not None]

    def _new_items(self, locator: Locator, page: _Page) -> dict[Element, set[str]]:
        """New items built like the known ones, with their links.

        Links to other parts of the site are left out.
        """
        known = tuple(self._holders(locator, page.part, page.places, page.wanted))
        if known not in self._items:
            items = new_items(known, page.left_texts) if len(known) > 1 else set()
            folders, links = {*map(_folder, page.taken)}, defaultdict(set)
            for url, places in page.places.items() if items else ():
                if url in self._forms or _folder(url) in folders:
                    for element in (place.element for place in places if place.element is not None):
                        for item in items.intersection((element, *element.iterancestors())):
                            links[item].add(url)
            self._items[known] = links
        return self._items[known]

    def _places(self, part: PagePart) -> dict[str, list[Place]]:
        places: dict[str, list[Place]] = {}
        for url, holders in self._finder.index(part).items():
            places.setdefault(str(url).partition("#")[0], []).extend(holders)
        return places

    def _urls(self, locator: Locator, document: Document) -> list[str]:
        matches = (
            self._finder.matches(locator, PagePart(document)) if locator.css or locator.xpath else locator
        )
        if (key := (document, matches, locator.attr, locator.regex)) not in self._followed:
            self._followed[key] = self._follow_by(locator, document)
        return self._followed[key]

    def _follow_by(self, locator: Locator, document: Document) -> list[str]:
        links = LinkSet(self._target.ignore_params)
        try:
            Follower(locator.into(self._follow), self._target).find(document, links)
        except Mismatch:
            return []
        return [link.url for link in links.results()[0]]

    def _tally(self, locator: Locator, pages: Sequence[_Page]) -> _LinkCounts:
        agreed = wanted = unwanted = links = empty_pages = skipped = 0
        for page in pages:
            found = set(self._urls(locator, page.part.document))
            agreed, wanted = agreed + len(found.intersection(page.wanted)), wanted + len(page.wanted)
            items = self._new_items(locator, page)
            others = found.difference(*items.values())
            unwanted += sum(url in page.left or url not in self._forms for url in others)
            skipped += stepped_over(items, self._finder.elements(locator, page.part))
            links, empty_pages = links + len(found), empty_pages + bool(page.taken and not found)
        return _LinkCounts(Share(agreed, wanted), unwanted, links, empty_pages, skipped)

    @staticmethod
    def _is_sound(tally: _LinkCounts) -> bool:
        return (
            tally.share.part >= max(tally.share.of * _ENOUGH, 1)
            and tally.unwanted <= tally.links * _MOST_UNWANTED
        )

    def _shortlist(self, page: _Page) -> list[Locator]:
        seeds = [place for url in page.wanted[:_SEEDS] for place in page.places[url][:_SEEDS]]
        locators = [*locators_from(seeds, page.part)]
        for element in (place.element for place in seeds if place.element is not None and not place.how.attr):
            if test := has_text(element):
                cost = NameCost.LABEL if len(page.wanted) == 1 else NameCost.CLASS_STEM
                locators.append(Locator(xpath=f"//{tag_of(element)}[{test}]", cost=cost))
        return [locator for locator in cheapest(locators) if self._is_sound(self._tally(locator, [page]))]

    def _cost(self, locator: Locator) -> float:
        """A locator's cost, lowered if it has the old selector's words or says "next".

        `.pager a` finds only the next link on the first page, but more on the others.
        """
        old = words(self._follow.path or "") - _NO_NAMES
        is_alone = len(self._pages[0].wanted) == 1
        says_next = is_alone and "next" in words(str(locator))
        return locator.cost - _WORTH_OF_AN_OLD_WORD * (bool(old & words(str(locator))) + says_next)


class _UrlForms:
    """Whether an address looks like the known ones, so that /cart/7 is not taken along with /bike/7."""

    def __init__(self, known: Iterable[str]) -> None:
        alike: dict[Hashable, list[tuple[str, ...]]] = {}
        for url in set(known):
            shape, steps = _form(url)
            alike.setdefault(shape, []).append(steps)
        self._shared_steps = {shape: _shared_steps(paths) for shape, paths in alike.items()}

    def __contains__(self, url: str) -> bool:
        shape, steps = _form(url)
        shared = self._shared_steps.get(shape)
        return shared is not None and all(steps[n] == step for n, step in shared.items())


def _folder(url: str) -> tuple[str, str]:
    """The host, and the first step of the path."""
    return host_of(url), urlsplit(url).path[1:].partition("/")[0]


def _shared_steps(paths: Sequence[tuple[str, ...]]) -> dict[int, str]:
    """By position. It takes a few addresses to tell a fixed step from a name."""
    if len(paths) < FEWEST_AGREEING:
        return {}
    return {n: steps[0] for n, steps in enumerate(zip(*paths, strict=True)) if len(set(steps)) == 1}


@lru_cache(maxsize=4096)
def _form(url: str) -> tuple[Hashable, tuple[str, ...]]:
    """What the addresses of one kind of page have in common, and the path's steps without their numbers."""
    path, _, query = url.partition("?")
    steps = tuple(masked(path).split("/"))
    return (host_of(url), len(steps), frozenset(re.findall(r"([^&=]+)=", query))), steps
