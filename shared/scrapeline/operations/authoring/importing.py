"""Writes a target for each spider of a Scrapy project."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from scrapeline.extras import require_scrapy
from scrapeline.operations.authoring.scaffold import write_new
from scrapeline.operations.errors import UsageError
from scrapeline.sandbox import ListSpiderModules, ReviewModule, Sandbox, Unparsed
from scrapeline.spiders import SpiderFinding, SpiderReview, Support
from scrapeline.targets import Target, TargetError
from scrapeline.targets.families import read_definition
from scrapeline.targets.spider import FIRST_PAGE, locate_settings

_LONGEST_NAME = 40
_TARGET = """\
{spider}
# The fields that identify an item. With them, the next run updates a record and shows what changed.
# key = ["url"]
# schedule = "0 3 * * *"
"""


class ImportedSpider(NamedTuple):
    spider: str
    """Its module's name, if that cannot be imported."""
    target: str | None = None
    written: bool = False
    error: str = ""
    findings: tuple[SpiderFinding, ...] = ()

    def view(self) -> dict[str, Any]:
        return self._asdict() | {"findings": [each._asdict() for each in self.findings]}


def import_spiders(root: Path) -> Iterator[ImportedSpider]:
    """One that cannot be loaded gets no target, and costs no other its own. No file is overwritten."""
    require_scrapy()
    project = _project(root)
    folder, modules_of = root / "targets", dict[str, str]()
    existing = _spiders_of_targets(root)
    targets_of = {spider: name for name, spider in existing.items() if spider}
    taken = {name.lower() for name, spider in existing.items() if spider}
    for module, review in _reviews(project):
        found = ImportedSpider(review.name, error=review.error, findings=review.findings)
        if (first := modules_of.setdefault(review.name, module)) != module:
            yield found._replace(error=f"{first} and {module} both have a spider of this name. Rename one.")
        elif review.name in targets_of or review.error:
            yield found._replace(target=targets_of.get(review.name))
        else:
            taken.add((name := _target_name(review.name, taken)).lower())
            yield _written(found, folder / f"{name}.toml")


def _project(root: Path) -> Target:
    """The sandbox works for a target, so this one stands for all the spiders."""
    try:
        code = locate_settings(root.resolve())
    except ValueError as error:
        raise UsageError(f"No Scrapy project can be read: {error}.") from None
    keys = {"spider": code, "start": [{"python": code}], "pages": {FIRST_PAGE: {"parser": code}}}
    return Target.model_validate(keys | {"name": "import"})


def _reviews(project: Target) -> Iterator[tuple[str, SpiderReview]]:
    with closing(Sandbox()) as sandbox:
        (modules,) = sandbox.run(ListSpiderModules(project))
        if isinstance(modules, Unparsed):
            raise UsageError(f"The Scrapy project's settings cannot be loaded. {modules.detail.strip()}")
        assert isinstance(modules, list)
        for module in modules:
            for reply in sandbox.run(ReviewModule(project, module)):
                assert isinstance(reply, SpiderReview | Unparsed)
                yield (
                    module,
                    SpiderReview(module, (), reply.detail.strip()) if isinstance(reply, Unparsed) else reply,
                )


def _spiders_of_targets(root: Path) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for file in sorted((root / "targets").glob("[!_.]*.toml")):
        with suppress(TargetError):
            spider = read_definition(root, file.stem)[0].get("spider")
            found[file.stem] = spider if isinstance(spider, str) else None
    return found


def _target_name(spider: str, taken: set[str]) -> str:
    """Some file systems do not tell names apart by case."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", spider).strip("_-")
    if name and len(name) <= _LONGEST_NAME and name.lower() not in taken:
        return name
    mark = hashlib.sha256(spider.encode()).hexdigest()[:6]
    return f"{name[: _LONGEST_NAME - len(mark) - 1] or 'spider'}-{mark}"


def _written(found: ImportedSpider, file: Path) -> ImportedSpider:
    line = tomlkit.dumps({"spider": found.spider.replace("${", "$${")}).strip()
    try:
        file.parent.mkdir(exist_ok=True)
        if write_new(file, _TARGET.format(spider=line)):
            return found._replace(target=file.stem, written=True)
    except OSError as error:
        raise UsageError(
            f"{file} cannot be written ({error.strerror}). Check the folder's permissions."
        ) from None
    kept = SpiderFinding(
        Support.IGNORED,
        f"targets/{file.name} is kept, and is not this spider's",
        f"Write {line} in a new file beside it.",
    )
    return found._replace(findings=(kept, *found.findings))
