"""The folder that the renderer's image is built from."""

import shutil
from pathlib import Path

from scrapeline.backends.aws.names import PROJECT_FOLDER
from scrapeline.infra.bundling.bundle import Bundle
from scrapeline.infra.bundling.files import write
from scrapeline.infra.bundling.packages import install_locked, install_requirements
from scrapeline.infra.bundling.platforms import this_machine
from scrapeline.infra.bundling.requirements import REQUIREMENTS_FILE, locked_packages, read_requirements
from scrapeline.targets.spider_source import CONFIG_FILE

DOCKERFILE = Path(__file__).parents[1] / "renderer" / "Dockerfile"
APP = "app"
_LOCKED = "locked.txt"


def write_image_source(bundle: Bundle, folder: Path) -> None:
    """Writes the image's build folder, with the same code and targets as the functions have."""
    project, requirements = bundle.project, read_requirements(bundle.project.root)
    write(bundle.own.files, folder / APP)
    # The task reads no URL list.
    needed = {place: file for place, file in project.all.items() if place not in project.url_lists}
    write(needed, folder / APP / PROJECT_FOLDER)
    shutil.copy(DOCKERFILE, folder)
    extras = ["browser", *requirements.extras, *["documents"] * bundle.reads_documents]
    extras += ["scrapy"] * (CONFIG_FILE in project.definitions)
    (folder / _LOCKED).write_text(locked_packages(*extras), encoding="utf-8")
    (folder / REQUIREMENTS_FILE).write_text(requirements.text, encoding="utf-8")


def install_image_packages(folder: Path) -> list[Path]:
    """Installs the packages that the Dockerfile would, but for this machine."""
    locked, platform = (folder / _LOCKED).read_text(encoding="utf-8"), this_machine()
    required = install_requirements(read_requirements(folder).text, folder, locked, platform)
    return [each.folder for each in (install_locked(locked, platform), required) if each.packages]
