"""Finds a Scrapy spider in the project's folder, and the modules that it uses, without running any of them."""

import ast
import configparser
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from scrapeline.targets.code import module_file

CONFIG_FILE = "scrapy.cfg"
_DOTTED = re.compile(r"\w+(\.\w+)+")


class ModuleFacts(NamedTuple):
    imports: frozenset[tuple[int, str]]
    """Each with the number of dots that it begins with."""
    strings: frozenset[str]
    spider_names: frozenset[str]
    spider_modules: tuple[str, ...]
    methods: tuple[str, ...]
    """Those that could take a response."""
    mentioned: frozenset[str]
    """The names, keywords and attributes that it uses other than by calling them."""


class SpiderSource(NamedTuple):
    settings_module: str
    module: str
    """Empty if no class has the name written out. Scrapy's own loader must then find it."""
    of_spider: dict[Path, bytes]
    """The spider's module, and those of the project that it imports."""
    of_settings: dict[Path, bytes]
    """Likewise for the settings, and for the pipelines and middlewares that either of them names."""


def find_spider(root: Path, name: str) -> SpiderSource:
    """Raises `ValueError`."""
    settings_module, settings = find_settings(root)
    packages = [package for file in settings for package in facts_of(settings[file]).spider_modules]
    candidates = [
        file for package in packages or [settings_module.partition(".")[0]] for file in _within(root, package)
    ]
    file = _defining(root, name, candidates)
    module = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__") if file else ""
    first = _files_of(root, module) if file else (each for each in map(Path, candidates) if _compiles(each))
    own = _reached(root, first, by_name=False)
    return SpiderSource(settings_module, module, own, settings | _reached(root, own, by_name=True))


def find_settings(root: Path) -> tuple[str, dict[Path, bytes]]:
    """The settings' module, with the sources that it imports or names. Raises `ValueError`."""
    module = _settings_module(root)
    if not module_file(root, module):
        raise ValueError(f'{CONFIG_FILE} names the settings "{module}", which are not in {root}')
    return module, _reached(root, _files_of(root, module), by_name=True)


def _settings_module(root: Path) -> str:
    config = configparser.ConfigParser()
    try:
        config.read_string((root / CONFIG_FILE).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise ValueError(f"there is no {CONFIG_FILE} in {root}; put targets/ beside that file") from None
    except (OSError, UnicodeError, configparser.Error) as error:
        raise ValueError(f"{CONFIG_FILE} cannot be read ({error}); correct it") from None
    project = os.environ.get("SCRAPY_PROJECT", "default")
    if module := os.environ.get("SCRAPY_SETTINGS_MODULE") or config.get("settings", project, fallback=""):
        return module
    raise ValueError(f"{CONFIG_FILE} names no settings; under [settings], write {project} = PACKAGE.settings")


def _within(root: Path, package: str) -> Iterator[str]:
    if (file := module_file(root, package)) and file.name != "__init__.py":
        yield str(file)
    for folder, _, names in os.walk(root.joinpath(*package.split("."))):
        yield from (f"{folder}/{name}" for name in sorted(names) if name.endswith(".py"))


def _defining(root: Path, name: str, candidates: list[str]) -> Path | None:
    """A project may have thousands of spiders, and most are named as their files are."""
    naming = re.compile(rb"""\bname\s*=\s*["']%s["']""" % re.escape(name.encode()))
    for file in map(Path, sorted(candidates, key=lambda file: not file.endswith(f"/{name}.py"))):
        # Another spider's broken module is no concern of this one's.
        is_candidate = name.encode() in (source := file.read_bytes()) and (
            naming.search(source) or _compiles(file)
        )
        if is_candidate and name in facts_of(_read(root, file)).spider_names:
            return file
    return None


def _compiles(file: Path) -> bool:
    try:
        facts_of(file.read_bytes().replace(b"\r\n", b"\n"))
    except (SyntaxError, OSError, ValueError):
        return False
    return True


def _reached(root: Path, first: Iterable[Path], *, by_name: bool) -> dict[Path, bytes]:
    sources, waiting = dict[Path, bytes](), list(first)[::-1]
    while waiting:
        if (file := waiting.pop()) in sources:
            continue
        sources[file] = _read(root, file)
        facts = facts_of(sources[file])
        for dots, module in sorted(facts.imports):
            if dots <= len(file.relative_to(root).parts):
                waiting += _files_of(file.parents[dots - 1] if dots else root, module)
        for text in sorted(facts.strings) if by_name else ():
            waiting += _files_of(root, text) if _DOTTED.fullmatch(text) else ()
    return sources


def _files_of(base: Path, module: str) -> Iterator[Path]:
    """The files that importing a dotted name runs."""
    parts = module.split(".")
    for end in range(1, len(parts) + 1):
        if file := module_file(base, ".".join(parts[:end])):
            yield file
        if not base.joinpath(*parts[:end]).is_dir():
            return


def _read(root: Path, file: Path) -> bytes:
    try:
        facts_of(source := file.read_bytes().replace(b"\r\n", b"\n"))
    except SyntaxError as error:
        raise ValueError(
            f"{file.relative_to(root)}, line {error.lineno or 1}: {error.msg}; correct it"
        ) from None
    except (OSError, ValueError) as error:
        raise ValueError(f"{file.relative_to(root)} cannot be read ({error}); save it as UTF-8") from None
    return source


@lru_cache(maxsize=1024)
def facts_of(source: bytes) -> ModuleFacts:
    imports, strings, names, mentioned = set[tuple[int, str]](), set[str](), set[str](), set[str]()
    packages, methods, called = list[str](), list[str](), set[ast.AST]()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if len(text) < 200:
                strings.add(text)
            case ast.Constant(bytes(raw)) if len(raw) < 200:
                strings.add(raw.decode("latin-1"))
            case ast.Call(function):
                called.add(function)
            case ast.Attribute(attr=name) | ast.Name(name) | ast.keyword(str(name)) if node not in called:
                mentioned.add(name)
            case ast.Import(aliases):
                imports.update((0, alias.name) for alias in aliases)
            case ast.ImportFrom(module, aliases, dots):
                imports.update((dots, f"{module or ''}.{alias.name}".lstrip(".")) for alias in aliases)
            case ast.Assign([ast.Name("SPIDER_MODULES")], ast.List(items) | ast.Tuple(items)):
                packages += (str(item.value) for item in items if isinstance(item, ast.Constant))
            case ast.ClassDef(body=body):
                names.update(_assigned_names(body))
                methods += (
                    each.name
                    for each in body
                    if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) and len(each.args.args) > 1
                )
    return ModuleFacts(
        frozenset(imports),
        frozenset(strings),
        frozenset(names),
        tuple(packages),
        tuple(methods),
        frozenset(mentioned),
    )


def _assigned_names(body: list[ast.stmt]) -> Iterator[str]:
    for statement in body:
        match statement:
            case ast.Assign([ast.Name("name")], ast.Constant(str(name))) | ast.AnnAssign(
                ast.Name("name"), _, ast.Constant(str(name))
            ):
                yield name
