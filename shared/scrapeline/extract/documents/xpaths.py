"""Spells an XPath in ways that find the same nodes, and that libxml2 runs several times as fast."""

import re
from functools import cache

from lxml import etree

from scrapeline.targets.selectors import XPATH_NAMESPACES, compile_xpath

_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"")
_INNERMOST_PREDICATE = re.compile(r"\[[^\[\]]*\]")
_COUNTS = re.compile(r"(?:position|last)\s*\(")
# These are matched against an `_outline`, in which a predicate is written {___}.
_PREDICATE = re.compile(r"\{(_*)\}")
_NAME = r"[^\W\d][\w.-]*+"
_TEST = rf"(?P<test>(?:{_NAME}|\*)(?:\s*+\{{_*\}})*+)"
_ANYWHERE = re.compile(rf"//{_TEST}(?=\s*(?:[/|),=!<>]|\Z))")
_DOWNWARD_STEP = re.compile(rf"(?P<axis>\A\.?/descendant::|\Adescendant-or-self::|/descendant::){_TEST}")
_ATTRIBUTE_STEP = re.compile(rf"/@{_NAME}")


@cache
def all_matches(xpath: str) -> etree.XPath:
    """libxml2 runs `//a[@b]` by listing every node, and then each one's children. `/descendant::a[@b]` is one walk."""
    path = compile_xpath(xpath).path
    for step in reversed([*_ANYWHERE.finditer(_outline(path))]):
        if not _depends_on_position(path, step):
            path = f"{path[: step.start()]}/descendant::{path[step.start('test') :]}"
    return _compiled(path)


@cache
def steps_to_first_match(xpath: str) -> tuple[etree.XPath, ...]:
    """For a path that only descends: its steps, each of which stops at its first match. Empty for any other.

    If each step finds something in what the one before found, the last has found the whole path's first match.
    """
    path = all_matches(xpath).path
    outline, steps, end = _outline(path), list[str](), 0
    while (step := _DOWNWARD_STEP.match(outline, end)) and not _depends_on_position(path, step):
        steps.append(f"{'.' if steps else ''}{path[end : step.end()]}[1]")
        end = step.end()
    if steps and _ATTRIBUTE_STEP.fullmatch(outline, end):
        steps.append(f".{path[end:]}")
    elif end < len(path):
        return ()
    return tuple(map(_compiled, steps))


def _compiled(path: str) -> etree.XPath:
    # lxml registers its regex functions anew for each evaluation.
    return etree.XPath(path, namespaces=XPATH_NAMESPACES, smart_strings=False, regexp="re:" in path)


def _outline(path: str) -> str:
    """The path with its strings and predicates blanked out, and all else in its place."""
    path = _LITERAL.sub(lambda literal: "'" * len(literal[0]), path)
    while _INNERMOST_PREDICATE.search(path):
        path = _INNERMOST_PREDICATE.sub(lambda predicate: f"{{{'_' * (len(predicate[0]) - 2)}}}", path)
    return path


def _depends_on_position(path: str, step: re.Match[str]) -> bool:
    """Whether a predicate of the step, such as `[2]` or `[last()]`, counts among the nodes that it is tried on."""
    for found in _PREDICATE.finditer(step.string, step.start(), step.end()):
        predicate = path[found.start(1) : found.end(1)]
        try:
            # An expression has the same type on any page.
            if _COUNTS.search(predicate) or isinstance(_compiled(predicate)(etree.Element("html")), float):
                return True
        except (etree.XPathError, re.error):
            return True  # The path stays as it was written, and fails where it would have.
    return False
