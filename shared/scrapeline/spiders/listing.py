"""Finds a project's spiders module by module. Scrapy's loader imports them all, and fails with any one of them."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

from scrapy import Spider
from scrapy.settings import Settings, default_settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.spider import iter_spider_classes

from scrapeline.extract.results import ParserFault
from scrapeline.targets.errors import suggest

_OWN_LOADER = ""
"""Stands for the modules of a project that has its own SPIDER_LOADER_CLASS."""


def spider_modules(settings: Settings) -> list[str]:
    if settings["SPIDER_LOADER_CLASS"] != default_settings.SPIDER_LOADER_CLASS:
        return [_OWN_LOADER]
    modules = []
    for package in settings.getlist("SPIDER_MODULES"):
        spec = find_spec(package)
        modules += [package, *_within(package, list((spec and spec.submodule_search_locations) or ()))]
    return list(dict.fromkeys(modules))


def _within(package: str, folders: list[str]) -> Iterator[str]:
    for found in pkgutil.iter_modules(folders):
        yield f"{package}.{found.name}"
        if found.ispkg:
            yield from _within(f"{package}.{found.name}", [f"{folder}/{found.name}" for folder in folders])


def spiders_of(module: str, settings: Settings) -> dict[str, type[Spider]]:
    if module == _OWN_LOADER:
        loader = get_spider_loader(settings)
        return {name: loader.load(name) for name in loader.list()}
    return {spider.name: spider for spider in iter_spider_classes(import_module(module))}


def search_for(name: str, settings: Settings) -> type[Spider]:
    names, broken = list[str](), list[str]()
    for module in spider_modules(settings):
        try:
            spiders = spiders_of(module, settings)
        except Exception as error:
            broken.append(f"\n{module or 'Its loader'} cannot be imported: {error!r}")
            continue
        if name in spiders:
            return spiders[name]
        names += spiders
    raise ParserFault(
        f'The Scrapy project has no spider "{name}"; {suggest(name, names)}{"".join(broken[:5])}'
    )
