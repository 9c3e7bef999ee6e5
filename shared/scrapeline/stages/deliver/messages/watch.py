"""Finds the changes of a publication that match a watch, and words its message.

They are read when the message is sent, and never stored in it, so a record that `forget` has erased is in none.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

from jmespath.exceptions import JMESPathError, JMESPathTypeError

from scrapeline.errors import InputError
from scrapeline.extract import json_text
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.deliver.destination import Unfinished
from scrapeline.stages.deliver.messages.inert import own_link
from scrapeline.stages.deliver.messages.message import ChatMessage, Listed
from scrapeline.stages.deliver.messages.wording import compose, counted, shortened
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target, TargetError
from scrapeline.targets.notify import Notify
from scrapeline.targets.selectors import compile_jmespath

LONGEST_SEARCH = 120.0
"""Seconds. It fits in one invocation, and in that time millions of changes are read."""
MOST_LISTED = 50
_MOST_FIELDS = 4
_LONGEST_VALUE = 60
_LONGEST_NAME = 120
_NAMES = ("name", "title")
_CLOCK_EVERY = 1000


@dataclass
class _Search:
    first_matches: list[str] = field(default_factory=list)
    matches: int = 0
    read: int = 0
    unfit: int = 0
    """The changes whose values have a type that the expression cannot take."""
    is_cut: bool = False


def watch_message(
    pipeline: Pipeline, target: Target, entry: Notify, data: dict[str, Any], deadline: Deadline
) -> ChatMessage | None:
    """None if no change matches. `data` is that of a `dataset.published` event."""
    name, previous = target.name, data["previous"]
    found = _search(pipeline, name, entry.when or "", previous or "", data["revision"], deadline)
    unfit = (
        f"The watch could not judge {counted(found.unfit, 'change')}, since a value has another type than it "
        "expects, as when text is compared with a number."
    )
    if not (found.matches or found.is_cut):
        if found.unfit:
            raise InputError(f"{unfit} Write a number in backticks, or use to_number(), in: {entry.when}")
        return None
    summary = f"The watch matches {found.matches:,} of {counted(found.read, 'change')}."
    if found.is_cut:
        summary += " There was no time to read the rest."
    if found.unfit:
        summary += f" {unfit}"
    listed = [_listed(pipeline, target, entry, json_text.loads(line)) for line in found.first_matches]
    return compose(
        name,
        pipeline.backend.env,
        counted(found.matches, "watched change"),
        "info",
        summary,
        f"changes {name} --to {data['revision']}",
        listed=sorted(listed, key=lambda each: each.text.casefold()),
        unlisted=found.matches - len(listed),
    )


def _search(pipeline: Pipeline, name: str, when: str, first: str, last: str, deadline: Deadline) -> _Search:
    found, expression = _Search(), compile_jmespath(when)
    give_up_at = pipeline.clock.now() + LONGEST_SEARCH
    for line in Revisions(pipeline.backend.blobs, name).changes(first, last):
        if found.read % _CLOCK_EVERY == _CLOCK_EVERY - 1:
            if deadline.has_passed(now := pipeline.clock.now()):
                raise Unfinished
            if now >= give_up_at:
                found.is_cut = True
                break
        found.read += 1
        try:
            # As floats, like the expression's own numbers: no Decimal equals `9.99`, and its functions take none.
            verdict = expression.search(json.loads(line))
        except (JMESPathError, TypeError, ValueError, OverflowError) as error:
            # A field that did not change is null, and that is no mistake.
            found.unfit += not (isinstance(error, JMESPathTypeError) and error.current_value is None)
            continue
        if not (verdict is None or verdict is False or verdict in ("", [], {})):
            found.matches += 1
            if found.matches <= MOST_LISTED:
                found.first_matches.append(line)
    return found


def link_to(pipeline: Pipeline, target: Target, url: str) -> str | None:
    with suppress(TargetError):  # The hosts may be those of a URL list that cannot be read.
        return own_link(url, pipeline.scope(target))
    return None


def _listed(pipeline: Pipeline, target: Target, entry: Notify, change: dict[str, Any]) -> Listed:
    record, changed = change["record"], change["fields"]
    meta = record.pop("_meta")
    link = link_to(pipeline, target, meta["url"])
    # The link says that better.
    telling = [name for name in record if not (link and record[name] == meta["url"])] or list(record)
    page = target.pages.get(meta["page"])
    key = [name for name in (page.key if page else ()) if name in telling][:_MOST_FIELDS]
    # A code means little to a person, and a record with no key is known by its first value.
    naming = list(dict.fromkeys([*key, *[name for name in _NAMES if record.get(name)][:1]])) or telling[:1]
    watched = (
        name for name in entry.watched_fields if name in changed or (name in record and name not in naming)
    )
    names = list(dict.fromkeys([*watched, *changed]))
    values = [
        f"{shortened(name, _LONGEST_VALUE)} "
        + (
            _shown_change(changed[name]["old"], changed[name]["new"])
            if name in changed
            else _shown(record[name])
        )
        for name in names[:_MOST_FIELDS]
    ]
    if more := len(names[_MOST_FIELDS:]):
        values.append(f"and {counted(more, 'more field')}")
    what = "; ".join(values if changed else [change["change"], *values])
    return Listed(f"{', '.join(_shown(record[name], _LONGEST_NAME) for name in naming)}: {what}", link)


def _shown_change(old: object, new: object) -> str:
    """Long values are shown from just before where they differ, or the two would look the same."""
    first, second = _text_of(old), _text_of(new)
    alike = sum(takewhile(bool, map(eq, first, second)))
    start = alike - _LONGEST_VALUE // 3 if max(len(first), len(second)) > _LONGEST_VALUE else 0
    return f"{_shown(old, start=start)} → {_shown(new, start=start)}"


def _shown(value: object, most: int = _LONGEST_VALUE, *, start: int = 0) -> str:
    """Text is in quotes that it cannot close, so that it cannot pass for more of the line."""
    if value is None:
        return "(none)"
    text = f"…{_text_of(value)[start:]}" if start > 0 else _text_of(value)
    text = shortened(text, most).replace("“", '"').replace("”", '"')
    return f"“{text}”" if isinstance(value, str | list | dict) else text


def _text_of(value: object) -> str:
    return value if isinstance(value, str) else json_text.dumps(value)
