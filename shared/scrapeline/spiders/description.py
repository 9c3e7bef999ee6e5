"""What the sandbox tells of a spider. It is plain data, so reading it needs no Scrapy."""

from typing import Any, NamedTuple

from scrapeline.targets.spider import InheritedSettings


class Component(NamedTuple):
    """A pipeline, a middleware or an extension that Scrapy would enable."""

    path: str
    """As the settings name it."""
    is_built_in: bool
    """Scrapy enables it by default."""
    runs: bool
    """Whether it does here."""


class SpiderDescription(NamedTuple):
    classes: tuple[str, ...]
    """The spider's class and its bases, as dotted paths."""
    settings: dict[str, Any]
    """Those that differ from Scrapy's defaults. A value that JSON cannot hold is its `repr`."""
    inherited: InheritedSettings
    pipelines: tuple[Component, ...]
    spider_middlewares: tuple[Component, ...]
    downloader_middlewares: tuple[Component, ...]
    extensions: tuple[Component, ...]
    unsent_signals: tuple[str, ...]
    """Those that the spider listens for, and that are never sent here. `closed` counts as `spider_closed`."""
