"""Finds the `--arg` that no start function can read. It reads their source, so it can warn before a run begins."""

import ast
from collections.abc import Iterable, Iterator

from scrapeline.targets import Target
from scrapeline.targets.errors import nearest


def unread_args(target: Target, args: Iterable[str]) -> list[str]:
    """A warning for each."""
    if target.spider or not (names := list(args)):  # Each becomes an attribute of a spider.
        return []
    functions = [start.python for start in target.start if start.python]
    if not functions:
        why = f"only a computed start can read it, and {target.name} has none"
        return [f"--arg {name} changes nothing: {why}." for name in names]
    asked = {
        name for code in functions for _, source in code.sources for name in _asked_in(ast.parse(source))
    }
    known = sorted(name for name in asked if name is not None)
    return [
        f"--arg {name} changes nothing: no start function asks for it."
        + (f' Did you mean "{meant}"?' if (meant := nearest(name, known)) else "")
        for name in names
        if name not in asked and None not in asked
    ]


def _asked_in(tree: ast.Module) -> Iterator[str | None]:
    """For each use of `.args`, the name that it asks for. None where that is not written out, and could be any."""
    names: dict[ast.AST, str] = {}
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(args, ast.Constant(str(name)))
                | ast.Call(ast.Attribute(args, "get"), [ast.Constant(str(name)), *_])
                | ast.Compare(ast.Constant(str(name)), [ast.In() | ast.NotIn()], [args])
            ):
                names[args] = name
    return (
        names.get(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node.attr == "args"
    )
