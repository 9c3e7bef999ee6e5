"""Writes what a request carries as JSON, with a tag on each value that JSON has no type for: {"$tuple": [1]}.

Never a pickle, since a row must not be able to run code. Reading finds only the project's own functions, and
the classes that `_may_travel` lists. Of those it calls no constructor but a request's or a response's.
"""

import base64
import math
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial, reduce
from importlib import import_module
from inspect import unwrap
from pathlib import Path
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType
from typing import Any, cast
from uuid import UUID
from zoneinfo import ZoneInfo

import parsel
from itemadapter import ItemAdapter
from scrapy import Request, Selector, Spider
from scrapy.http import Headers, Response

from scrapeline.extract.results import ParserFault
from scrapeline.spiders.fragments import selector_of

_SEQUENCES: dict[type, str] = {tuple: "$tuple", set: "$set", frozenset: "$frozenset", deque: "$deque"}
_MAPPINGS: dict[type, str] = {dict: "$dict", OrderedDict: "$ordered", Counter: "$counter"}
_AS_TEXT: dict[type, str] = {Decimal: "$decimal", UUID: "$uuid", Fraction: "$fraction", type(Path()): "$path"}
_FROM_PLAIN: dict[str, Callable[[Any], Any]] = {
    **{tag: kind for kind, tag in (_SEQUENCES | _AS_TEXT).items()},
    **{tag: partial(lambda kind, pairs: kind(dict(pairs)), kind) for kind, tag in _MAPPINGS.items()},
    "$float": float,
    "$bytes": base64.b64decode,
    "$date": date.fromisoformat,
    "$time": time.fromisoformat,
    "$timedelta": lambda parts: timedelta(*parts),
    "$range": lambda parts: range(*parts),
    "$zone": ZoneInfo,
    "$regex": lambda parts: re.compile(*parts),
    "$headers": Headers,
    "$defaultdict": lambda parts: defaultdict(*parts),
    "$partial": lambda parts: partial(parts[0], *parts[1], **parts[2]),
}
_SIMPLE_CLASSES = (str, int, float, bool, list, dict, set, tuple, Decimal, Counter)
_LIBRARIES_CLASSES = (
    "scrapy.http.",
    "scrapy.link.",
    "scrapy.loader.",
    "scrapy_playwright.page.",
    "itemloaders.",
    "types.SimpleNamespace",
    "urllib.parse.",
)


class Untravelled(ParserFault):
    def __init__(self, value: object) -> None:
        super().__init__(f"a {type(value).__name__} cannot be stored")


class TaggedJson:
    def __init__(self, spider: Spider, packages: frozenset[str]) -> None:
        self._spider, self._packages = spider, packages

    def is_own(self, definition: Any) -> bool:
        """Whether the project defines this class or function."""
        return str(getattr(definition, "__module__", "")).partition(".")[0] in self._packages

    def encode(self, value: Any) -> Any:
        """Raises `Untravelled`, or `RecursionError` for a value that holds itself."""
        kind, encode = type(value), self.encode
        if value is None or kind in (str, int, bool):
            return value
        if kind is list:
            return [encode(item) for item in value]
        if kind is dict and all(type(key) is str and key[:1] != "$" for key in value):
            return {key: encode(item) for key, item in value.items()}
        if kind in _MAPPINGS:
            return {_MAPPINGS[kind]: [[encode(key), encode(item)] for key, item in value.items()]}
        if kind in _SEQUENCES:
            items = [encode(item) for item in value]
            return {_SEQUENCES[kind]: sorted(items, key=repr) if kind in (set, frozenset) else items}
        if kind in _AS_TEXT:
            return {_AS_TEXT[kind]: str(value)}
        if kind is float:
            return value if math.isfinite(value) and "e" not in repr(value) else {"$float": repr(value)}
        tag, content = self._tagged(value)
        return {tag: encode(content)} if tag else encode(content)

    def _tagged(self, value: Any) -> tuple[str, Any]:
        match value:
            case Enum():
                return "$enum", [type(value), value.name]
            case str():
                return "", "".join(value)
            case float():
                return "", float(value)
            case bytes():
                return "$bytes", base64.b64encode(value).decode()
            case datetime():
                zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
                return "$datetime", [value.isoformat(), zone]
            case date() | time():
                return "$date" if isinstance(value, date) else "$time", value.isoformat()
            case timedelta():
                return "$timedelta", [value.days, value.seconds, value.microseconds]
            case range():
                return "$range", [value.start, value.stop, value.step]
            case ZoneInfo():
                return "$zone", value.key
            case re.Pattern():
                return "$regex", [value.pattern, int(value.flags)]
            case Headers():
                return "$headers", {name: value.getlist(name) for name in value}
            case defaultdict():
                return "$defaultdict", [value.default_factory, dict(value)]
            case parsel.SelectorList():
                return "$selectors", list(value)
            case parsel.Selector():
                tag = getattr(value.root, "tag", None)
                content = value.get() if isinstance(tag, str) else value.root
                return "$selector", {"type": value.type, "tag": tag, "content": content}
            case Request() | Response():
                names = [name for name in value.attributes if name not in ("certificate", "ip_address")]
                return "$message", {"class": type(value), **{name: getattr(value, name) for name in names}}
            case Spider() if value is self._spider:
                return "$spider", None
            case MethodType():
                return "$method", [value.__self__, method_name(value)]
            case partial():
                return "$partial", [value.func, value.args, value.keywords]
            case FunctionType() if self.is_own(value):
                return "$function", self._function(value)
            case type() if self._may_travel(value) and "<locals>" not in value.__qualname__:
                return "$class", f"{value.__module__}:{value.__qualname__}"
        if not self._may_travel(type(value)) or "<locals>" in type(value).__qualname__:
            raise Untravelled(value)
        base = next((base for base in (dict, list, tuple, set) if isinstance(value, base)), None)
        # Tables and not lists, since requests share only a large value that is a member of one.
        return "$object", {
            "class": type(value),
            "attributes": dict(_attributes(value)),
            "items": base and base(value),
        }

    def _may_travel(self, kind: type) -> bool:
        is_of_library = f"{kind.__module__}.{kind.__name__}".startswith(_LIBRARIES_CLASSES)
        is_data = kind in _SIMPLE_CLASSES or issubclass(kind, Enum) or ItemAdapter.is_item_class(kind)
        return is_of_library or is_data or self.is_own(kind)

    def _function(self, function: FunctionType) -> list[Any]:
        """A lambda or an inner function is its place in the source, and the values that it has captured."""
        name = f"{function.__module__}:{function.__code__.co_qualname}"
        with suppress(AttributeError, ValueError):
            if "<locals>" not in name and self._named(name) is function:
                return [name]
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            place = self._inner_code(name).index(function.__code__)
            return [name, place, cells, function.__defaults__, function.__kwdefaults__]
        raise Untravelled(function)

    def _inner_code(self, name: str) -> list[CodeType]:
        def within(code: CodeType) -> Iterator[CodeType]:
            for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
                yield from (inner, *within(inner))

        outer = unwrap(self._named(name.partition(".<locals>")[0]))
        return [code for code in within(outer.__code__) if code.co_qualname == name.partition(":")[2]]

    def _named(self, name: str) -> Any:
        module, _, path = name.partition(":")
        is_own = module.partition(".")[0] in self._packages
        return reduce(getattr, path.split("."), import_module(module) if is_own else sys.modules.get(module))

    def decode(self, written: Any) -> Any:
        if isinstance(written, list):
            return [self.decode(item) for item in written]
        if not isinstance(written, dict):
            return written
        if not (tag := next(iter(written), "")).startswith("$"):
            return {key: self.decode(item) for key, item in written.items()}
        content = self.decode(written[tag])
        return _FROM_PLAIN[tag](content) if tag in _FROM_PLAIN else self._untagged(tag, content)

    def _untagged(self, tag: str, content: Any) -> Any:
        match tag, content:
            case "$datetime", [str(text), zone]:
                moment = datetime.fromisoformat(text)
                return moment.astimezone(ZoneInfo(zone)) if zone else moment
            case "$enum", [type() as kind, name] if issubclass(kind, Enum):
                return kind[name]
            case "$class", str(name) if isinstance(kind := self._named(name), type) and self._may_travel(
                kind
            ):
                return kind
            case "$spider", _:
                return self._spider
            case "$method", [owner, str(name)] if self._has_methods(owner) and not name.startswith("__"):
                if isinstance(method := getattr(owner, name), MethodType):
                    return method
            case "$function", [str(name)] if self.is_own(function := self._named(name)):
                return function
            case "$function", [str(name), int(place), cells, defaults, keyword_defaults]:
                if self.is_own(self._named(name.partition(".<locals>")[0])):
                    names = vars(sys.modules[name.partition(":")[0]])
                    closure = tuple(map(CellType, cells))
                    function = FunctionType(self._inner_code(name)[place], names, None, defaults, closure)
                    function.__kwdefaults__ = keyword_defaults
                    return function
            case "$selectors", selectors:
                return Selector.selectorlist_cls(selectors)
            case "$selector", {"type": kind, "tag": name, "content": text}:
                return selector_of(kind, name, text)
            case "$message", {"class": type() as kind, **keywords} if issubclass(kind, Request | Response):
                return kind(**cast("dict[str, Any]", keywords))
            case "$object", {"class": type() as kind, "attributes": dict(attributes), "items": items}:
                return _object(kind, attributes, items)
        raise ParserFault(f"The request carries a {tag[:40]} that the project no longer has, or may not use.")

    def _has_methods(self, owner: object) -> bool:
        return owner is self._spider or self.is_own(owner)


def method_name(method: MethodType) -> str:
    """The attribute that holds it, which a decorator or two leading underscores make another than its name."""
    owner, name = method.__self__, getattr(method, "__name__", "")
    if not name.startswith("__") and getattr(owner, name, None) == method:
        return name
    for kind in type(owner).__mro__:
        for name, value in vars(kind).items():
            if value is method.__func__ and getattr(owner, name) == method:
                return name
    raise Untravelled(method)


def _attributes(value: object) -> Iterator[tuple[str, Any]]:
    yield from getattr(value, "__dict__", {}).items()
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items():
            if isinstance(slot, MemberDescriptorType) and name != "__dict__" and hasattr(value, name):
                yield name, getattr(value, name)


def _object(kind: Any, attributes: dict[str, Any], items: Any) -> object:
    base: Any = object if items is None else type(items)
    made = base.__new__(kind, items) if base is tuple else base.__new__(kind)
    if base in (dict, list, set):
        base.__init__(made, items)
    for name, value in attributes.items():
        object.__setattr__(made, name, value)
    return made
