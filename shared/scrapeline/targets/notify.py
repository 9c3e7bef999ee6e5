"""The `[webhook]` and `[[notify]]` tables: who hears of a target's events."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import pydantic
from pydantic import AfterValidator, BeforeValidator, PlainValidator

from scrapeline.targets.base import Many, Model
from scrapeline.targets.errors import suggest
from scrapeline.targets.secrets import Secret
from scrapeline.targets.selectors import compile_jmespath
from scrapeline.targets.start import check_url

Topic = Literal["published", "held", "paused", "attention", "late", "submission.finished"]
Topics = Annotated[Many[Topic], pydantic.Field(min_length=1)]
USUAL_MESSAGES: tuple[Topic, ...] = ("paused", "attention", "late")

_KEYS_OF_A_CHANGE = ("change", "cause", "id", "fields", "record")
_KEYS_OF_A_FIELD = ("old", "new", "cause")
_JUDGE_EACH_CHILD = {
    "and_expression",
    "or_expression",
    "not_expression",
    "comparator",
    "function_expression",
    "multi_select_list",
}


def _url_or_secret(written: object) -> str | Secret:
    if isinstance(written, dict | Secret):
        return Secret.model_validate(written)
    if not isinstance(written, str):
        raise ValueError('must be a URL in quotes, or { secret = "NAME" }')
    return check_url(written)


def _secret_url(written: object) -> object:
    if isinstance(written, str):
        raise ValueError('the URL lets anyone post, so keep it in a secret: url = { secret = "team-chat" }')
    return written


def paths_in(when: str) -> Iterator[tuple[str, ...]]:
    """The dotted names that an expression reads of a change, such as `("fields", "price", "new")`."""
    return _paths_below(compile_jmespath(when).parsed)


def _paths_below(node: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    children = [child for child in node["children"] if isinstance(child, dict)]
    if node["type"] == "field":
        yield (node["value"],)
    elif node["type"] == "subexpression" and all(child["type"] == "field" for child in children):
        yield tuple(child["value"] for child in children)
    elif node["type"] != "expref":
        # What follows a pipe, a dot or a projection reads something else than the change.
        for child in children if node["type"] in _JUDGE_EACH_CHILD else children[:1]:
            yield from _paths_below(child)


def _check_when(when: str) -> str:
    try:
        paths = list(paths_in(when))
    except ValueError as error:
        if "is not JMESPath" not in str(error):
            raise
        if odd := re.search(r"[^\x00-\x7f]", re.sub(r"'[^']*'|\"[^\"]*\"|`[^`]*`", "", when)):
            raise ValueError(
                f"has {unicodedata.name(odd[0], 'a special character')} outside quotes; retype a pasted space or "
                'quote, put text in single quotes, and put such a name in double ones, as in fields."größe".new'
            ) from None
        raise ValueError(
            f"\"{when}\" is not JMESPath; write it like fields.price.new < `10` && record.brand == 'Acme', "
            "with numbers in backticks and text in single quotes"
        ) from None
    for first, *rest in paths:
        if first not in _KEYS_OF_A_CHANGE:
            raise ValueError(
                f'a change has no "{first}"; for a field write record.{first} or fields.{first}.new, '
                f"for text '{first}', or use one of: {', '.join(_KEYS_OF_A_CHANGE)}"
            )
        if first == "fields" and rest[1:] and rest[1] not in _KEYS_OF_A_FIELD:
            raise ValueError(f'fields.{rest[0]} has no "{rest[1]}"; {suggest(rest[1], _KEYS_OF_A_FIELD)}')
    if not paths and "@" not in when:
        raise ValueError("reads nothing of a change; write it like fields.price.new < fields.price.old")
    return when


class Webhook(Model):
    url: Annotated[str | Secret, PlainValidator(_url_or_secret)]
    """Where [events](events.md) are sent. Keep a URL that holds a token in a secret."""
    signing_key: Secret
    """The secret that signs them."""
    events: Topics = ("published", "held", "paused")
    """Which [events](../how-to/notifications.md#choose-the-events) are sent."""
    allow_private: bool | None = None
    """Permits a loopback or private `url`. Default: the target's."""


class Notify(Model):
    url: Annotated[Secret, BeforeValidator(_secret_url)]
    """The secret that holds an [Apprise URL, or Slack's webhook address](../how-to/notifications.md#name-a-channel)."""
    events: Topics | None = None
    """Which [events](../how-to/notifications.md#choose-the-events) make a message. Default: `["paused", "attention",
    "late"]`, and with `when` none."""
    when: Annotated[str, AfterValidator(_check_when)] | None = None
    """A [watch](../how-to/notifications.md#watch-for-changes): JMESPath over each object of `changes --json`."""

    @property
    def topics(self) -> tuple[Topic, ...]:
        return self.events or (() if self.when else USUAL_MESSAGES)

    @property
    def watched_fields(self) -> list[str]:
        paths = paths_in(self.when) if self.when else ()
        named = (path[1] for path in paths if path[0] in ("fields", "record") and path[1:])
        return [name for name in dict.fromkeys(named) if name != "_meta"]
