"""What a run tells its user about a spider: where it cannot work as in Scrapy."""

from collections.abc import Iterator
from types import ModuleType

from scrapy import Request

from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.links import page_methods
from scrapeline.spiders.support import META_KEYS, WAITS, Support, treatment_of

_NO_COLLECTING = "so it cannot count or collect across pages. To drop duplicates, set key."


def of_request(engine: SpiderEngine, request: Request) -> Iterator[str]:
    if not request.meta.get("depth"):  # Every job's row would hold them otherwise.
        yield from engine.notes
    for name, value in request.meta.items():
        found = treatment_of(str(name), META_KEYS)
        if found and found.support is Support.UNSUPPORTED and value is not None:
            yield f'meta["{name}"] has no effect. {found.advice}'
    if request.meta.get("cookiejar") is not None:
        yield f'meta["cookiejar"]: {META_KEYS["cookiejar"].advice}'
    for step in (step for step in page_methods(request) if step.method not in WAITS):
        name = step.method if isinstance(step.method, str) else "with a function"
        yield f"The PageMethod {name} is not done. Give the page type `actions`."


def of_state(engine: SpiderEngine, changed: list[str], lost: list[str], shared: list[str]) -> Iterator[str]:
    """The first two are attributes of the spider, and the last are names in meta or cb_kwargs."""
    for name in changed:
        yield (
            f"A callback changes the spider's attribute {name}. "
            f"Only the requests that follow from that page see the change, {_NO_COLLECTING}"
        )
    for name in lost:
        yield (
            f"The spider's attribute {name} is changed to what is too large or cannot be stored, so later "
            "callbacks do not see that. Set it in __init__."
        )
    for attributes in engine.state[1:]:
        owner = attributes.owner
        holder = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__name__
        for name in attributes.changed():
            if not engine.duplicates.is_keeping(owner, name):
                yield f"{holder}.{name} changes as pages are parsed. It starts afresh for each, {_NO_COLLECTING}"
    for name in shared:
        yield (
            f'Several requests carry the same "{name}" in meta or cb_kwargs, and a callback changes it. '
            "Each has a copy of its own, so they cannot fill it together. Chain the requests if they must."
        )
    for key in sorted(map(str, engine.stats.read)):
        yield f'stats.get_value("{key[:100]}") sees only what its own page has counted. The run adds up all pages.'
    if engine.asked_to_close:
        yield "The spider asks to be closed. That ends its callback, and the other pages go on."
