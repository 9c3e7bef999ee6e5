"""Repairs a set of fields, and the selector that splits a page into their records: `each`, or a group's."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart
from scrapeline.extract.records import members
from scrapeline.repair.fields import repair_field
from scrapeline.repair.finder import Finder, finders_for
from scrapeline.repair.findings import (
    FEWEST_AGREEING,
    UNSTEADY,
    Case,
    KeyPath,
    RepairFinding,
    Share,
    remarks_on_new_items,
)
from scrapeline.repair.locators import Locator
from scrapeline.repair.matching import quick_matches
from scrapeline.repair.names import NameCost
from scrapeline.repair.selectors import cheapest
from scrapeline.repair.siblings import left_out, new_items, out_of_place, stepped_over
from scrapeline.repair.splits import (
    ENOUGH_OF_THE_LIKELY,
    Split,
    count_repeats,
    count_unrelated,
    elements_of,
    finds_enough,
    locators_to_holders,
    parts_by,
    structure_of,
)
from scrapeline.targets import Field, Target
from scrapeline.targets.fields import Selector

Record = Mapping[str, Any]

_MOST_RECORDS = 100
_SEEDS = 3
_STILL_WORKS = 0.9
_ENOUGH = 0.95
_MOST_UNRELATED = 0.1


def repair_fields(
    path: KeyPath, fields: Mapping[str, Field], target: Target, cases: Sequence[Case]
) -> Iterator[RepairFinding]:
    """Repairs each broken field. Each case's `known` is one record, and `path` leads to the fields' table."""
    for name, field in fields.items():
        own = [case._replace(known=case.known[name]) for case in cases if name in case.known]
        if field.carried or field.response or field.auto or not own:
            continue
        if not field.fields:
            if field.path and (finding := repair_field((*path, name), Finder(field, target), own)):
                yield finding
            continue
        groups = [case._replace(known=case.known if field.many else [case.known]) for case in own]
        groups = [
            case._replace(known=[each for each in case.known or () if isinstance(each, dict)])
            for case in groups
        ]
        if field.path:
            finding, inner = Splitter(field, members(field), target, groups).repair((*path, name))
            yield from [finding] if finding else []
        else:
            inner = [case._replace(known=case.known[0]) for case in groups if case.known]
        yield from repair_fields((*path, name, "fields"), members(field), target, inner)


@dataclass
class Splitter:
    """Repairs the selector that splits a page into records. Each case's `known` is a list of records."""

    selector: Selector
    fields: Mapping[str, Field]
    target: Target
    cases: Sequence[Case]

    def repair(self, path: KeyPath) -> tuple[RepairFinding | None, list[Case]]:
        """Returns a finding if the selector is broken, and a case for each record, to judge its fields on."""
        known = sum(len(case.known) for case in self._pages)
        current = self._split(Locator.of(self.selector))
        if self._anchor is None:
            is_broken = known and not self._reads_anything()
            why = "The known records are not on the new pages."
            return (RepairFinding(path, Share(0, known), remark=why) if is_broken else None), []
        present = sum(len(self._present(case)) for case in self._pages)
        before = Share(len(current.cases), present)
        values = sum(
            self._values_in(record, case.part, case.part)
            for case in self._pages
            for record in self._present(case)
        )
        if current.cases and finds_enough(current, present, _STILL_WORKS):
            if current.values >= values * _ENOUGH:
                return None, self._with_old_parts(current.cases)
            # A value may have left the record, or the record may have grown past its old element.
            best = self._best(present, values)
            if best is None or best.values * _ENOUGH <= current.values:
                return None, self._with_old_parts(current.cases)
        elif present < FEWEST_AGREEING:
            why = f"It takes {FEWEST_AGREEING} known records to choose a selector, and the new pages have {present}."
            return RepairFinding(path, before, remark=why), []
        elif (best := self._best(present, values)) is None:
            return RepairFinding(
                path, before, remark="No selector gives each known record a part of its own."
            ), []
        others = self._pages[1:]
        documents = {case.part.document for case in others} - {self._pages[0].part.document}
        verified = Share(
            sum(case.part.document in documents for case in best.cases),
            sum(len(self._present(case)) for case in others if case.part.document in documents),
        )
        sampled = {id(page.part) for page in self._pages}
        had = sum(len(case.known) for case in self.cases if id(case.part) in sampled)
        remarks = remarks_on_new_items(best.parts - len(best.cases) - (had - known), best.stepped_over)
        finding = RepairFinding(
            path,
            before,
            best.locator,
            after=Share(len(best.cases), present),
            verified=verified,
            total=Share(best.parts, had),
            remark=" ".join(remarks + [UNSTEADY] * (best.locator.cost >= NameCost.GENERATED)),
        )
        return finding, self._with_old_parts(best.cases)

    @cached_property
    def _pages(self) -> list[Case]:
        """A sample of the pages, fullest first, since one record alone does not show where a record ends."""
        pages, records = list[Case](), 0
        for case in sorted((case for case in self.cases if case.known), key=lambda case: -len(case.known)):
            if records < _MOST_RECORDS or len(pages) < _SEEDS:
                pages.append(case._replace(known=case.known[:_MOST_RECORDS]))
                records += len(case.known)
        return pages

    @cached_property
    def _finders(self) -> dict[str, Finder]:
        return finders_for(self.fields, self.target)

    @cached_property
    def _anchor(self) -> str | None:
        """The field that best tells the records apart, among those that are still on the pages."""

        def merit(name: str) -> tuple[float, int]:
            finder = self._finders[name]
            found = {
                (number, values[0]): near
                for number, case in enumerate(self._pages[:_SEEDS])
                for record in case.known
                if (values := finder.values(record.get(name)))
                and (near := finder.closeness_in(values[0], case.part, case.part))
            }
            return sum(found.values()), sum(len(str(value)) for _, value in found)

        best = max(self._finders, key=merit, default=None)
        return best if best is not None and merit(best)[0] else None

    def _reads_anything(self) -> bool:
        parts = [part for page in self._pages for part in parts_by(self.selector, page.part)]
        readings = (finder.read(finder.current, part) for finder in self._finders.values() for part in parts)
        return any(readings if self._finders else parts)

    def _closeness(self, name: str, record: Record, part: PagePart, page: PagePart) -> float:
        """How nearly the part, which is within the page, holds the record's value."""
        finder = self._finders[name]
        return min((finder.closeness_in(v, part, page) for v in finder.values(record.get(name))), default=0.0)

    def _values_in(self, record: Record, part: PagePart, page: PagePart) -> float:
        """How many of a record's values a part holds. A rewording counts only for the anchor field."""
        held = {name: self._closeness(name, record, part, page) for name in self._finders}
        return sum(near for name, near in held.items() if near == 1 or name == self._anchor)

    def _present(self, case: Case) -> list[Record]:
        """The known records that are still on this page. Others have moved to another, or left."""
        assert self._anchor is not None
        return [each for each in case.known if self._closeness(self._anchor, each, case.part, case.part)]

    def _is_surely_there(self, record: Record, page: PagePart, *, in_markup: bool) -> bool:
        finder = self._finders[self._anchor or ""]
        places = [finder.holding(value, page) for value in finder.values(record.get(self._anchor or ""))]
        return bool(places) and all(
            any(p.element is not None or not in_markup for p in each) for each in places
        )

    def _paired(
        self, records: Sequence[Record], parts: Sequence[PagePart], page: PagePart
    ) -> dict[int, Record]:
        """Pairs known records with parts, by index.

        The closest go first, so a rewording takes no other's part.
        """
        if (anchor := self._anchor) is None:
            return {}
        finder = self._finders[anchor]
        firsts = {
            n: value for n, record in enumerate(records) for value in finder.values(record.get(anchor))[:1]
        }
        possible = [
            (-near, -self._values_in(records[number], parts[n], page), number, n)
            for number, holding in zip(
                firsts, finder.which_hold([*firsts.values()], parts, page), strict=True
            )
            for n in holding
            if (near := self._closeness(anchor, records[number], parts[n], page))
        ]
        paired: dict[int, Record] = {}
        same: dict[Element, int] = {}
        reworded: dict[Element, int] = {}
        used = set()
        for distance, _, number, n in sorted(possible):
            if n not in paired and number not in used:
                paired[n] = records[number]
                used.add(number)
                if (element := parts[n].element) is not None and parts[n].data is None:
                    (same if distance == -1 else reworded)[element] = n
        for element in out_of_place(reworded, same, elements_of(parts)):
            del paired[reworded[element]]
        return dict(sorted(paired.items()))

    @cached_property
    def _old_parts(self) -> list[list[PagePart]]:
        return [parts_by(self.selector, page.before) if page.before else [] for page in self._pages]

    @cached_property
    def _left(self) -> list[frozenset[str]]:
        return [left_out(elements_of(parts)) for parts in self._old_parts]

    def _split(self, locator: Locator) -> Split:
        cases, values, missed, skipped, repeats, unrelated, count = [], 0.0, 0, 0, 0, 0, 0
        is_list = not isinstance(self.selector, Field) or self.selector.many
        for page, left in zip(self._pages, self._left, strict=True):
            parts = parts_by(locator.into(self.selector), page.part)[: None if is_list else 1]
            paired = self._paired(page.known, parts, page.part)
            cases += [Case(parts[n], record, page.before) for n, record in paired.items()]
            values += sum(self._values_in(record, parts[n], page.part) for n, record in paired.items())
            found = {*map(id, paired.values())}
            missed += sum(
                id(record) not in found
                and self._is_surely_there(record, page.part, in_markup=bool(locator.css or locator.xpath))
                for record in (page.known if self._anchor is not None else ())
            )
            new = new_items(elements_of([parts[n] for n in paired]), left) if is_list else set()
            skipped += stepped_over(new, elements_of(parts))
            unrelated += count_unrelated(parts, {structure_of(parts[n]) for n in paired}, new)
            repeats += count_repeats(parts, paired)
            count += len(parts)
        return Split(locator, cases, round(values, 3), missed, skipped, repeats, unrelated, count)

    @staticmethod
    def _is_tidy(split: Split) -> bool:
        return split.unrelated <= split.parts * _MOST_UNRELATED

    def _best(self, present: int, values: float) -> Split | None:
        """The best split, from locators made on the first page.

        `values` counts the known values on the pages.
        """
        assert self._anchor is not None
        finder, first = self._finders[self._anchor], next(page for page in self._pages if self._present(page))
        records = self._present(first)
        seeds = (finder.values(record[self._anchor])[0] for record in (*records[:2], records[-1]))
        alike: Counter[tuple[object, ...]] = Counter()
        splits, most_parts = [], inf
        locators = (
            locator
            for value in seeds
            for locator in locators_to_holders(finder, value, first.part, loosely=True)
        )
        for locator in cheapest(locators):
            if len(quick_matches(locator, first.part) or ()) >= most_parts:
                continue
            parts = parts_by(locator.into(self.selector), first.part)
            matched = tuple(id(part.data) if part.element is None else part.element for part in parts)
            alike[matched] += 1
            is_worth_trying = alike[matched] <= _SEEDS and len(parts) >= len(records) * ENOUGH_OF_THE_LIKELY
            if (
                is_worth_trying
                and len(self._paired(records, parts, first.part)) >= len(records) * ENOUGH_OF_THE_LIKELY
            ):
                split = self._split(locator)
                if finds_enough(split, present, _ENOUGH) and self._is_tidy(split):
                    splits.append(split)
                    # Only one with fewer parts can beat a faultless split.
                    if split.values >= round(values, 3) and not (split.stepped_over or split.unrelated):
                        most_parts = min(most_parts, split.parts)
        return min(
            splits,
            key=lambda s: (-s.values, s.stepped_over, s.unrelated, s.parts, s.locator.cost),
            default=None,
        )

    def _with_old_parts(self, cases: list[Case]) -> list[Case]:
        old: dict[int, PagePart] = {}
        for page, parts in zip(self._pages, self._old_parts, strict=True):
            paired = self._paired(page.known, parts, page.before) if page.before else {}
            old |= {id(record): parts[n] for n, record in paired.items()}
        return [case._replace(before=old.get(id(case.known))) for case in cases]
