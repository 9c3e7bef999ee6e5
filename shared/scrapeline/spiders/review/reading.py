"""Reads a class's source for what it does beside returning values. It sees what is written out, and no more."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import isclass, isfunction, ismodule
from pathlib import Path
from types import ModuleType
from typing import Any

_CHANGING = {"add", "append", "extend", "insert", "update", "setdefault", "pop", "remove", "discard", "clear"}
_WRITING = {"write_text", "write_bytes", "to_csv", "to_excel", "to_json", "to_parquet", "to_sql"}
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Doings:
    calls: set[str] = field(default_factory=set)
    """Dotted names, from the module that defines each where that is known, as in `sqlite3.connect`."""
    writes_files: bool = False
    meta_keys: set[str] = field(default_factory=set)
    page_methods: set[str] = field(default_factory=set)
    """What it asks of a browser's page, by scrapy-playwright's `PageMethod`."""
    urls: set[str] = field(default_factory=set)
    """Of its requests, as far as they are written out."""
    changed_by_callbacks: set[str] = field(default_factory=set)
    """Attributes of `self`."""


def doings_of(kind: type, packages: frozenset[str]) -> Doings:
    """With those of its bases, and of the functions and classes that it uses from the project's `packages`."""
    doings, met = Doings(), set[Any]()
    bases = [base for base in kind.__mro__ if base.__module__.partition(".")[0] not in ("scrapy", "builtins")]
    waiting: list[Any] = list(bases)
    while waiting:
        if (definition := waiting.pop()) in met:
            continue
        met.add(definition)
        own, used = _read(definition)
        doings.calls |= own.calls
        doings.writes_files |= own.writes_files
        doings.meta_keys |= own.meta_keys
        doings.page_methods |= own.page_methods
        doings.urls |= own.urls
        doings.changed_by_callbacks |= own.changed_by_callbacks if definition in bases else set()
        waiting += (each for each in used if str(each.__module__).partition(".")[0] in packages)
    return doings


@lru_cache(maxsize=1024)
def _read(definition: Any) -> tuple[Doings, list[Any]]:
    """What one function or class does itself, and the others that it calls."""
    doings, used = Doings(), list[Any]()
    module = sys.modules.get(definition.__module__)
    tree = module and _definitions(module).get(definition.__name__)
    if not (module and tree):
        return doings, used
    imported = dict(_imported_within(tree))
    for node in ast.walk(tree):
        doings.meta_keys.update(_meta_keys(node))
        if isinstance(node, _Function) and {"response", "failure"} & {each.arg for each in node.args.args}:
            doings.changed_by_callbacks.update(filter(None, map(_changed_attribute, ast.walk(node))))
        elif isinstance(node, ast.Call):
            first, *rest = ast.unparse(node.func).split(".")
            value = vars(module).get(first)
            doings.calls.update(
                ".".join([origin, *rest]) for origin in _origins(value) or [imported.get(first, first)]
            )
            doings.writes_files |= _writes_file(node)
            if (name := [first, *rest][-1]).endswith("Request"):
                urls = (*node.args[:1], *(each.value for each in node.keywords if each.arg == "url"))
                doings.urls.update(ast.unparse(url).removeprefix("f'").strip("'") for url in urls)
            elif name == "PageMethod":
                doings.page_methods.update(ast.unparse(method).strip("'") for method in node.args[:1])
            while ismodule(value) and rest:
                value = vars(value).get(rest.pop(0))
            used += [value] if isfunction(value) or isclass(value) else []
    return doings, used


@lru_cache(maxsize=64)
def _definitions(module: ModuleType) -> dict[str, ast.AST]:
    with suppress(OSError, SyntaxError, ValueError):  # It may be compiled, or made by code.
        nodes = ast.walk(ast.parse(Path(vars(module).get("__file__") or "").read_bytes()))
        return {
            node.name: node for node in reversed(list(nodes)) if isinstance(node, ast.ClassDef | _Function)
        }
    return {}


def _origins(value: object) -> list[str]:
    """A class or an object also stands for its bases, as a project's model does for Django's."""
    if ismodule(value):
        return [value.__name__]
    if isfunction(value) or type(value) is type(len):
        return [f"{value.__module__}.{value.__name__}"]
    kinds = () if value is None else (value if isclass(value) else type(value)).__mro__
    return [f"{kind.__module__}.{kind.__name__}" for kind in kinds]


def _imported_within(tree: ast.AST) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((alias.asname or alias.name, package + alias.name) for alias in node.names)


def _writes_file(call: ast.Call) -> bool:
    name = ast.unparse(call.func).rpartition(".")[2]
    if name == "open":
        given = (*call.args[:2], *(each.value for each in call.keywords if each.arg == "mode"))
        modes = (
            each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str)
        )
        return any(set(mode) <= set("waxbt+") and set(mode) & set("wax") for mode in modes)
    return name in _WRITING and bool(call.args)


def _meta_keys(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Subscript(ast.Name("meta") | ast.Attribute(attr="meta"), ast.Constant(str(key))):
            yield key
        case (
            ast.keyword("meta", value)
            | ast.Assign([ast.Name("meta") | ast.Attribute(attr="meta")], value)
            | ast.Call(ast.Attribute(ast.Name("meta") | ast.Attribute(attr="meta"), "update"), [value])
        ):
            yield from _keys(value)


def _keys(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Dict(keys):
            yield from (str(key.value) for key in keys if isinstance(key, ast.Constant))
        case ast.Call(ast.Name("dict"), _, keywords):
            yield from (each.arg for each in keywords if each.arg)
        case ast.BinOp(left, ast.BitOr(), right):
            yield from (*_keys(left), *_keys(right))


def _changed_attribute(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(ast.Name("self"), name, ast.Store()):
            return name
        case ast.Subscript(holder, _, ast.Store() | ast.Del()):
            pass
        case ast.Call(ast.Attribute(holder, method)) if method in _CHANGING:
            pass
        case _:
            return None
    while isinstance(holder, ast.Subscript):
        holder = holder.value
    return holder.attr if isinstance(holder, ast.Attribute) and ast.unparse(holder.value) == "self" else None
