"""References to a project's own Python, such as "shops:parse". They are checked without running it."""

import ast
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from scrapeline.targets.errors import suggest

FOLDER = "parsers"


@dataclass(frozen=True)
class Code:
    folder: Path
    module: str
    name: str
    digest: str
    """A hash of the module, and of the project's modules that it imports."""
    mentions_priority: bool
    sources: tuple[tuple[str, bytes], ...] = field(repr=False)
    """The path and the text of each of those modules. These are run, whatever the files hold by then."""

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"


def _locate(written: object, info: ValidationInfo) -> Code:
    if isinstance(written, Code):
        return written
    match = re.fullmatch(r"([\w-]+(?:\.[\w-]+)*):(\w+)", written) if isinstance(written, str) else None
    if match is None:
        raise ValueError(f'must name a module of {FOLDER}/ and something in it, like "shops:parse"')
    module, name = match.groups()
    folder = (info.context["root"] if info.context else Path.cwd()) / FOLDER
    if (file := module_file(folder, module)) is None:
        modules = sorted(path.stem for path in folder.glob("*.py"))
        raise ValueError(f"there is no {FOLDER}/{module.replace('.', '/')}.py; {suggest(module, modules)}")
    trees = _with_imports(folder, file)
    names = set(_names_in(trees[file]))
    if not names & {name, "*"}:
        defined = [node.name for node in trees[file].body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        raise ValueError(f'{FOLDER}/{file.relative_to(folder)} has no "{name}"; {suggest(name, defined)}')
    sources = tuple((str(path), path.read_bytes().replace(b"\r\n", b"\n")) for path in sorted(trees))
    whole = b"\0".join(source for _, source in sources)
    return Code(folder, module, name, hashlib.sha256(whole).hexdigest(), b"priority" in whole, sources)


def module_file(folder: Path, module: str) -> Path | None:
    path = folder.joinpath(*module.split("."))
    return next((file for file in (path / "__init__.py", Path(f"{path}.py")) if file.is_file()), None)


def _with_imports(folder: Path, first: Path) -> dict[Path, ast.Module]:
    trees: dict[Path, ast.Module] = {}
    waiting = [first]
    while waiting:
        if (file := waiting.pop()) not in trees:
            trees[file] = _parse(file, folder)
            waiting += filter(None, _imported(trees[file], file, folder))
    return trees


def _parse(file: Path, folder: Path) -> ast.Module:
    shown = f"{FOLDER}/{file.relative_to(folder)}"
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise ValueError(f"{shown}, line {error.lineno or 1}: {error.msg}; correct it") from None
    except (OSError, ValueError) as error:
        raise ValueError(f"{shown} cannot be read ({error}); save it as UTF-8") from None


def _imported(tree: ast.Module, file: Path, folder: Path) -> Iterator[Path | None]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, source = getattr(node, "level", 0), getattr(node, "module", None) or ""
            base = file.joinpath(*[".."] * level).resolve() if level else folder
            for alias in node.names:
                parts = f"{source}.{alias.name}".strip(".").removeprefix(f"{FOLDER}.").split(".")
                yield from (module_file(base, ".".join(parts[: end + 1])) for end in range(len(parts)))


def _names_in(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name


Reference = Annotated[
    Code, PlainValidator(_locate), PlainSerializer(lambda code: f"{code} {code.digest}", return_type=str)
]
