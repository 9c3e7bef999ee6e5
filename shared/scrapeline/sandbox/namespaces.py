"""Keeps apart the Python of the targets that one sandbox's process serves.

Each loaded target gets its own copy of the project's modules, made from the source that was read with it. So
no target sees another's globals, and an edit reaches neither too few nor too many: the code that runs is
always the one that the target's parser version names. It has its own `ProcessSettings` too.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import machinery
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from scrapeline.sandbox.process_settings import ProcessSettings
from scrapeline.targets import Target
from scrapeline.targets.code import FOLDER

MOST_NAMESPACES = 32


class _Namespace(NamedTuple):
    modules: dict[str, ModuleType]
    extractors: dict[Any, Any]
    settings: ProcessSettings


class Namespaces:
    """Only the sandbox's process may make one, since it changes how that process imports."""

    def __init__(self, extractors: dict[Any, Any]) -> None:
        """`extractors` is the tasks' cache, whose entries hold on to a target and its modules."""
        self._extractors = extractors
        self._set_aside: dict[int, _Namespace] = {}
        self._current: int | None = None
        self._folders: tuple[str, ...] = ()
        """Those that hold the project's modules."""
        self._packages: frozenset[str] = frozenset()
        self._root = ""
        self._sources: dict[str, bytes] = {}
        self._first_settings = ProcessSettings.now()
        sys.path_hooks.insert(0, self._finder)

    def enter(self, number: int, target: Target) -> None:
        """`number` stands for one loading of the target."""
        if number == self._current:
            return
        wanted = self._set_aside.pop(number, _Namespace({}, {}, self._first_settings))
        if self._current is not None:
            self._set_aside[self._current] = _Namespace(
                self._unload(), dict(self._extractors), ProcessSettings.now()
            )
        if len(self._set_aside) > MOST_NAMESPACES:
            del self._set_aside[next(iter(self._set_aside))]
        spider = target.spider
        self._current, self._root = number, str(spider.folder) if spider else ""
        # Not all of a spider's project folder, which may hold the virtual environment.
        self._packages = spider.packages if spider else frozenset()
        self._folders = (
            *{f"{code.folder}/" for code in target.code if code is not spider},
            *(f"{self._root}/{package}/" for package in self._packages),
        )
        self._sources = {file: source for code in target.code for file, source in code.sources}
        # A finder remembers another target's sources.
        for path in [path for path in sys.path_importer_cache if self._is_inside(path)]:
            del sys.path_importer_cache[path]
        self._extractors.clear()
        self._extractors.update(wanted.extractors)
        sys.modules.update(wanted.modules)
        wanted.settings.restore()

    def _unload(self) -> dict[str, ModuleType]:
        if not self._folders:
            return {}
        ours = [name for name, module in list(sys.modules.items()) if self._is_ours(name, module)]
        return {name: sys.modules.pop(name) for name in ours}

    def _is_ours(self, name: str, module: object) -> bool:
        # Not by `getattr`, which would wake a library's lazy module.
        own = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
        return name.partition(".")[0] in (FOLDER, *self._packages) or self._is_inside(
            str(own.get("__file__"))
        )

    def _is_inside(self, path: str) -> bool:
        return f"{path}/".startswith(self._folders) or (path == self._root != "")

    def _finder(self, path: str) -> machinery.FileFinder:
        if not self._is_inside(path):
            raise ImportError("Not the project's folder, so Python's own hooks take it.")
        return machinery.FileFinder(
            path,
            (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
            (_loader_of(self._sources.get), machinery.SOURCE_SUFFIXES),
        )


def _loader_of(source_of: Callable[[str], bytes | None]) -> type[machinery.SourceFileLoader]:
    class Loader(machinery.SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType:
            # A module that is imported by a computed name was not read with the target.
            source = source_of(self.path)
            source = self.get_data(self.path) if source is None else source
            return _compiled(source, self.path)

    return Loader


@lru_cache(maxsize=512)
def _compiled(source: bytes, path: str) -> CodeType:
    """Targets share most of their modules, as a project's spiders do its settings and pipelines."""
    return compile(source, path, "exec", dont_inherit=True)
