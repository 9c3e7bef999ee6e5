"""A project folder, and the loading of its targets."""

import os
import time
from pathlib import Path

from pydantic import ValidationError

from scrapeline.targets.base import check_name
from scrapeline.targets.errors import TargetError, suggest
from scrapeline.targets.families import read_definition
from scrapeline.targets.prices import Prices, load_prices
from scrapeline.targets.problems import describe
from scrapeline.targets.references import broken_references
from scrapeline.targets.spider import with_spider
from scrapeline.targets.stamps import Stamp, file_stamp
from scrapeline.targets.target import Target


class Project:
    """Reads each file once, when it is first needed. It runs none of the project's code, and reads no URL list."""

    def __init__(self, root: Path, *loaded: Target) -> None:
        """The `loaded` targets stand, whatever becomes of their files."""
        self.root = root.resolve()
        self._loaded = {target.name: target for target in loaded}
        self._prices: Prices | None = None
        self._listed: tuple[Stamp | None, list[str]] = None, []

    @property
    def prices(self) -> Prices:
        self._prices = self._prices or load_prices(self.root)
        return self._prices

    def names(self) -> list[str]:
        """The targets, valid or not. Files whose names start with _ or . are not targets."""
        folder = self.root / "targets"
        if not folder.is_dir():
            raise TargetError(
                f"{self.root} has no targets/ folder; create targets/NAME.toml there, "
                "start with `scrapeline init`, or name the project's folder with --project"
            )
        # It is asked for each target, so listing the folder each time would grow with the square of their number.
        (listed, names), now, stamp = self._listed, time.time(), file_stamp(folder)
        if stamp != listed:
            with os.scandir(folder) as entries:
                files = [entry.name for entry in entries if entry.name.endswith(".toml") and entry.is_file()]
            names = sorted(file.removesuffix(".toml") for file in files if not file.startswith(("_", ".")))
            self._listed = stamp if stamp.is_trusted(now) else None, names
        return list(names)

    def find(self, name: str) -> Target | None:
        """As `target`, but None if the project has no such target."""
        return self._loaded.get(name) or (self.target(name) if name in self.names() else None)

    def target(self, name: str) -> Target:
        # Threads that race here each load the file, and all get the first result.
        return self._loaded.get(name) or self._loaded.setdefault(name, self._load(name)[0])

    def _load(self, name: str) -> tuple[Target, list[str]]:
        """Returns the target, and the TOML files that define it."""
        file = f"targets/{name}.toml"
        names = self.names()
        if name not in names and (meant := Path(name).name.removesuffix(".toml")) in names:
            raise TargetError(f'{name}: a target goes by its name alone; write "{meant}"')
        if name not in names:
            # As an editor on Windows may save it: books.TOML, or books.toml.txt.
            saved_as = [
                path.name for path in (self.root / "targets").iterdir() if path.name.partition(".")[0] == name
            ]
            misnamed = [each for each in sorted(saved_as) if each != f"{name}.toml"]
            fix = f"rename {misnamed[0]} to {name}.toml" if misnamed else suggest(name, names)
            raise TargetError(f'{file}: there is no target "{name}"; {fix}')
        try:
            check_name(name)
        except ValueError as error:
            raise TargetError(f"{file}: rename the file: {error}") from None

        data, origin, files = read_definition(self.root, name)
        try:
            data = with_spider(self.root, data)
        except ValueError as error:
            raise TargetError(f"{origin}: {error}") from None
        problems = list(broken_references(data))
        if "name" in data:
            problems.append("name: a target is named by its file; remove the key")
        try:
            target = Target.model_validate(data | {"name": name}, context={"root": self.root})
        except ValidationError as error:
            problems = [*describe(error), *problems]
        else:
            problems += (
                f'start[{index}].dataset: there is no target "{start.dataset}"; {suggest(start.dataset, names)}'
                for index, start in enumerate(target.start)
                if start.dataset and start.dataset not in names
            )
        if problems:
            raise TargetError(f"{origin}: {' '.join(problem.splitlines())}" for problem in problems)
        return target, files
