"""Repairs one page type."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from scrapeline.repair.columns import repair_columns
from scrapeline.repair.finder import finders_for
from scrapeline.repair.findings import Case, RepairFinding
from scrapeline.repair.links import repair_follow
from scrapeline.repair.records import Splitter, repair_fields
from scrapeline.targets import Field, Target


def repair_page_type(target: Target, name: str, pages: Sequence[Case]) -> Iterator[RepairFinding]:
    """A finding for each selector that is broken. Each case is a whole page, whose `known` lists its records."""
    page, path = target.pages[name], ("pages", name)
    for number, follow in enumerate(page.follow):
        if not (follow.each and follow.each.rows):
            yield from repair_follow((*path, "follow", number), follow, target, pages)
    if page.each and page.each.rows:
        yield from repair_columns(path, page, target, pages)
        return
    pages = [case for case in pages if not case.part.document.is_pdf]
    if page.each:
        finding, records = Splitter(page.each, page.fields, target, pages).repair((*path, "each"))
        yield from [finding] if finding else []
    else:
        records = [case._replace(known=case.known[0]) for case in pages if case.known]
        records = _still_there(page.fields, target, records)
    yield from repair_fields((*path, "fields"), page.fields, target, records)


def _still_there(fields: Mapping[str, Field], target: Target, cases: list[Case]) -> list[Case]:
    """Leaves out pages whose item has gone, such as "no longer sold". They say nothing about a selector."""
    away, is_telling = set(range(len(cases))), set[int]()
    for name, finder in finders_for(fields, target).items():
        known = [finder.values(case.known.get(name)) for case in cases]
        times = Counter(known)
        for n in [n for n in away if known[n] and times[known[n]] == 1]:
            is_telling.add(n)
            if finder.holding(known[n][0], cases[n].part) or finder.read(finder.current, cases[n].part):
                away.remove(n)
    return [case for n, case in enumerate(cases) if n not in away & is_telling] or cases
