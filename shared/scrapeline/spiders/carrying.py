"""Carries a spider's changed attributes from a page to the requests that it yields.

So a token that one callback sets reaches the callbacks that follow from it, in whatever process they run.
"""

import json
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.requests import Context
from scrapeline.spiders.stats import START_TIME
from scrapeline.spiders.tagged import Untravelled

_LARGEST = 2**20
_MOST_IN_ALL = 200 * 2**20
"""An attribute's size, times the number of requests that would carry it."""


class Carried(NamedTuple):
    context: Context
    """For each request."""
    changed: list[str]
    """The attributes that are not as they arrived."""


def take_up(engine: SpiderEngine, context: Context) -> None:
    if started := context.get("started"):
        engine.crawler.stats.set_value(START_TIME, datetime.fromisoformat(started))
    classes = {
        kind.__name__: kind for kind in type(engine.spider).__mro__[::-1] if engine.values.is_own(kind)
    }
    for place, text in context.get("attributes", {}).items():
        owner, _, name = place.rpartition(".")
        if not name.startswith("__"):
            setattr(classes.get(owner, engine.spider), name, engine.values.decode(json.loads(text)))


def pass_on(engine: SpiderEngine, arrived: Context, requests: int) -> Carried:
    before, texts, lost = arrived.get("attributes", {}), dict[str, str](), list[str]()
    for holder, name in engine.state[0].places():
        # `Books.page += 1` must find its value on the class again.
        text, place = "", f"{holder.__name__}.{name}" if isinstance(holder, type) else name
        with suppress(Untravelled, RecursionError, AttributeError):
            text = json.dumps(engine.values.encode(getattr(holder, name)))
        if 0 < len(text) <= _LARGEST and len(text) * requests <= _MOST_IN_ALL:
            texts[place] = text
        else:
            lost.append(name)
    changed = [place.rpartition(".")[2] for place in texts if texts[place] != before.get(place)]
    started = engine.reads_start_time and engine.crawler.stats.get_value(START_TIME).isoformat()
    context = {"args": engine.args, "started": started, "attributes": texts, "lost": lost}
    return Carried({name: value for name, value in context.items() if value}, changed)
