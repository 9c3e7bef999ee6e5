"""What each function holds: scrapeline, the packages that its code imports, and the project in layers of its own."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stdlib_list import stdlib_list

import scrapeline
from scrapeline.backends.aws.names import API, NOTIFIER
from scrapeline.infra.bundling.bytecode import bytecode_for
from scrapeline.infra.bundling.files import Files, digest_of, files_in, link_or_copy, size_of, write
from scrapeline.infra.bundling.imports import components_in, imported_through, imports_in
from scrapeline.infra.bundling.packages import Installation, install_locked, install_requirements
from scrapeline.infra.bundling.platforms import LAMBDA_PYTHON, Platform
from scrapeline.infra.bundling.project import ProjectFiles, project_files
from scrapeline.infra.bundling.requirements import (
    REQUIREMENTS_FILE,
    Requirements,
    locked_packages,
    read_requirements,
)
from scrapeline.infra.errors import DeployError
from scrapeline.targets import Target
from scrapeline.targets.code import FOLDER

MB = 1024 * 1024
UNZIPPED_LIMIT = 250 * MB
"""For a function together with its layers."""

_ROOM_FOR_FOLDERS = 2 * MB
"""AWS does not say how it counts, so none of the last megabytes is relied on."""
_ONLY_FOR = {"apprise": ("publisher", NOTIFIER), "psycopg": ("publisher",), "sqlalchemy": ("publisher",)}
"""The other functions import the deliver stage too, and deliver nothing."""
_DRIVERS = ("psycopg", "psycopg_binary", "pymysql", "cryptography")
"""SQLAlchemy and the drivers import these by name. MySQL 8's login needs the last where there is no TLS."""
_FOR_DOCUMENTS = ("pypdfium2", "python_calamine", "trafilatura", "xlrd")
_FOR_SPIDERS = ("scrapy", "twisted", "itemadapter", "pydispatch")
_SERVICE_MODEL = re.compile(r"botocore/data/([^/]+)/")


@dataclass(frozen=True)
class OwnCode:
    """scrapeline itself, without the part that deploys it."""

    files: Files
    bytecode: Files
    digest: str
    size: int
    services: frozenset[str]
    """Those of AWS that it makes clients for. botocore's models of the others take 20 MB."""


@dataclass(frozen=True)
class PackageFiles:
    """What a function takes of one package."""

    folder: Path
    sizes: Mapping[str, int]

    def without_bytecode(self) -> "PackageFiles":
        return PackageFiles(
            self.folder, {place: size for place, size in self.sizes.items() if not place.endswith(".pyc")}
        )

    @property
    def size(self) -> int:
        return sum(self.sizes.values())


@dataclass(frozen=True)
class FunctionCode:
    own: OwnCode
    packages: Mapping[str, PackageFiles]
    uncompiled: Sequence[str] = ()
    """The packages whose bytecode had to stay behind, for lack of room."""

    @property
    def size(self) -> int:
        return self.own.size + sum(part.size for part in self.packages.values())

    @property
    def digest(self) -> str:
        # A package's files are named with its version, in its .dist-info folder.
        listed = [
            (name, part.folder.parent.name, sorted(part.sizes.items()))
            for name, part in sorted(self.packages.items())
        ]
        return hashlib.sha256(repr((self.own.digest, listed)).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        cached = {place: part.folder / place for part in self.packages.values() for place in part.sizes}
        write(cached | self.own.bytecode, folder, link_or_copy)
        write(self.own.files, folder)


@dataclass(frozen=True)
class Bundle:
    platform: Platform
    own: OwnCode
    project: ProjectFiles
    functions: Mapping[str, FunctionCode]
    reads_documents: bool = False


def plan_bundle(
    root: Path, targets: Sequence[Target], platform: Platform, *, api: bool = False, notifier: bool = False
) -> Bundle:
    """Lists each function's files and installs their packages.

    Any user's mistake fails here, so writing only copies.
    """
    own, project, requirements = _own_code(platform), project_files(root, targets), read_requirements(root)
    readers = _document_readers(targets, requirements)
    only_for = _ONLY_FOR | dict.fromkeys(_FOR_DOCUMENTS, readers)
    running_python = {name for name, runs in _runs_projects_python(targets).items() if runs}
    only_for |= dict.fromkeys(_FOR_SPIDERS, running_python)
    used = {
        "documents": bool(readers),
        "console": api,
        "scrapy": any(target.spider for target in targets),
        "notify": notifier or any(target.notify for target in targets),
        "sql": any(target.load for target in targets),
    }
    pins = locked_packages(*requirements.extras, *(extra for extra in used if used[extra]))
    locked = install_locked(pins, platform)
    required = install_requirements(requirements.text, root, pins, platform)
    if "scrapeline" in required.packages:
        raise DeployError(
            f"{root / REQUIREMENTS_FILE} installs a second scrapeline into the functions. "
            "Begin its line with the name, as in `scrapeline[aws] @ URL`, or remove it."
        )
    _check_imports(project, targets, locked, required)

    # All of parsers/ counts, since a module there may be imported by a computed name.
    modules = (file for place, file in project.definitions.items() if place.endswith(".py"))
    projects_imports = {found.name for module in modules for found in imports_in(module.read_bytes())}
    room = UNZIPPED_LIMIT - _ROOM_FOR_FOLDERS - size_of(project.all)
    functions = {}
    for name, runs_project in _runs_projects_python(targets).items():
        if (name == API and not api) or (name == NOTIFIER and not notifier):
            continue
        # zoneinfo reads tzdata where the system has no zones.
        first = {
            f"scrapeline.functions.{name}.handler",
            "tzdata",
            *(projects_imports if runs_project else ()),
            *(_DRIVERS if name == "publisher" and used["sql"] else ()),
        }
        imported = first | {
            each
            for each in imported_through(own.files, first)
            if name in only_for.get(each.partition(".")[0], (name,))
        }
        packages = _parts(locked, locked.imported_as(imported))
        if not (runs_project and "botocore" in locked.imported_as(projects_imports)):
            packages["botocore"] = _only_services(packages["botocore"], own.services)
        if runs_project:
            packages |= _parts(required, set(required.packages))
        functions[name] = _fitted(name, FunctionCode(own, packages), room, root)
    return Bundle(platform, own, project, functions, bool(readers))


def _document_readers(targets: Sequence[Target], requirements: Requirements) -> set[str]:
    """The functions that need the `documents` extra."""
    pages = [
        page
        for target in targets
        for page in target.pages.values()
        if page.reads_rows or page.uses_auto or "documents" in requirements.extras
    ]
    parses_early = any(page.render == "auto" for page in pages)
    return (
        {"parser", API, *["fetcher"] * parses_early} if pages or "documents" in requirements.extras else set()
    )


def _runs_projects_python(targets: Sequence[Target]) -> dict[str, bool]:
    computes_starts = any(start.python for target in targets for start in target.start)
    parsed = [page for target in targets for page in target.pages.values() if page.parser or page.model]
    return {
        "scheduler": computes_starts,
        "fetcher": any(
            page.render == "auto" for page in parsed
        ),  # It parses to see whether a browser is needed.
        "parser": bool(parsed),
        "retry": False,  # It hands an unfinished seeding back to the scheduler.
        "publisher": False,
        NOTIFIER: False,
        API: bool(parsed),  # It parses captures again, to reproduce a record or to try a reparse.
    }


@cache
def _own_code(platform: Platform) -> OwnCode:
    folder = Path(scrapeline.__file__).parent
    # In a clone, functions/ is a link, which a walk from above does not follow.
    package = files_in(folder, "scrapeline/") | files_in(folder / "functions", "scrapeline/functions/")
    files = {place: file for place, file in package.items() if not place.startswith("scrapeline/infra/")}
    bytecode = bytecode_for(platform, files)
    texts = (file.read_text(encoding="utf-8") for place, file in files.items() if place.endswith(".py"))
    services = frozenset(service for text in texts for service in re.findall(r'client\("([\w-]+)"', text))
    return OwnCode(files, bytecode, digest_of(files, platform.label), size_of(files | bytecode), services)


def _parts(installation: Installation, names: set[str]) -> dict[str, PackageFiles]:
    return {name: PackageFiles(installation.folder, installation.packages[name].sizes) for name in names}


def _only_services(botocore: PackageFiles, services: frozenset[str]) -> PackageFiles:
    def is_kept(place: str) -> bool:
        return not (model := _SERVICE_MODEL.match(place)) or model[1] in services

    return PackageFiles(
        botocore.folder, {place: size for place, size in botocore.sizes.items() if is_kept(place)}
    )


def _fitted(name: str, code: FunctionCode, room: int, root: Path) -> FunctionCode:
    """Gives up bytecode, the largest first, until the function fits. That costs only time at a cold start."""
    if code.size <= room:
        return code
    bare = {package: part.without_bytecode() for package, part in code.packages.items()}
    for package in sorted(bare, key=lambda each: (bare[each].size - code.packages[each].size, each)):
        code = FunctionCode(code.own, {**code.packages, package: bare[package]}, [*code.uncompiled, package])
        if code.size <= room:
            return code
    largest = sorted(bare, key=lambda package: -bare[package].size)[:5]
    raise DeployError(
        f"The {name} function would take {(code.size + UNZIPPED_LIMIT - room) // MB} MB with the project's files, "
        f"and Lambda allows {UNZIPPED_LIMIT // MB} MB. Its largest packages are "
        f"{', '.join(f'{package} ({bare[package].size // MB} MB)' for package in largest)}. "
        f"Remove packages from {root / REQUIREMENTS_FILE}, or shorten the URL lists and data files."
    )


def _check_imports(project: ProjectFiles, targets: Sequence[Target], *installations: Installation) -> None:
    if missing := sorted(set(_missing_imports(project, targets, installations))):
        raise DeployError(
            "\n".join(missing)
            + f"\nAdd the package of each to {project.root / REQUIREMENTS_FILE}, or put the module in {FOLDER}/."
        )


def _missing_imports(
    project: ProjectFiles, targets: Sequence[Target], installations: Sequence[Installation]
) -> Iterator[str]:
    beside = (
        place.split("/")[1].partition(".")[0] for place in project.all if place.startswith(f"{FOLDER}/")
    )
    of_spiders = (package for target in targets if target.spider for package in target.spider.packages)
    at_hand = {"scrapeline", FOLDER, *beside, *of_spiders, *stdlib_list(LAMBDA_PYTHON)}
    for path, source in {module for target in targets for code in target.code for module in code.sources}:
        for name, line, is_optional in (*imports_in(source), *components_in(source)):
            top = name.partition(".")[0]
            if not (is_optional or top in at_hand or any(each.provides(name) for each in installations)):
                shown = name if any(each.provides(top) for each in installations) else top
                place = os.path.relpath(path, project.root)
                yield f"{place}, line {line}: {shown} is imported, but would not be deployed."
