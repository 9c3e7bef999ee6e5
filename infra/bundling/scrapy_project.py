"""What is deployed of a Scrapy project. Its folder also holds outputs, secrets and environments, so little is.

That is the packages that the spiders use, and whatever else their code or their targets name by a path.
"""

import ast
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from scrapeline.infra.bundling.files import Files, files_in
from scrapeline.infra.errors import DeployError
from scrapeline.targets import Target
from scrapeline.targets.spider_source import CONFIG_FILE

_CHOOSING_SETTINGS = ("SCRAPY_SETTINGS_MODULE", "SCRAPY_PROJECT")
_OUTPUT_SETTINGS = {"FEEDS", "FEED_URI", "FILES_STORE", "IMAGES_STORE", "JOBDIR", "LOG_FILE", "HTTPCACHE_DIR"}
_NEVER = re.compile(r"(^|/)\.|\.(env|log|pyc)$|^(cdk\.out|node_modules|targets)/")
_PLACEHOLDER = re.compile(r"\{[^}]*\}|%(\(\w+\))?[sd]")


def scrapy_files(root: Path, targets: Sequence[Target]) -> Files:
    spiders = [target.spider for target in targets if target.spider]
    if not spiders:
        return {}
    for variable in filter(os.environ.get, _CHOOSING_SETTINGS):
        raise DeployError(
            f"{variable} chooses the spiders' settings here, and would not on AWS. "
            f"Unset it, and name the settings as the default in {CONFIG_FILE}."
        )
    sources = {Path(file): source for spider in spiders for file, source in spider.sources}
    read, written = _paths_in(list(sources.values()))
    for target in targets:
        read.update(map(str, (*target.spider_args.values(), *target.spider_settings.values())))
    packages = {package for spider in spiders for package in spider.packages}
    bases = {root, *(file.parent for file in sources)}
    found = {file for folder in packages for file in _within(root / folder)}
    found.update(file for path in _matching(read, [root]) for file in _within(path))
    found -= _ignored_by_git(root, {file for file in found if file.suffix != ".py"})
    # A file that is named in full is needed, whatever git makes of it.
    found.update(
        path for path in _matching({each for each in read if "*" not in each}, bases) if path.is_file()
    )
    outputs = {file for path in _matching(written, [root]) for file in _within(path) if file.suffix != ".py"}
    files = {
        file.relative_to(root).as_posix(): file for file in (found - outputs) | {*sources, root / CONFIG_FILE}
    }
    return {place: file for place, file in sorted(files.items()) if not _NEVER.search(place)}


def _paths_in(sources: list[bytes]) -> tuple[set[str], set[str]]:
    """Every text that could be a path, and those that are written to. A gap in one becomes `*`."""
    texts, written = set[str](), set[str]()
    for tree in map(ast.parse, sources):
        texts.update(_texts(tree))
        for node in ast.walk(tree):
            written.update(text for output in _outputs(node) for text in _texts(output))
    return texts - written, written


def _texts(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(str(text)):
            yield _PLACEHOLDER.sub("*", text)
        case ast.JoinedStr(parts):
            yield "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _texts(child)


def _outputs(node: ast.AST) -> Iterator[ast.AST]:
    pairs: list[tuple[object, ast.expr]] = []
    match node:
        case ast.Assign([ast.Name(name)], value):
            pairs = [(name, value)]
        case ast.Dict(keys, values):
            pairs = [(getattr(key, "value", None), value) for key, value in zip(keys, values, strict=True)]
        case ast.Call(
            ast.Name("open"), [ast.Constant() | ast.JoinedStr() as path, ast.Constant(str(mode)), *_]
        ):
            yield from [path] if set(mode) & set("wax") else ()
    for setting, value in pairs:
        if isinstance(setting, str) and setting in _OUTPUT_SETTINGS:
            paths = value.keys if isinstance(value, ast.Dict) else [value]
            yield from (path for path in paths if isinstance(path, ast.Constant | ast.JoinedStr))


def _matching(texts: set[str], folders: Sequence[Path] | set[Path]) -> Iterator[Path]:
    for text in texts:
        # What stands before a first slash is the folder that the code has worked out.
        pattern = re.sub(r"\*+", "*", re.sub(r"^(\*?/|\.\.?/)+", "", text)).rstrip("/")
        if len(pattern) < 200 and re.fullmatch(r"\w[\w .,()*/-]*", pattern) and ".." not in pattern:
            for folder in folders:
                yield from folder.glob(pattern) if "*" in pattern else filter(Path.exists, [folder / pattern])


def _within(path: Path) -> Iterator[Path]:
    files = list(files_in(path).values()) if path.is_dir() else list(filter(Path.is_file, [path]))
    environments = [file.parent for file in files if file.name == "pyvenv.cfg"]
    return (file for file in files if not any(map(file.is_relative_to, environments)))


def _ignored_by_git(root: Path, files: set[Path]) -> set[Path]:
    with suppress(OSError):  # Without git, or outside a repository, none is.
        asked = b"\0".join(map(os.fsencode, files))
        command = ["git", "check-ignore", "--stdin", "-z"]
        answer = subprocess.run(command, cwd=root, input=asked, capture_output=True, check=False)
        return {Path(os.fsdecode(name)) for name in answer.stdout.split(b"\0")}
    return set()
