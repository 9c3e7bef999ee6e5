"""Selectors, and the fields that they fill."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, model_validator

from scrapeline.targets.base import Many, Model, Text
from scrapeline.targets.locales import LocaleName
from scrapeline.targets.named_sources import AutoField, ResponsePart
from scrapeline.targets.selectors import Css, JmesPath, Regex, XPath

FieldType = Literal["text", "int", "decimal", "price", "bool", "date", "datetime", "url", "file"]

_NUMBERS = ("int", "decimal", "price")
_DATES = ("date", "datetime")
_TYPES_THAT_TAKE = {
    "format": _DATES,
    "locale": _NUMBERS + _DATES,
    "min": _NUMBERS + _DATES,
    "max": _NUMBERS + _DATES,
    "pattern": ("text", "url", "file"),
}
_LITERALS: dict[FieldType, tuple[tuple[type, ...], str]] = {
    "text": ((str,), '"text"'),
    "url": ((str,), '"https://example.com/"'),
    "file": ((str,), '"https://example.com/a.pdf"'),
    "int": ((int,), "12"),
    "decimal": ((int, Decimal), "12.5"),
    "price": ((int, Decimal), "12.50"),
    "bool": ((bool,), "true"),
    "date": ((date,), "2030-01-31"),
    "datetime": ((datetime,), "2030-01-31T08:00:00"),
}
LANGUAGES = ("css", "xpath", "json", "jsonld", "microdata", "carried", "response", "auto", "column")
"""The keys of which a selector has one."""
_GROUP_KEYS = {
    "css",
    "xpath",
    "json_path",
    "jsonld",
    "microdata",
    "carried",
    "script",
    "after",
    "fields",
    "many",
    "required",
    "visible",
}


def _name_or_number(value: object) -> object:
    if not ((isinstance(value, str) and value.strip()) or (type(value) is int and value >= 1)):
        raise ValueError("must be a name in quotes, or a number from 1")
    return value


NameOrNumber = Annotated[str | int, BeforeValidator(_name_or_number)]


class Selector(Model):
    """Points at parts of a page, at a cell of a row, or at a value that came with the page's link."""

    css: Css | None = None
    """Elements of HTML or XML. Leave out Scrapy's `::text`, and use `attr` in place of `::attr()`. A name
    [with a prefix](pages.md#xml) is written `media|title`."""
    xpath: XPath | None = None
    """Elements, strings or numbers, by XPath 1.0 with `re:test`, `re:match` and `re:replace`."""
    json_path: JmesPath | None = pydantic.Field(default=None, alias="json")
    """Values of a JSON or [JSONP](pages.md#jsonp) response, by [JMESPath](https://jmespath.org). A list
    is one match for each item."""
    jsonld: JmesPath | None = None
    """Values of the page's [JSON-LD](pages.md#json-ld), by a JMESPath that begins with a type, such as
    `Product.name`."""
    microdata: JmesPath | None = None
    """Values of the page's [microdata](pages.md#microdata), as `jsonld` gives those of its JSON-LD."""
    response: ResponsePart | None = None
    """A part of the [response](pages.md#the-response) itself: `"url"`, `"fetched_at"`, `"status"` or
    `"headers.NAME"`."""
    auto: AutoField | None = None
    """One field of the page's [product or article](../how-to/auto.md#changing-a-field), such as `"product.price"`."""
    carried: JmesPath | None = None
    """Values of the request's [context](#carried-values), by JMESPath."""
    column: NameOrNumber | None = None
    """Under `rows`: a [cell](tables.md#headings), by its column's heading, whatever its case and spacing,
    or by number from 1."""
    script: Css | None = None
    """With `json`: a CSS selector of the scripts to read JSON from."""
    after: Text | None = None
    """With `script`: the text just before the JSON, such as a variable's name."""

    @property
    def path(self) -> str | None:
        column = None if self.column is None else str(self.column)
        in_data = self.json_path or self.jsonld or self.microdata or self.carried
        return self.css or self.xpath or in_data or self.response or self.auto or column

    @property
    def reads_markup(self) -> bool:
        return bool(self.css or self.xpath or self.jsonld or self.microdata or self.script)

    def _may_select_nothing(self) -> bool:
        return False

    @model_validator(mode="after")
    def _check_one_language(self) -> Self:
        given = sum(getattr(self, "json_path" if key == "json" else key) is not None for key in LANGUAGES)
        if given > 1 or not (given or self._may_select_nothing()):
            raise ValueError(f"give exactly one of {', '.join(LANGUAGES[:-1])} and {LANGUAGES[-1]}")
        if self.script and not self.json_path:
            raise ValueError('script says where JSON is; add json = "PATH" to say what to take from it')
        if self.after and not self.script:
            raise ValueError('after marks a place in a script; add script = "script"')
        return self


class Parts(Selector):
    """Splits a page into parts: a selector's matches, or the rows of its tables."""

    rows: bool = False
    """Matches the [rows](../how-to/documents.md) of a table in a CSV, a workbook, a PDF or a page. On a page,
    `css` or `xpath` can say which table."""
    sheet: NameOrNumber | None = None
    """With `rows`: a workbook's sheet, by name or by number from 1. Default: every visible sheet that has
    the headings."""
    skip: Regex | None = None
    """With `rows`: passes over a row whose first filled cell begins with this regular expression, such as
    `'Total$'`."""
    until: Regex | None = None
    """With `rows`: the table ends before the row whose first filled cell begins with this."""

    def _may_select_nothing(self) -> bool:
        return self.rows or bool(self.sheet)

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if self.response or self.auto:
            raise ValueError("response and auto give one value each, so they cannot split a page; use css")
        if self.column:
            raise ValueError("column is for a field; split the page with rows = true")
        if not self.rows and (keys := sorted(self.model_fields_set & {"sheet", "skip", "until"})):
            raise ValueError(f"{keys[0]} is for the rows of a table; add rows = true")
        if self.rows and self.path and not (self.css or self.xpath):
            raise ValueError(
                "rows reads tables, which only css and xpath can select; remove one or the other"
            )
        if self.sheet and self.path:
            raise ValueError("sheet is for a workbook, and a selector for a page; remove one or the other")
        return self


class Each(Parts):
    """Splits a page into the parts that hold one record each."""

    allow_empty: bool = False
    """In a page type's `each`: a page with no match is normal, and is not a `parser_mismatch`."""


class Source(Selector):
    """A selector, and how to get a value from what it matches."""

    attr: Text | None = None
    """The attribute to read. Elements without it do not match. Default: the element's text; for a link, its
    `href`, then `src`, and in XML then its text."""
    regex: Regex | None = None
    """A regular expression to search for in each match. The value is its first group, or else all that it
    matched."""
    visible: bool = False
    """Leaves [hidden elements](pages.md#hidden-text) out of a text, as numbers and dates do anyway. It also
    applies to a field's fallbacks, and to a group's fields."""

    @model_validator(mode="after")
    def _check_attr_has_element(self) -> Self:
        if self.attr and not (self.css or self.xpath or self.column):
            raise ValueError("attr reads an element, so it needs css or xpath; remove it")
        return self

    @model_validator(mode="after")
    def _check_visible_has_text(self) -> Self:
        if self.visible and not self._reads_text():
            raise ValueError("visible is for the text of an element, and none is read here; remove it")
        return self

    def _reads_text(self) -> bool:
        return bool(self.css or self.xpath or self.column) and not self.attr


def _check_field_name(name: str) -> str:
    if name == "_meta":
        raise ValueError("_meta holds a record's evidence in exports; give the field another name")
    return name


def _check_date_format(pattern: str) -> str:
    sample = datetime(2001, 11, 23, tzinfo=UTC)
    try:
        readable = datetime.strptime(sample.strftime(pattern), pattern).replace(tzinfo=UTC).year == 2001
    except (ValueError, re.error):
        readable = False
    if not readable:
        raise ValueError(f'"{pattern}" is not a strptime format with a year; write one like "%d/%m/%Y"')
    return pattern


FieldName = Annotated[Text, AfterValidator(_check_field_name)]


class Field(Source):
    type: FieldType = "text"
    """The [type](#types) that the text is converted to. A value that does not fit is invalid."""
    required: bool = False
    """A record without a value is quarantined."""
    many: bool = False
    """Gives a list of all the matches, and not only the first."""
    fallback: Many[Source] = ()
    """Other selectors, which are tried in order until one gives a value. Each has its own `attr` and `regex`.
    An invalid value does not fall back."""
    default: Any = None
    """The value when nothing is found. A field with no selector always has this value. Default: `null`, or
    `[]` with `many`."""
    map: dict[str, Any] = pydantic.Field(default_factory=dict)
    """Turns the site's wording into values, whatever its case: `{ "in stock" = true, "n/a" = "" }`. `""`
    means no value. Other wording is converted as usual."""
    locale: LocaleName | None = None
    """How this number or date is written, such as `"pt-BR"`. Default: the target's."""
    format: Many[Annotated[str, AfterValidator(_check_date_format)]] = ()
    """For a date: a `strptime` format with a year, such as `"%d/%m/%Y"`, or a list. Nothing else is then
    accepted."""
    min: Any = None
    """The least valid number or date."""
    max: Any = None
    """The greatest valid number or date."""
    pattern: Regex | None = None
    """A regular expression that a text or URL must match in full."""
    on_invalid: Literal["quarantine", "null"] = "quarantine"
    """`"null"` makes an invalid value `null`, and leaves the record valid."""
    fields: dict[FieldName, "Field"] = pydantic.Field(default_factory=dict)
    """Makes the field a *group*, whose value is an object with these fields. Beside this, a group takes only
    `many`, `required`, `visible` and an optional selector."""

    @property
    def has_files(self) -> bool:
        return self.type == "file" or any(field.has_files for field in self.fields.values())

    @property
    def uses_auto(self) -> bool:
        own = any(source.auto for source in (self, *self.fallback))
        return own or any(field.uses_auto for field in self.fields.values())

    @property
    def is_number_or_date(self) -> bool:
        return self.type in _NUMBERS + _DATES

    def _reads_text(self) -> bool:
        sources = (*self.fallback, *self.fields.values())
        return super()._reads_text() or any(source._reads_text() for source in sources)

    def _may_select_nothing(self) -> bool:
        return bool(self.fields) or self.default is not None

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if self.fields and (extra := sorted(self.model_fields_set - _GROUP_KEYS)):
            raise ValueError(f"a group has no value of its own; move {', '.join(extra)} to one of its fields")
        for key, types in _TYPES_THAT_TAKE.items():
            if key in self.model_fields_set and self.type not in types:
                raise ValueError(f"{key} does not apply to {self.type}; set type to {' or '.join(types)}")
        if self.required and self.default is not None:
            raise ValueError("a field with a default is never missing; remove required or default")
        if self.required and self.on_invalid == "null":
            raise ValueError("a required field cannot be null; remove required or on_invalid")
        return self

    @model_validator(mode="after")
    def _check_literals(self) -> Self:
        kinds, example = _LITERALS[self.type]
        mapped = {f'map."{text}"': value for text, value in self.map.items() if value != ""}
        for key, value in ({"default": self.default, "min": self.min, "max": self.max} | mapped).items():
            is_finite = not isinstance(value, Decimal) or value.is_finite()
            if value is not None and not (type(value) in kinds and is_finite):
                raise ValueError(f"{key} is not of the field's type, {self.type}; write it like {example}")
        if self.type != "datetime" and None not in (self.min, self.max) and self.min > self.max:
            raise ValueError("min is above max, so no value could pass; swap them")
        return self


def column_readers(fields: Mapping[str, Field]) -> Iterator[Field]:
    """The fields, those within groups too, that read a column of a row."""
    for field in fields.values():
        if any(source.column for source in (field, *field.fallback)):
            yield field
        yield from column_readers(field.fields)
