"""What a target makes of one page, and why."""

import re
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from scrapeline.extract import json_text
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart, select_parts
from scrapeline.extract.explain import (
    Explanation,
    Miss,
    explain_records,
    hints,
    hints_of_other_tree,
    why_no_links,
)
from scrapeline.extract.results import Extraction, Item, Link, Mismatch
from scrapeline.extract.tables import is_page
from scrapeline.operations.authoring.fixture_files import SamplePage, link_view
from scrapeline.operations.authoring.sample_parsing import parse_sample, why_unparsed, with_page_type
from scrapeline.sandbox import Sandbox, Unparsed, lent_keyboard
from scrapeline.targets import FILE, Field, PageType, Target
from scrapeline.targets.scope import Scope


class TriedField(NamedTuple):
    field: str
    value: Any
    source: str | None = None
    notes: tuple[str, ...] = ()
    """Why each selector that was passed over gave no value, and why a value is invalid."""


class TriedRecord(NamedTuple):
    fields: list[TriedField]
    problems: tuple[str, ...]


@dataclass
class Tried:
    sample: SamplePage
    failure: str | None = None
    records: list[TriedRecord] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    """Links that would make no job, by host or by reason."""
    idle_follows: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)

    @property
    def needs_attention(self) -> bool:
        return bool(self.failure) or any(record.problems for record in self.records)

    def view(self) -> dict[str, Any]:
        return {
            "url": self.sample.capture.url,
            "status": self.sample.capture.status,
            "page": self.sample.asked.page,
            "page_guessed": self.sample.guessed,
            "failure": self.failure,
            "records": [
                {
                    "fields": [explanation._asdict() for explanation in record.fields],
                    "problems": record.problems,
                }
                for record in self.records
            ],
            "links": [link_view(link) for link in self.links],
            "dropped": self.dropped,
            "idle_follows": self.idle_follows,
            "hints": self.hints,
        }


def try_sample(target: Target, scope: Scope, sample: SamplePage, *, debug: bool = False) -> Tried:
    """With `debug`, a parser's breakpoint opens the debugger on this process's input."""
    with (
        lent_keyboard() if debug else nullcontext() as keyboard,
        closing(Sandbox(keyboard=keyboard)) as sandbox,
    ):
        sample = with_page_type(sandbox, target, sample)
        outcome = parse_sample(sandbox, target, sample, debug=debug)
    tried, page = Tried(sample), target.pages.get(sample.asked.page)
    if isinstance(outcome, Unparsed):
        tried.failure = why_unparsed(outcome)
        if not outcome.mismatch:
            # Do not explain: that runs in this process, which a selector that hung would hang too.
            return tried
        outcome = Extraction([], [], {})
    _sort_links(tried, outcome, scope)
    notes = outcome.notes
    explained: list[list[Explanation]] = []
    with suppress(Mismatch):  # The failure already says so.
        if page and (outcome.items or tried.failure):
            explained = explain_records(target, sample.capture, sample.asked)
    tried.records = [
        _record(page, item, explanation) for item, explanation in zip_longest(outcome.items, explained)
    ]
    with suppress(Mismatch):
        if page:
            _diagnose(tried, target, page, explained)
            tried.hints += _merged(page, outcome.items)
    tried.hints += notes
    return tried


def _merged(page: PageType, items: list[Item]) -> Iterator[str]:
    keys = [item.key for item in items if not item.problems]
    if (distinct := len(set(keys))) < len(keys):
        why = (
            'some are equal. To keep each, set duplicates = "keep"'
            if page.is_keyed_by_values
            else "some share a key. To keep each, add a field that differs to `key`"
        )
        yield f"A run would keep {distinct:,} of these {len(keys):,} records, since {why}."


def _sort_links(tried: Tried, extraction: Extraction, scope: Scope) -> None:
    tried.dropped = dict(extraction.unusable)
    for link in extraction.links:
        if link.page == FILE or scope.allows(link.host):
            tried.links.append(link)
        else:
            tried.dropped[link.host] = tried.dropped.get(link.host, 0) + 1


def _record(page: PageType | None, item: Item | None, explained: list[Explanation] | None) -> TriedRecord:
    fields = {
        explanation.field: TriedField(
            explanation.field,
            explanation.value,
            explanation.source,
            (*map(str, explanation.misses), *explanation.invalid),
        )
        for explanation in explained or ()
    }
    if item and page and (page.parser or page.model):
        # The project's Python decides the final values.
        fields = {
            name: fields.get(name, TriedField(name, None, str(page.parser or page.model)))._replace(
                value=value
            )
            for name, value in json_text.loads(item.values).items()
        }
    return TriedRecord(list(fields.values()), item.problems if item else ())


def _diagnose(tried: Tried, target: Target, page: PageType, explained: list[list[Explanation]]) -> None:
    whole = PagePart(
        Document(tried.sample.capture, tried.sample.asked.context, html=target.html, locale=target.locale)
    )
    if page.each and page.each.rows:
        tried.hints = [] if tried.failure else [*hints.about_rows(page.each, page.fields, whole.document)]
        if not is_page(whole.document) or (
            tried.failure and not page.each.path and "<table" in whole.document.text
        ):
            return
    elif (kind := whole.document.binary) and not page.reads_rows:
        tried.hints = (
            [] if tried.failure or tried.records else [f"The response is {kind}, so it has no links."]
        )
        return
    misses = [(name, name, miss) for name, miss in _never_found(explained)]
    if page.each and page.each.path and not select_parts(page.each, whole):
        misses.append(("each", "", Miss(page.each, whole, "matches nothing")))
    for index, follow in enumerate(page.follow):
        if miss := why_no_links(follow, target, whole):
            tried.idle_follows.append(f"follow[{index}]: {miss}")
            misses.append((f"follow[{index}]", "", miss))
    found = list(hints_of_other_tree(target, tried.sample.capture, tried.sample.asked))
    found += [f"{place}: {hint}" for place, name, miss in misses for hint in hints.hints_for(miss, name)]
    found += _unanchored(page.fields, within=bool(page.each))
    # A last page has no link to a next one, so an idle `follow` alone is no sign of missing content.
    lacks_values = any(name and (miss.selector.css or miss.selector.xpath) for _, name, miss in misses)
    if tried.failure or lacks_values or not (tried.records or tried.links):
        found += hints.page_hints(whole.document)
    tried.hints += dict.fromkeys(found)


def _never_found(explained: list[list[Explanation]]) -> Iterator[tuple[str, Miss]]:
    """The misses of fields that no record has. One that some record has is merely absent from the others."""
    by_name: dict[str, list[Explanation]] = {}
    for explanation in (explanation for record in explained for explanation in record):
        by_name.setdefault(re.sub(r"\[\d+\]", "", explanation.field), []).append(explanation)
    for name, explanations in by_name.items():
        has_members = any(other.startswith(f"{name}.") for other in by_name)
        if not (has_members or any(explanation.selector for explanation in explanations)):
            yield from ((name, miss) for miss in explanations[0].misses)


def _unanchored(fields: dict[str, Field], *, within: bool, prefix: str = "") -> Iterator[str]:
    for name, spec in fields.items():
        if within:
            yield from (f"{prefix}{name}: {hint}" for hint in hints.unanchored(spec))
        yield from _unanchored(spec.fields, within=within or bool(spec.path), prefix=f"{prefix}{name}.")
