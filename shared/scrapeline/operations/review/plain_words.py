"""A record's problems for someone who is no programmer. The stored ones are written for the target's author."""

import re
from typing import Any, NamedTuple

from scrapeline.extract import json_text
from scrapeline.jobs.record import Record
from scrapeline.targets import Field
from scrapeline.targets.selectors import compile_jmespath

_MORE = " (and more problems)"
_OF_A_VALUE = re.compile(r'(?:"(.*)"|an object|a list) ((?:is|does|has|holds|may|seems) .*)', re.DOTALL)
_OF_A_MODEL = re.compile(r'(.*?)(?:, not (?:"(.*)"|an object|a list))?', re.DOTALL)
_WORDING = [
    (re.compile(pattern, re.DOTALL), words)
    for pattern, words in (
        (r"is required|Field required", "is missing"),
        (r"is part of the key", "is missing, and it is what tells this record from the others"),
        (r"is below the minimum, (.*)|Input should be greater than or equal to (.*)", "is less than {}"),
        (r"is above the maximum, (.*)|Input should be less than or equal to (.*)", "is more than {}"),
        (r"Input should be greater than (.*)", "is not more than {}"),
        (r"Input should be less than (.*)", "is not less than {}"),
        (r"does not fit the (?:pattern|format)|String should match", "is not written in the usual way"),
        (r"is only in hidden text", "is on the page only in hidden text"),
        (r"is not a single value", "is several values, where one is expected"),
        (r"holds several numbers", "has several numbers in it"),
        (r"is ambiguous|may be|is in brackets|has a triangle", "can be read in more than one way"),
        (r"is too long|\w+ should have at most", "is too long"),
        (r"\w+ should have at least", "is too short"),
        (r"is not true or false|Input should be a valid boolean", "is not a yes or a no"),
        (r"is not (?:a URL|an http)|Input should be a valid URL|URL ", "is not a web address"),
        (r"is not a whole|Input should be a valid integer", "is not a whole number"),
        (r"[^;]*\bprice\b", "is not a price"),
        (r"is not a number|Input should be a valid (?:number|decimal)", "is not a number"),
        (
            r"(?:is|has|holds|seems) [^;]*\b(?:date|day|times?|year|week|minutes|offset)\b",
            "is not a clear date",
        ),
        (r"Input should be a valid date", "is not a clear date"),
        (r"Input should be a valid string", "is missing, or is not text"),
        (r"Input should be ('.*)", "is not {}"),
        (r"(?:Value error|Assertion failed), (.*)", "fails a check: {}"),
        (r"", "is not what was expected"),
    )
]
_COMPARISONS = {"gt": "is more than", "gte": "is at least", "lt": "is less than", "lte": "is at most"}
_COMPARISONS |= {"eq": "is", "ne": "is not"}
_TESTS = {"contains": "contains", "starts_with": "begins with", "ends_with": "ends with"}
_EXAMPLES = {
    "int": "a whole number, such as 12",
    "decimal": "a plain number, such as 12.5",
    "price": "the amount alone, such as 4.50",
    "bool": "yes or no",
    "date": "a date as year, month and day, such as 2030-01-31",
    "datetime": "a date and a time, such as 2030-01-31 08:00",
    "url": "a web address, such as https://example.com/page",
}


class PlainProblem(NamedTuple):
    fields: tuple[str, ...]
    """The values that it is about, such as `sizes[0].price`."""
    heading: str
    """The same for all records with this problem, such as `“price” is not a number`."""
    found: str | None
    """What the page has there."""
    kind: str
    """Equal for two problems only if they are alike."""


def plain_problems(record: Record) -> list[PlainProblem]:
    problems = [_plain(text.removesuffix(_MORE)) for text in record.problems]
    if record.problems and record.problems[-1].endswith(_MORE):
        problems.append(PlainProblem((), "It has more problems than are listed", None, _MORE))
    return problems


def _plain(problem: str) -> PlainProblem:
    name, _, reason = problem.partition(": ")
    if name == "review" and (of_a_rule := _of_a_rule(reason)):
        return of_a_rule
    if of_a_value := _OF_A_VALUE.fullmatch(reason):
        found, reason = of_a_value.groups()
    elif of_a_model := _OF_A_MODEL.fullmatch(reason):
        reason, found = of_a_model.groups()
        name = re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", name)
    wording = next(
        words.format(*filter(None, match.groups()))
        for pattern, words in _WORDING
        if (match := pattern.match(reason))
    )
    general = re.sub(r"\[\d+\]", "", name)
    heading = f"{'The record' if name == 'the record' else f'“{general}”'} {wording}"
    is_vague = wording == _WORDING[-1][1]
    return PlainProblem((name,), heading, found, heading + (reason.partition(";")[0] if is_vague else ""))


def _of_a_rule(rule: str) -> PlainProblem | None:
    """None if it is the problem of a field that is named `review`."""
    try:
        tree = compile_jmespath(rule).parsed
    except ValueError:
        return None
    fields: list[str] = []
    try:
        heading = f"Your team checks records where {_condition(tree, fields)}"
    except LookupError:
        heading, fields = "A rule of your team's asks for a second look", []
    return PlainProblem(tuple(fields), heading, None, rule)


def _condition(node: Any, fields: list[str]) -> str:
    """Raises LookupError for a rule that has no simple wording."""
    kind, children = node["type"], node["children"]
    if kind in ("and_expression", "or_expression"):
        sides = [(_condition(child, fields), child["type"]) for child in children]
        is_mixed = {"and_expression", "or_expression"} - {kind}
        return f" {kind.partition('_')[0]} ".join(
            f"({text})" if of in is_mixed else text for text, of in sides
        )
    if kind == "comparator":
        return f"{_term(children[0], fields)} {_COMPARISONS[node['value']]} {_term(children[1], fields)}"
    if kind == "function_expression":
        return f"{_term(children[0], fields)} {_TESTS[node['value']]} {_term(children[1], fields)}"
    if kind == "not_expression":
        return f"{_term(children[0], fields)} is empty or no"
    return f"{_term(node, fields)} is filled in"


def _term(node: Any, fields: list[str]) -> str:
    kind, children = node["type"], node["children"]
    if kind == "literal":
        return "empty" if node["value"] is None else json_text.dumps(node["value"])
    if kind == "function_expression" and node["value"] == "length":
        return f"the length of {_term(children[0], fields)}"
    steps = children if kind == "subexpression" else [node]
    if any(step["type"] != "field" for step in steps):
        raise LookupError
    fields.append(name := ".".join(step["value"] for step in steps))
    return f"“{name}”"


def how_to_write(field: Field | None) -> str:
    """For a correction that was refused."""
    if field and field.type == "file":
        return "A file cannot be corrected, since it would have to be downloaded."
    if field is None or field.fields or field.type not in _EXAMPLES:
        return "That does not fit this field."
    return f"That cannot be read. Write {_EXAMPLES[field.type]}{', on each line' if field.many else ''}."
