"""Tells where each field's value came from, or why it has none. It runs none of the project's Python."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from scrapeline.extract.auto import verdict_on
from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, describe, select, select_parts, select_values
from scrapeline.extract.documents.text import collapse, readable_text
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.links import Follower
from scrapeline.extract.records import RecordReader, element_reader, members, quote, split
from scrapeline.extract.results import RequestInfo
from scrapeline.targets import Field, Follow, Target
from scrapeline.targets.fields import Selector, Source


class Miss(NamedTuple):
    """A selector that gave no value."""

    selector: Selector
    part: PagePart
    why: str
    matched: bool = False

    def __str__(self) -> str:
        return f"{describe(self.selector)} {self.why}"


class Explanation(NamedTuple):
    field: str
    """Within a group, a path such as `sizes[0].price`."""
    value: Any
    origin: Literal["selector", "fallback", "default"] | None = None
    selector: Selector | None = None
    misses: tuple[Miss, ...] = ()
    """The selectors that were tried before, or all of them if there is no value."""
    invalid: tuple[str, ...] = ()
    """Values that were found but are not of the field's type, even if `on_invalid` forgives them."""
    field_and_part: tuple[Field, PagePart] | None = None
    """Where `selector` was applied, and for which field."""

    @property
    def row(self) -> str:
        """Where in its file a cell is, such as ` (sheet "2030", row 4)`. Empty for any other value."""
        row = (
            self.field_and_part[1].row
            if self.field_and_part and self.selector and self.selector.column
            else None
        )
        return f" ({row.place})" if row else ""

    @property
    def source(self) -> str | None:
        """Such as `css "h1"`, `fallback jsonld "Product.name"` or `default`."""
        if self.selector is None:
            return self.origin
        source = ("fallback " if self.origin == "fallback" else "") + describe(self.selector) + self.row
        if self.selector.auto and self.field_and_part:
            return f"{source}: {verdict_on(self.field_and_part[1].document, self.selector.auto).source}"
        return source


def explain_records(target: Target, capture: Capture, request_info: RequestInfo) -> list[list[Explanation]]:
    """Explains each field of each of `Extractor.extract`'s items, in order. A Python parser's have none.

    The values are those that a `model` is given. Raises Mismatch if a selector cannot be applied.
    """
    page = target.pages.get(request_info.page)
    if page is None or not page.fields:
        return []
    whole = PagePart(Document(capture, request_info.context, html=target.html, locale=target.locale))
    explainer = RecordExplainer(page.fields, target)
    return [
        list(explainer.explain(part))
        for part in (split(page.each, page.fields, whole.document) if page.each else [whole])
    ]


def miss(source: Source, part: PagePart, read: Callable[[Element], str] = readable_text) -> Miss:
    """Why a source that is known to give no value gives none."""
    if source.auto:
        verdict = verdict_on(part.document, source.auto)
        if verdict.value is None:
            return Miss(source, part, verdict.why_none)
        return Miss(
            source, part, f"finds {quote(verdict.value)}, of which regex or map leaves no value", True
        )
    if not (matches := select(source, part)):
        return Miss(source, part, "matches nothing")
    uncut = list(select_values(source.model_copy(update={"regex": None}), part, read))
    if not uncut:
        names = dict.fromkeys(
            name for match in matches if isinstance(match, Element) for name in match.attrib
        )
        others = f", only {', '.join(map(str, names))}" if names else ""
        return Miss(source, part, f'matches, but there is no attribute "{source.attr}"{others}', True)
    if source.column and all(isinstance(value, str) and not collapse(value) for value in uncut):
        return Miss(source, part, "is blank", True)
    first, with_hidden = (next(select_values(source, part, each), None) for each in (read, readable_text))
    if with_hidden and not first:
        why = f"finds {quote(with_hidden)} only in hidden text; select the hidden element itself"
    elif first is None:
        why = f"finds {quote(uncut[0])}, which regex '{source.regex}' does not match"
    elif isinstance(first, str) and not collapse(first):
        why = "matches, but the first match is blank" if len(uncut) > 1 else "matches, but it is blank"
    else:
        why = f"finds {quote(first)}, which stands for no value"
    return Miss(source, part, why, True)


def why_no_links(follow: Follow, target: Target, whole: PagePart) -> Miss | None:
    """Explains why a `follow` entry finds nothing. None if it finds a link, usable or not."""
    for rule in (follow, follow.model_copy(update={"match": None})):
        links = LinkSet(target.ignore_params)
        Follower(rule, target).find(whole.document, links)
        if any(links.results()):
            why = f"finds links, but none has '{follow.match}' in its URL"
            return None if rule is follow else Miss(follow, whole, why, True)
    parts = (
        split(follow.each, follow.context, whole.document, follow, may_be_absent=True)
        if follow.each
        else [whole]
    )
    if follow.each and not parts:
        return Miss(follow.each, whole, "matches nothing")
    if not select(follow, parts[0]):
        return Miss(follow, parts[0], "matches nothing")
    return Miss(follow, parts[0], "matches, but gives no URL", True)


class RecordExplainer:
    def __init__(self, fields: Mapping[str, Field], target: Target) -> None:
        self._explainers = {
            name: _GroupExplainer(spec, target) if spec.fields else _ValueExplainer(spec, target)
            for name, spec in fields.items()
        }

    def explain(self, part: PagePart, prefix: str = "") -> Iterator[Explanation]:
        for name, explainer in self._explainers.items():
            yield from explainer.explain(part, prefix + name)


class _ValueExplainer:
    """Runs each source alone through the real reader, so that the explanation cannot differ from a run."""

    def __init__(self, spec: Field, target: Target) -> None:
        alone = {"fallback": (), "default": None, "required": False, "on_invalid": "quarantine"}
        self._spec, self._whole = spec, RecordReader({"": spec}, target)
        self._sources: list[tuple[Source, RecordReader]] = []
        for source in (spec, *spec.fallback):
            if source.path:
                own = {key: getattr(source, key) for key in Source.model_fields}
                own["visible"] = spec.visible or source.visible
                self._sources.append(
                    (source, RecordReader({"": spec.model_copy(update=alone | own)}, target))
                )

    def explain(self, part: PagePart, name: str) -> Iterator[Explanation]:
        misses: list[Miss] = []
        for source, reader in self._sources:
            if not (record := reader.read(part)).absent:
                invalid = tuple(problem.removeprefix(": ") for problem in record.problems)
                origin: Literal["selector", "fallback"] = "selector" if source is self._spec else "fallback"
                value = record.values[""]
                yield Explanation(name, value, origin, source, tuple(misses), invalid, (self._spec, part))
                return
            misses.append(miss(source, part, element_reader(self._spec, source, part.document)))
        record = self._whole.read(part)
        yield Explanation(name, record.values[""], None if record.absent else "default", None, tuple(misses))


class _GroupExplainer:
    def __init__(self, spec: Field, target: Target) -> None:
        self._spec, self._record = spec, RecordExplainer(members(spec), target)

    def explain(self, part: PagePart, name: str) -> Iterator[Explanation]:
        spec = self._spec
        parts = select_parts(spec, part) if spec.path else [part]
        if not parts:
            yield Explanation(name, [] if spec.many else None, misses=(Miss(spec, part, "matches nothing"),))
        for index, each in enumerate(parts if spec.many else parts[:1]):
            yield from self._record.explain(each, f"{name}[{index}]." if spec.many else f"{name}.")
