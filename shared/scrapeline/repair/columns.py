"""Repairs the fields of a table whose headings have changed, by finding the columns that hold their values."""

from collections.abc import Iterator, Sequence
from typing import Any

from scrapeline.extract.documents.selection import PagePart
from scrapeline.extract.json_text import dumps, loads
from scrapeline.extract.records import RecordReader, split
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables import NoHeading
from scrapeline.repair.findings import FEWEST_AGREEING, Case, Example, KeyPath, RepairFinding, Share
from scrapeline.repair.locators import Locator
from scrapeline.targets import Field, PageType, Target
from scrapeline.targets.fields import Parts

_MOST_PAGES = 5
_MOST_HEADINGS = 40
_ENOUGH = 0.8


def repair_columns(
    path: KeyPath, page: PageType, target: Target, pages: Sequence[Case]
) -> Iterator[RepairFinding]:
    assert page.each
    known = sum(len(case.known) for case in pages)
    for case in pages[:_MOST_PAGES]:
        try:
            split(page.each, page.fields, case.part.document)
        except Mismatch as error:
            headings = error.found[:_MOST_HEADINGS] if isinstance(error, NoHeading) else ()
            findings = [
                _repair((*path, "fields", name), name, field, page.each, target, case, headings)
                for name, field in page.fields.items()
                if headings
                and isinstance(field.column, str)
                and _values(field, page.each, target, case) is None
            ]
            yield from findings or [RepairFinding((*path, "each"), Share(0, known), remark=str(error))]
            return


def _repair(
    path: KeyPath, name: str, field: Field, each: Parts, target: Target, case: Case, headings: Sequence[str]
) -> RepairFinding:
    known = {_spelled(record[name]): record[name] for record in case.known if record.get(name) is not None}
    found = {
        heading: known.keys()
        & (_values(field.model_copy(update={"column": heading}), each, target, case) or ())
        for heading in headings
    }
    likely = [
        heading for heading in headings if len(found[heading]) >= max(_ENOUGH * len(known), FEWEST_AGREEING)
    ]
    if len(likely) != 1:
        which = "More than one column holds" if likely else "No column holds enough of"
        remark = f"{which} its known values. The headings are now {', '.join(map(dumps, headings))}."
        return RepairFinding(path, Share(0, len(known)), remark=remark)
    agreeing, example = Share(len(found[likely[0]]), len(known)), known[min(found[likely[0]])]
    return RepairFinding(
        path,
        Share(0, len(known)),
        Locator(column=likely[0], attr=field.attr, regex=field.regex),
        after=agreeing,
        examples=(Example(case.part.document.url, example, example),),
    )


def _values(field: Field, each: Parts, target: Target, case: Case) -> set[str] | None:
    """None if the table has no such column."""
    try:
        rows: list[PagePart] = split(each, {"": field}, case.part.document)
    except Mismatch:
        return None
    reader = RecordReader({"": field}, target)
    return {_spelled(reader.read(row).values[""]) for row in rows}


def _spelled(value: Any) -> str:
    return dumps(loads(dumps(value)))
