"""A target that runs a Scrapy spider. Its start and its page types are filled in from the spider's source."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from scrapeline.targets.code import Code
from scrapeline.targets.errors import suggest
from scrapeline.targets.spider_source import facts_of, find_settings, find_spider

FIRST_PAGE = "parse"
"""The page type of Scrapy's default callback, and of any callback that has none of its own."""
SITEMAP_PAGE = "parse_sitemap"
LOCAL = "spider://local/"
"""Begins the URL of a job that needs no request, since its payload is its response."""
ANY_DEPTH = 1_000_000
"""Scrapy has no limit but DEPTH_LIMIT, which its own middleware applies."""
_OWN_PARSING = ("fields", "each", "parser", "auto")
_RULE_HOOKS = re.compile(r"process_(links?|requests?|value)|.*errback.*")


@dataclass(frozen=True)
class SpiderCode(Code):
    """`folder` is the project's, and `name` is the spider's. The digest covers its settings and pipelines too."""

    settings_module: str
    page_types: tuple[str, ...]
    mentions_playwright: bool
    reads_cookies: bool
    """It names Set-Cookie or a cookiejar, so its captures must keep their cookies."""

    def __str__(self) -> str:
        return f"spider {self.name}"

    @property
    def packages(self) -> frozenset[str]:
        """The project's top-level packages and modules."""
        files = (Path(file).relative_to(self.folder) for file, _ in self.sources)
        return frozenset(file.parts[0].removesuffix(".py") for file in files)


@dataclass(frozen=True)
class InheritedSettings:
    """What a spider's settings say about fetching. Only the sandbox can read those, so a run stores them."""

    rate: float | None = None
    concurrency: int = 8
    timeout: float = 180.0
    max_size: int = 100 * 10**6
    attempts: int = 3
    pages: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    domains: tuple[str, ...] = ()
    """Its `allowed_domains`."""
    version: str = ""
    """The digest of the code that they were read from."""

    def allows(self, hostname: str) -> bool:
        return not self.domains or any(f".{hostname}".endswith(f".{domain}") for domain in self.domains)


def page_type_of(callback: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "", callback).lstrip("_")[:40]


def locate_spider(root: Path, name: object, *changes: object) -> SpiderCode:
    """`changes` are what else the spider's output depends on. Raises `ValueError`."""
    if not (isinstance(name, str) and name.strip()):
        raise ValueError('must be a spider\'s name, as `scrapy list` gives it, like "books"')
    found = find_spider(root, name)
    facts = [facts_of(source) for source in found.of_spider.values()]
    used = frozenset[str]().union(*(each.mentioned | each.strings for each in facts))
    # A callback is a method that is named somewhere without being called.
    callbacks = [
        name for each in facts for name in each.methods if name in used and not _RULE_HOOKS.fullmatch(name)
    ]
    pages = [FIRST_PAGE, *(map(page_type_of, callbacks) if found.module else ())]
    pages += [SITEMAP_PAGE] if "SitemapSpider" in used else []
    sources = tuple((str(file), source) for file, source in sorted(found.of_settings.items()))
    whole = b"\0".join([json.dumps(changes, default=str).encode(), *(source for _, source in sources)])
    return SpiderCode(
        root,
        found.module,
        name,
        hashlib.sha256(whole).hexdigest(),
        "priority" in used,
        sources,
        found.settings_module,
        tuple(filter(None, dict.fromkeys(pages))),
        "playwright" in used,
        any(word.lower() in ("set-cookie", "cookiejar") for word in used),
    )


def locate_settings(root: Path) -> SpiderCode:
    """The project's code without any spider. Raises `ValueError`."""
    module, found = find_settings(root)
    sources = tuple((str(file), source) for file, source in sorted(found.items()))
    return SpiderCode(root, "", "", "", False, sources, module, (FIRST_PAGE,), False, False)


def with_spider(root: Path, written: dict[str, Any]) -> dict[str, Any]:
    """A target's TOML, with the keys that its spider stands for. Raises `ValueError`, which names the key."""
    if "spider" not in written:
        return written
    try:
        code = locate_spider(
            root, written["spider"], written.get("spider_args"), written.get("spider_settings")
        )
    except ValueError as error:
        raise ValueError(f"spider: {error}") from None
    own, limits = written.get("pages", {}), written.get("limits", {})
    if not (isinstance(own, dict) and isinstance(limits, dict)):
        return written | {"spider": code}  # The models report it.
    pages = {name: own.get(name, {}) for name in (*code.page_types, *own)}
    for name, page in pages.items():
        if not isinstance(page, dict) or not page.keys().isdisjoint(_OWN_PARSING):
            continue
        if name not in code.page_types:
            raise ValueError(
                f"pages.{name}: the spider has no such callback; {suggest(name, code.page_types)}"
            )
        if "follow" in page or "paginate" in page:
            raise ValueError(
                f"pages.{name}: the callback finds the links; remove follow and paginate, or add fields"
            )
        pages[name] = {"parser": code, "key": written.get("key", ())} | page
    defaults = {"start": [{"python": code}], "session": {}}
    return defaults | written | {"spider": code, "pages": pages, "limits": {"depth": ANY_DEPTH} | limits}


def _locate_spider(written: object, info: ValidationInfo) -> SpiderCode:
    if isinstance(written, SpiderCode):
        return written
    return locate_spider(info.context["root"] if info.context else Path.cwd(), written)


SpiderName = Annotated[
    SpiderCode, PlainValidator(_locate_spider), PlainSerializer(lambda code: code.name, return_type=str)
]
