"""The `[pages.NAME]` tables: what to take from a page, and which of its links to follow."""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import model_validator

from scrapeline.targets.base import Many, Model, Priority, Text
from scrapeline.targets.code import Reference
from scrapeline.targets.fields import LANGUAGES, Each, Field, FieldName, Parts, Source, column_readers
from scrapeline.targets.named_sources import AUTO_FIELDS, AutoKind
from scrapeline.targets.render import BrowserSteps, PictureKind, RenderMode
from scrapeline.targets.selectors import JmesPath, Regex
from scrapeline.targets.spider import SpiderCode
from scrapeline.targets.units import Duration, Share

HtmlTree = Literal["libxml2", "browser"]
_GIVE_A_VALUE = (*LANGUAGES, "fields", "default")


def _check_rows(each: Parts | None, *, reads_columns: bool) -> None:
    if reads_columns and not (each and each.rows):
        raise ValueError("column reads a cell of a row; add each = { rows = true }")
    if each and each.rows and not reads_columns:
        raise ValueError(
            'rows finds a table by its columns, and none is named; add one, such as column = "Name"'
        )


class Follow(Source):
    page: str
    """The page type that the link leads to."""
    priority: Priority = "normal"
    """`"high"` puts these links [ahead of other jobs](../explanation/politeness.md#priorities)."""
    match: Regex | None = None
    """Keeps only links whose absolute URL, less its fragment, contains this regular expression."""
    each: Parts | None = None
    """A selector that splits the page into parts, or `rows`. The link and its `context` are then read from
    each part. Default: the whole page."""
    context: dict[FieldName, Field] = pydantic.Field(default_factory=dict)
    """Fields of this page, to be [carried](#carried-values) to the linked one."""

    def _reads_text(self) -> bool:
        return False

    @model_validator(mode="after")
    def _check_columns_have_rows(self) -> Self:
        _check_rows(self.each, reads_columns=bool(self.column) or any(column_readers(self.context)))
        return self


class Paginate(Model):
    param: Text
    """The parameter to change. It goes in the query, unless the query lacks it and the request has a form or
    JSON. In JSON, dots lead into objects."""
    first: Annotated[int, pydantic.Field(ge=0)] | None = None
    """The number of the first page, which a request without the parameter is taken to be. Default: `1`, or
    `0` with a larger `step`."""
    step: Annotated[int, pydantic.Field(ge=1)] = 1
    """How much the parameter rises with each page. For an offset, this is the page size."""
    cursor: Source | None = None
    """A selector, with `attr` and `regex`, that gives the next value in place of counting."""
    more: Source | None = None
    """A selector. There is a next page only while it finds something other than false, no or 0."""

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if self.cursor and self.model_fields_set & {"first", "step"}:
            raise ValueError("a cursor is not counted; remove first and step, or cursor")
        return self


class PageType(BrowserSteps):
    render: RenderMode = "never"
    """Whether a browser [renders](#rendering) the page: `"never"`, `"always"`, or `"auto"` for only when the
    plain page falls short."""
    keep: Many[PictureKind] = ()
    """[Pictures](../how-to/rendering.md#screenshots-and-pdfs) to store of each rendered page: `"screenshot"`, `"pdf"`
    or both."""
    follow: Many[Follow] = ()
    """The [links](#links) to follow."""
    paginate: Paginate | None = None
    """How to ask for the [next page](#pagination) where there is no link to it."""
    auto: AutoKind | None = None
    """Reads a `"product"` or an `"article"` [with no selector](../how-to/auto.md). `fields` can add fields to
    it, or change one."""
    each: Each | None = None
    """A [selector](#selectors) with one match for each record, or a table's [rows](../how-to/documents.md).
    Default: one record a page."""
    key: Many[str] = ()
    """The fields that identify a record from run to run. Numbers are compared by value, so 6.5 is 6.50.
    Default: the page's final URL; with `each` or `parser`, all the values."""
    duplicates: Literal["merge", "keep"] = "merge"
    """Without a `key`, equal rows are merged into one record. `"keep"` makes
    [a record of each](pages.md#equal-rows)."""
    fields: dict[FieldName, Field] = pydantic.Field(default_factory=dict)
    """The record's [fields](#fields). Without any, the page yields only links."""
    parser: Reference | None = None
    """A [Python function](../how-to/python.md#parsers) in place of `fields` and `each`, such as `"shops:parse"`."""
    model: Reference | None = None
    """A [pydantic model](../how-to/python.md#models) that every record must fit, such as `"shops:Shop"`."""

    refetch: Literal["always", "never", "lastmod", "adaptive"] = "always"
    """Whether a [known page](../how-to/incremental.md) is fetched again: `"always"`, `"never"`, `"lastmod"`
    to go by the sitemap, or `"adaptive"` to go by [how often it changes](../how-to/adaptive.md)."""
    refetch_share: Share = 0.2
    """With `"adaptive"`, the largest share of this type's known pages that a run fetches."""
    refetch_files: Literal["always", "never"] = "always"
    """`"never"` does not download a [file](#files) again if an earlier run has it."""
    max_age: Duration | None = None
    """A page or a file that was fetched longer ago than this is fetched again, whatever `refetch` and
    `refetch_files` say."""
    remove: Literal["missing", "never"] = "missing"
    """By default a record that has left the site is [removed](datasets.md#when-a-record-is-removed).
    `"never"` keeps it."""
    stop_at_known: bool = False
    """[Ends a listing](../how-to/incremental.md) at the first page that links to nothing new, by dropping its
    links to this same page type."""
    review: Many[JmesPath] = ()
    """JMESPath conditions on a record's values. A record that meets one goes to
    [review](../how-to/review.md), even if it is valid."""

    @model_validator(mode="before")
    @classmethod
    def _add_auto_fields(cls, written: Any) -> Any:
        """From here on they are fields like any other, to keys, the gate, exports and loads."""
        kind = written.get("auto") if isinstance(written, dict) else None
        if kind not in tuple(AUTO_FIELDS) or not isinstance(own := written.get("fields", {}), dict):
            return written
        fields: dict[str, Any] = {}
        for name, of_type in AUTO_FIELDS[kind].items():
            changes = own.get(name, {})
            if isinstance(changes, dict) and ("auto" in changes or changes.keys().isdisjoint(_GIVE_A_VALUE)):
                changes = {"auto": f"{kind}.{name}", "type": of_type} | changes
            fields[name] = changes
        return written | {"fields": fields | {name: own[name] for name in own if name not in fields}}

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        paging = (self.paginate.cursor, self.paginate.more) if self.paginate else ()
        if any(source and source.auto for source in (*self.follow, *paging)):
            raise ValueError(
                "auto gives a field its value, and finds no links; use css in follow and paginate"
            )
        if self.auto and (self.parser or self.each):
            raise ValueError("auto reads one record from a page; remove it, or parser and each")
        if self.parser and (self.fields or self.each):
            raise ValueError("parser takes the place of fields and each; remove one or the other")
        if self.each and not self.fields:
            raise ValueError("each splits a page into records, but there are no fields; add some")
        _check_rows(self.each, reads_columns=any(column_readers(self.fields)))
        if (self.model or self.review) and not (self.fields or self.parser):
            raise ValueError("model and review look at records, but there are none; add fields or parser")
        if self.max_age and self.refetch == self.refetch_files == "always":
            raise ValueError('every run refetches this page; remove max_age, or set refetch = "never"')
        if self.duplicates == "keep" and not self.is_keyed_by_values:
            raise ValueError("duplicates is for rows that have no key; remove key, or add each or parser")
        if self.refetch_files == "never" and not (self.has_files or self.parser or self.model):
            raise ValueError('refetch_files is for downloads; add a field of type = "file", or remove it')
        written = self.model_fields_set
        if "refetch_share" in written and self.refetch != "adaptive":
            raise ValueError('refetch_share is for refetch = "adaptive"; add that, or remove it')
        if "render" not in written and (unused := sorted(written & BrowserSteps.model_fields.keys())):
            raise ValueError(f'{unused[0]} is for a browser; add render = "always" or render = "auto"')
        if self.keep and self.render == "never":
            raise ValueError('keep stores what a browser draws; set render = "always", or remove keep')
        return self

    @property
    def is_keyed_by_values(self) -> bool:
        return not self.key and bool(self.each or self.parser)

    @property
    def reads_rows(self) -> bool:
        return any(each and each.rows for each in (self.each, *(follow.each for follow in self.follow)))

    @property
    def uses_auto(self) -> bool:
        carried = (field for follow in self.follow for field in follow.context.values())
        return any(field.uses_auto for field in (*self.fields.values(), *carried))

    @property
    def takes_any_response(self) -> bool:
        """Whether its parser decides what a redirect means, and an error that is left after the retries."""
        return isinstance(self.parser, SpiderCode)

    @property
    def merges_items(self) -> bool:
        """Whether equal records of two pages are one. A spider's are only if `duplicates` is written so."""
        is_asked = self.duplicates == "merge" and "duplicates" in self.model_fields_set
        return is_asked or not self.takes_any_response

    @property
    def has_files(self) -> bool:
        return any(field.has_files for field in self.fields.values())

    @property
    def steps(self) -> BrowserSteps:
        return BrowserSteps.model_construct(actions=self.actions, wait_for=self.wait_for, block=self.block)
