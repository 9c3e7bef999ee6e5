"""A message, and its text in each of the three formats that services take."""

import html
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from scrapeline.stages.deliver.messages.inert import inert

Tone = Literal["info", "success", "warning", "failure"]


class Listed(NamedTuple):
    text: str
    link: str | None = None
    """From `own_link`."""


class _Format(NamedTuple):
    text: Callable[[str], str]
    link: str
    command: str
    line_break: str


_FORMATS = {
    "text": _Format(str, "{0}", "{0}", "\n"),
    # Teams runs lines together unless an empty one is between them.
    "markdown": _Format(str, "[{0}]({0})", "`{0}`", "\n\n"),
    "html": _Format(html.escape, '<a href="{0}">{0}</a>', "<code>{0}</code>", "<br>\n"),
}

# These change something, so a list of steps must not read as if each were to be taken.
_CONDITIONS = {
    "repair": "If the site has changed",
    "publish": "If the data is right",
    "resume": "When it can go on",
}


@dataclass(frozen=True, kw_only=True)
class ChatMessage:
    """Only its links and commands are sent as they are. All else is taken to be scraped, and made inert."""

    title: str
    tone: Tone
    summary: str
    listed: Sequence[Listed] = ()
    unlisted: int = 0
    commands: Sequence[str] = ()
    """What to type next, in full."""

    def body(self, format: str) -> str:
        form = _FORMATS[format]
        lines = [form.text(inert(self.summary))]
        for text, link in self.listed:
            lines.append(
                f"• {form.text(inert(text))}" + (f" {form.link.format(form.text(link))}" if link else "")
            )
        if self.unlisted:
            lines.append(f"And {self.unlisted:,} more." if self.listed else f"Not listed: {self.unlisted:,}.")
        for number, command in enumerate(self.commands):
            lead = _CONDITIONS.get(command.split()[1], "Then") if number else "Next"
            lines.append(f"{lead}: {form.command.format(form.text(command))}")
        return form.line_break.join(lines)

    def cut_to(self, fits: Callable[["ChatMessage"], bool]) -> "ChatMessage":
        """Counts what it cannot list. If that is not enough, it keeps only its first command."""

        def keeping(count: int) -> ChatMessage:
            return replace(
                self, listed=self.listed[:count], unlisted=self.unlisted + len(self.listed) - count
            )

        if fits(self):
            return self
        too_many = bisect_left(range(len(self.listed)), True, key=lambda count: not fits(keeping(count)))
        return keeping(too_many - 1) if too_many else replace(keeping(0), commands=self.commands[:1])
