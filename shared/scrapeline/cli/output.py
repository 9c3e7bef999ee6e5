"""Printing. Whatever a site may have written passes through here, and stays text."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any

from scrapeline.extract import json_text
from scrapeline.operations.command_lines import pastable_command
from scrapeline.operations.text import json_line, one_line, printable


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    """For the person, and not for whatever reads standard output."""
    print(printable(text), file=sys.stderr, flush=True)


def say_json(value: object) -> None:
    print(json_line(json_text.dumps(value)))


def shown(value: object, width: int = 80) -> str:
    """A value on one line, as JSON, so that "1" and 1 can be told apart."""
    return one_line(json_text.dumps(value), width)


def shown_change(old: object, new: object, width: int = 80) -> str:
    """Long values are shown from just before they differ."""
    was, now = (one_line(json_text.dumps(value)) for value in (old, new))
    same = next((at for at, letter in enumerate(was) if letter != now[at : at + 1]), len(was))
    if same > width // 2 and max(len(was), len(now)) > width:
        was, now = (f"...{side[same - width // 4 :]}" for side in (was, now))
    return f"{one_line(was, width)} -> {one_line(now, width)}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(counts: Mapping[Any, int]) -> str:
    """The commonest first, as in "13 ok, 4 timeout"."""
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return ", ".join(f"{number:,} {one_line(name)}" for name, number in ranked if number > 0)


def command(args: argparse.Namespace, words: str) -> str:
    """A command that can be pasted as it is."""
    return pastable_command(args.project, args.env, words)
