"""A project that notices edits to its files, for a process that runs for days."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from scrapeline.targets.prices import Prices, load_prices
from scrapeline.targets.project import Project
from scrapeline.targets.spider_source import CONFIG_FILE
from scrapeline.targets.stamps import Stamp, file_stamp
from scrapeline.targets.target import Target


class _Loaded(NamedTuple):
    target: Target
    stamps: dict[Path, Stamp]
    is_trusted: bool


class LiveProject(Project):
    """Gives the same `Target` object until one of the files behind it changes. Thread-safe."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._latest: dict[str, _Loaded] = {}
        self._loading = threading.Lock()

    @property
    def prices(self) -> Prices:
        return load_prices(self.root)

    def find(self, name: str) -> Target | None:
        return self._unchanged(name) or (self.target(name) if name in self.names() else None)

    def target(self, name: str) -> Target:
        if target := self._unchanged(name):
            return target
        with self._loading:  # Or two threads could get two objects for one version.
            return self._reload(name)

    def _reload(self, name: str) -> Target:
        before, began = self._latest.get(name), time.time()
        target, definitions = self._load(name)
        stamps = {file: file_stamp(file) for file in self._files_behind(target, definitions)}
        if before and (before.target, before.stamps) == (target, stamps):
            target = before.target
        is_trusted = all(stamp.is_trusted(began) for stamp in stamps.values())
        self._latest[name] = _Loaded(target, stamps, is_trusted)
        return target

    def names(self) -> list[str]:
        names = super().names()
        for removed in set(self._latest).difference(names):
            self._latest.pop(removed, None)
        return names

    def _unchanged(self, name: str) -> Target | None:
        known = self._latest.get(name)
        if known and known.is_trusted and all(file_stamp(file) == was for file, was in known.stamps.items()):
            return known.target
        return None

    def _files_behind(self, target: Target, definitions: list[str]) -> Iterator[Path]:
        yield from (self.root / file for file in definitions)
        yield from (self.root / start.file for start in target.start if start.file)
        yield from (self.root / f"targets/{start.dataset}.toml" for start in target.start if start.dataset)
        bundles = (target.fetch.ca_bundle, *(load.ca_bundle for load in target.load))
        yield from map(Path, filter(None, bundles))
        if target.spider:
            yield self.root / CONFIG_FILE
        for code in target.code:
            for file, _ in code.sources:
                # Its folder changes when a module is added that it imports.
                yield from (Path(file), Path(file).parent)
