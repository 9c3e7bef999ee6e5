"""Families of similar sites: `extends` shares a definition, and `[variables]` fills in the differences."""

import re
from pathlib import Path
from typing import Any

from scrapeline.targets.errors import TargetError, suggest
from scrapeline.targets.toml_file import read_toml

FAMILY_KEYS = {
    "extends": "Another file of `targets/`, whose keys this one [inherits](#families-of-sites).",
    "variables": "Values for `${name}` in any string, the inherited ones included.",
}

# Any other table, such as a field, is replaced whole: a css merged with an xpath would mean nothing.
_MERGED_TABLES = re.compile(
    r"variables|spider_args|spider_settings|limits|session|gate|about|retention|webhook|fetch(\.headers|\.params)?|retry(\.\w+)?|pages(\.[^.]+(\.fields)?)?"
)
_VARIABLE = re.compile(r"\$(\$?)\{([\w-]+)\}")


def read_definition(root: Path, name: str) -> tuple[dict[str, Any], str, list[str]]:
    """A target's TOML with its bases merged in and its variables replaced, how to name its files, and those files."""
    files = [f"targets/{name}.toml"]
    data = read_toml(root / files[0], shown_as=files[0])
    while "extends" in data:
        files.append(_base_file(root, str(data.pop("extends")), files))
        data = _merge(read_toml(root / files[-1], shown_as=files[-1]), data)
    origin = f"{files[0]} (with {', '.join(files[1:])})" if files[1:] else files[0]

    variables = data.pop("variables", {})
    if not isinstance(variables, dict):
        raise TargetError(f'{origin}: variables: must be a table, like {{ city = "paris" }}')
    problems: list[str] = []
    data = {key: _substitute(value, variables, key, problems) for key, value in data.items()}
    if problems:
        raise TargetError(f"{origin}: {problem}" for problem in problems)
    return data, origin, files


def _base_file(root: Path, written: str, files: list[str]) -> str:
    name = written.removesuffix(".toml")
    known = sorted(file.stem for file in (root / "targets").glob("*.toml"))
    if name not in known:
        raise TargetError(f'{files[-1]}: extends: there is no "{name}" in targets/; {suggest(name, known)}')
    if (file := f"targets/{name}.toml") in files:
        raise TargetError(f"{files[-1]}: extends: {' > '.join([*files, file])} is a circle; break it")
    return file


def _merge(base: dict[str, Any], own: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    merged = base | own
    for key in base.keys() & own.keys():
        are_tables = isinstance(base[key], dict) and isinstance(own[key], dict)
        if are_tables and _MERGED_TABLES.fullmatch(prefix + key):
            merged[key] = _merge(base[key], own[key], f"{prefix}{key}.")
    return merged


def _substitute(value: Any, variables: dict[str, Any], place: str, problems: list[str]) -> Any:
    def replace(match: re.Match[str]) -> Any:
        escaped, name = match.groups()
        if escaped:
            return match[0][1:]
        if name not in variables:
            fix = suggest(name, variables) if variables else "set it under [variables]"
            problems.append(f'{place}: there is no variable "{name}"; {fix}')
        return variables.get(name, "")

    match value:
        case dict():
            return {k: _substitute(item, variables, f"{place}.{k}", problems) for k, item in value.items()}
        case list():
            return [_substitute(item, variables, f"{place}[{n}]", problems) for n, item in enumerate(value)]
        case str() if whole := _VARIABLE.fullmatch(value):
            return replace(whole)  # Keeps its type, so a variable can be a number or a list.
        case str():
            return _VARIABLE.sub(lambda match: str(replace(match)), value)
    return value
