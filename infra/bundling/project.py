"""What leaves a project's folder, which may also hold crawled data and credentials."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from scrapeline.infra.bundling.files import Files, files_in, write
from scrapeline.infra.bundling.scrapy_project import scrapy_files
from scrapeline.infra.errors import DeployError
from scrapeline.targets import Project, Target, TargetError
from scrapeline.targets.code import FOLDER
from scrapeline.targets.prices import PRICES_FILE, load_prices
from scrapeline.targets.spider_source import CONFIG_FILE

# A zip file keeps no empty folder, and Lambda takes no empty layer.
_NO_TARGETS = {"targets/README": Path(__file__).with_name("no_targets.txt")}


@dataclass(frozen=True)
class ProjectFiles:
    root: Path
    definitions: Files
    """The targets, and all that loading them reads."""
    data: Files
    """URL lists and the code's other files. They may be large, so an edit to a target does not send them again."""
    url_lists: frozenset[str]
    """Those of `data` that no code reads."""

    @property
    def all(self) -> Files:
        return self.definitions | self.data


def project_files(root: Path, targets: Sequence[Target]) -> ProjectFiles:
    load_prices(root)
    parsers = files_in(root / FOLDER, f"{FOLDER}/")
    tomls = {
        place: file
        for place, file in files_in(root / "targets", "targets/").items()
        if file.suffix == ".toml"
    }
    definitions = (tomls or _NO_TARGETS) | {
        place: file for place, file in parsers.items() if file.suffix == ".py"
    }
    definitions |= {file.name: file for file in root.glob(PRICES_FILE)}
    of_spiders = scrapy_files(root, targets)
    definitions |= {place: file for place, file in of_spiders.items() if place.endswith((".py", CONFIG_FILE))}
    data, url_lists = parsers | of_spiders, set[str]()
    for target in targets:
        definitions |= _named(root, target, target.fetch.ca_bundle, *(load.ca_bundle for load in target.load))
        lists = _named(root, target, *(start.file for start in target.start))
        url_lists |= lists.keys() - parsers.keys() - of_spiders.keys()
        data |= lists
    _check_self_contained(definitions, targets)
    data = {place: data[place] for place in data.keys() - definitions.keys()}
    return ProjectFiles(root, definitions, data, frozenset(url_lists))


def _named(root: Path, target: Target, *paths: str | Path | None) -> Files:
    files = {(root / path).relative_to(root).as_posix(): root / path for path in paths if path}
    for path, file in files.items():
        if not file.is_file():
            raise DeployError(f"targets/{target.name}.toml: {path} is not a file. Put it in {root}.")
    return files


def _check_self_contained(files: Files, targets: Sequence[Target]) -> None:
    with TemporaryDirectory() as folder:
        write(files, Path(folder))
        deployed = Project(Path(folder))
        try:
            for target in targets:
                _check_modules_remain(target, deployed.target(target.name))
        except TargetError as error:
            raise DeployError(
                f"A target would not load once deployed. Does it name a symbolic link?\n{error}"
            ) from None


def _check_modules_remain(target: Target, deployed: Target) -> None:
    kept = {source for code in deployed.code for _, source in code.sources}
    for path, source in (module for code in target.code for module in code.sources):
        if source not in kept:
            raise DeployError(
                f"{path} is imported, but would not be deployed. "
                f"Put it in the project's folder itself, and not behind a symbolic link."
            )
