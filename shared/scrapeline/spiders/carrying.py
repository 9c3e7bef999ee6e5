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
    for name, text in context.get("attributes", {}).items():
        if not name.startswith("__"):
            setattr(engine.spider, name, engine.values.decode(json.loads(text)))


def pass_on(engine: SpiderEngine, arrived: Context, requests: int) -> Carried:
    before, texts, lost = arrived.get("attributes", {}), dict[str, str](), list[str]()
    for name in engine.state[0].changed():
        text = ""
        with suppress(Untravelled, RecursionError, AttributeError):
            text = json.dumps(engine.values.encode(getattr(engine.spider, name)))
        if 0 < len(text) <= _LARGEST and len(text) * requests <= _MOST_IN_ALL:
            texts[name] = text
        else:
            lost.append(name)
    changed = [name for name in texts if texts[name] != before.get(name)]
    started = engine.reads_start_time and engine.crawler.stats.get_value(START_TIME).isoformat()
    context = {"args": engine.args, "started": started, "attributes": texts, "lost": lost}
    return Carried({name: value for name, value in context.items() if value}, changed)
