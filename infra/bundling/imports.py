"""What Python source imports. It is read and never run, since it is for another machine."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from scrapeline.infra.bundling.files import Files

_CATCH_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_NEVER_TRUE = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")
_IMPORTED_COMPONENTS = ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "ADDONS")
_ABOUT_THE_MACHINE = ("sys.version", "sys.platform", "os.name")


class Import(NamedTuple):
    name: str
    """`from a.b import c` gives "a.b.c", whether or not `c` is a module."""
    line: int
    is_optional: bool
    """The code catches its failure, or tries it only on some machines."""


@cache
def imports_in(source: bytes) -> list[Import]:
    """The absolute imports, those inside functions included."""
    try:
        return list(_imports(ast.parse(source).body, is_optional=False))
    except (SyntaxError, ValueError):
        return []  # A module that a target uses has been parsed with it, so this is a stray one.


def components_in(source: bytes) -> Iterator[Import]:
    """The classes that Scrapy settings name, and that are imported when a spider runs."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign([ast.Name(name)], value):
                tables = [(name, value)]
            case ast.Dict(keys, values):
                tables = [
                    (ast.unparse(key).strip("'"), value)
                    for key, value in zip(keys, values, strict=True)
                    if key
                ]
            case _:
                continue
        for name, table in tables:
            if name in _IMPORTED_COMPONENTS and isinstance(table, ast.Dict):
                for key, order in zip(table.keys, table.values, strict=True):
                    if isinstance(key, ast.Constant) and ast.unparse(order) != "None":
                        yield Import(str(key.value), key.lineno, is_optional=False)


def imported_through(own: Files, first: Iterable[str]) -> set[str]:
    """Follows imports through the `own` modules, and returns every name that it meets."""
    met, waiting = set[str](), list(first)
    while waiting:
        for name in set(prefixes_of(waiting.pop())) - met:
            met.add(name)
            stem = name.replace(".", "/")
            if file := own.get(f"{stem}/__init__.py") or own.get(f"{stem}.py"):
                waiting += (found.name for found in imports_in(file.read_bytes()))
    return met


def prefixes_of(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _imports(nodes: Iterable[ast.AST], *, is_optional: bool) -> Iterator[Import]:
    for node in nodes:
        match node:
            case ast.Import():
                yield from (Import(alias.name, node.lineno, is_optional) for alias in node.names)
            case ast.ImportFrom(level=0):
                for alias in node.names:
                    yield Import(f"{node.module}.{alias.name}", node.lineno, is_optional)
            case ast.If() if ast.unparse(node.test) in _NEVER_TRUE:
                yield from _imports(node.orelse, is_optional=is_optional)
            case ast.Try() if any(_catches_import_errors(handler.type) for handler in node.handlers):
                yield from _imports([*node.body, *node.handlers, *node.orelse], is_optional=True)
                yield from _imports(node.finalbody, is_optional=is_optional)
            case ast.stmt() | ast.ExceptHandler() | ast.match_case():
                yield from _imports(ast.iter_child_nodes(node), is_optional=is_optional or _is_guard(node))


def _is_guard(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        suppressed = (item.context_expr for item in node.items if "suppress(" in ast.unparse(item))
        return any(map(_catches_import_errors, suppressed))
    return isinstance(node, ast.If) and any(word in ast.unparse(node.test) for word in _ABOUT_THE_MACHINE)


def _catches_import_errors(caught: ast.expr | None) -> bool:
    return caught is None or any(
        isinstance(node, ast.Name) and node.id in _CATCH_IMPORT_ERRORS for node in ast.walk(caught)
    )
