"""What the message of each event says."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from scrapeline.stages.deliver.messages.message import ChatMessage, Listed, Tone

TEST = "test"

_ENDINGS = {
    "held": ("a run is held", "Nothing was published, and consumers keep the dataset before."),
    "cancelled": ("a run was cancelled", "Nothing was published."),
    "unpublished": ("a run needs attention", "Nothing was published."),
    "published": ("a run needs attention", "Its dataset was published."),
}
_ACTIONS = {"accepted": "was accepted", "rolled_back": "was rolled back", "repaired": "was repaired"}


def compose(
    name: str,
    env: str | None,
    headline: str,
    tone: Tone,
    summary: str,
    *commands: str,
    listed: Sequence[Listed] = (),
    unlisted: int = 0,
) -> ChatMessage:
    place, flag = (f" ({env})", f" --env {env}") if env else ("", "")
    return ChatMessage(
        title=f"{name}{place}: {headline}",
        tone=tone,
        summary=summary,
        listed=listed,
        unlisted=unlisted,
        commands=[f"scrapeline {command}{flag}" for command in commands],
    )


def message_of(
    type: str, data: dict[str, Any], env: str | None, link_to: Callable[[str], str | None]
) -> ChatMessage:
    """`type` and `data` are an event's, as a webhook gets them. `link_to` gives None for another site's URL."""
    name, reason = data["target"], data.get("reason") or ""

    def say(
        headline: str, tone: Tone, summary: str, *commands: str, listed: Sequence[str | Listed] = ()
    ) -> ChatMessage:
        items = [Listed(each) if isinstance(each, str) else each for each in listed if each]
        return compose(name, env, headline, tone, summary, *commands, listed=items)

    match type:
        case "run.attention":
            headline, fate = _ENDINGS[data["ending"]]
            if (size := data.get("published_records")) is not None:
                fate = f"Its dataset was published, with {counted(size, 'record')}."
            summary = (
                f"{fate} The run had {counted(data['jobs'], 'job')} and {counted(data['records'], 'record')}."
            )
            tone: Tone = "warning" if data["ending"] == "published" else "failure"
            return say(headline, tone, summary, *data["commands"], listed=data["reasons"])
        case "dataset.held":
            headline, fate = _ENDINGS["held"]
            commands = f"changes {name} --to {data['revision']}", f"publish {name} --accept"
            return say(
                headline, "failure", f"{fate} It would have {_figures(data)}.", *commands, listed=[reason]
            )
        case "dataset.published":
            headline = f"the dataset {_ACTIONS.get(data['action'], 'was published')}"
            summary = f"It has {_figures(data)}." if data.get("revision") else "Consumers now get no dataset."
            return say(headline, "success", summary, f"changes {name}", listed=[reason])
        case "target.paused":
            summary = "It makes no requests and starts no runs until it is resumed."
            listed = _with_its_page(reason, link_to)
            return say("paused", "failure", summary, f"status {name}", f"resume {name}", listed=listed)
        case "data.late":
            return say("the data is late", "warning", reason, f"status {name}")
        case "data.recovered":
            return say("the data is up to date again", "success", reason, f"changes {name}")
        case "load.failed":
            summary = "A table is behind the dataset. Its load is tried again at least hourly."
            table = f"{data['table']} of {data['database']}"
            return say("a load has failed", "failure", summary, f"deliveries {name}", listed=[table])
        case "submission.finished":
            jobs = ", ".join(f"{number:,} {state}" for state, number in data["jobs"].items() if number)
            summary = f"It has {counted(data['records'], 'record')}. Its jobs: {jobs or 'none'}."
            command = f"submissions {name} {data['submission']}"
            return say(
                f"a submission is {data['state']}", "success" if data["ok"] else "warning", summary, command
            )
    assert type == TEST, type
    return say("a test message", "info", f"This channel works. Sent by {data['by']}.", f"status {name}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _with_its_page(reason: str, link_to: Callable[[str], str | None]) -> list[str | Listed]:
    """A reason may end in "URL: what was wrong there". Only that URL is ours, and all after it may be scraped."""
    found = re.fullmatch(r"(.*?)(https?://\S+): (.*)", reason, re.DOTALL)
    if found and "://" not in found[1] and (link := link_to(found[2])):
        return [found[1], Listed(found[3], link)]
    return [reason]


def _figures(data: dict[str, Any]) -> str:
    size = counted(data["records"], "record")
    # A rollback's counts are those of the day on which its dataset was first published.
    if data["action"] == "rolled_back":
        return size
    listed = ", ".join(f"{number:,} {kind}" for kind, number in data["changes"].items())
    return f"{size} ({listed or 'no changes'})" + (", from a partial run" if data.get("partial") else "")
