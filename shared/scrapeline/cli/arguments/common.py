"""What the commands' definitions share."""

import argparse
import textwrap
from collections.abc import Callable
from pathlib import Path

Parser = argparse.ArgumentParser
AddParser = Callable[..., Parser]

WHEN = "a date, a time, a run or a revision"
_LONGEST_TEXT = 1000


def group(add: AddParser, name: str, summary: str, example: str) -> AddParser:
    parser = _described(add, name, summary, example)
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True).add_parser


def command(add: AddParser, name: str, handler: str, summary: str, example: str) -> Parser:
    parser = _described(add, name, summary, example)
    parser.set_defaults(handler=handler, refuse=parser.error)
    return parser


def _described(add: AddParser, name: str, summary: str, example: str) -> Parser:
    parser = add(
        name,
        help=summary,
        description=textwrap.fill(f"{summary[0].upper()}{summary[1:]}.", 78),
        epilog=f"Example: scrapeline {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,  # Keeps the example on one line, to be pasted.
        allow_abbrev=False,  # Or a flag that a later release adds could break a script.
    )
    parser.set_defaults(summary=summary)
    place(parser)
    return parser


def on_target(add: AddParser, name: str, handler: str, summary: str, example: str) -> Parser:
    parser = command(add, name, handler, summary, example)
    parser.add_argument(
        "target", type=text, metavar="TARGET", help="the name of a file in targets/, without .toml"
    )
    return parser


def place(parser: Parser) -> None:
    # Without a default, a subcommand does not undo what was given before it.
    unset = argparse.SUPPRESS
    parser.add_argument(
        "--project",
        type=Path,
        default=unset,
        metavar="DIR",
        help="the folder that holds targets/; default: the current one",
    )
    parser.add_argument(
        "--env",
        default=unset,
        metavar="NAME",
        help="act on this AWS environment; default: $SCRAPELINE_ENV, or else this machine",
    )


def json_flag(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="one JSON object a line")


def waiting(parser: Parser) -> None:
    parser.add_argument("--no-wait", action="store_true", help="return without waiting for the run to end")
    json_flag(parser)


def reason(parser: Parser) -> None:
    parser.add_argument(
        "--reason",
        type=text,
        default="",
        metavar="TEXT",
        help="why you do this; it is recorded with your name",
    )


def evidence(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="a job's id, a record's id or a URL")
    parser.add_argument(
        "--reproduce", action="store_true", help="parse the capture again, and compare the record"
    )
    parser.add_argument(
        "--screenshot",
        type=Path,
        metavar="FILE",
        help="save the PNG that `keep` stored, or that of a render that failed",
    )
    parser.add_argument("--pdf", type=Path, metavar="FILE", help="save the PDF that `keep` stored")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="as one JSON object")
    output.add_argument("--body", action="store_true", help="only the captured body's bytes")


def choice(parser: Parser, flag: str, metavar: str, choices: list[str], meaning: str) -> None:
    parser.add_argument(
        flag,
        action="append",
        default=[],
        choices=choices,
        metavar=metavar,
        help=f"{meaning}; may be repeated. One of: {', '.join(choices)}",
    )


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    if int(text) > 10**12:
        raise argparse.ArgumentTypeError(f"{text!r} is too large; the most is {10**12}")
    return int(text)


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def when(typed: str) -> str:
    if not typed:  # As from an unset variable, which must not stand for the current dataset.
        raise argparse.ArgumentTypeError(f"it is empty; give {WHEN}")
    return typed


def text(typed: str) -> str:
    """For what is stored."""
    if len(typed) > _LONGEST_TEXT:
        raise argparse.ArgumentTypeError(f"it is over {_LONGEST_TEXT:,} characters long")
    try:
        typed.encode()
    except UnicodeEncodeError:
        raise argparse.ArgumentTypeError(f"{typed!r} is not UTF-8; check the terminal's encoding") from None
    return typed
