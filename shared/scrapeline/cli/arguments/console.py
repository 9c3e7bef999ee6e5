"""The command that needs the `console` extra."""

import argparse

from scrapeline.cli.arguments.common import AddParser, command

DEFAULT_PORT = 8420


def define(add: AddParser) -> None:
    summary = "serve the web console and the HTTP API, until Ctrl-C"
    console = command(add, "console", "console:console", summary, "console --port 8000")
    console.add_argument(
        "--port",
        type=port,
        default=DEFAULT_PORT,
        metavar="N",
        help=f"default: {DEFAULT_PORT}; 0 picks a free one",
    )
    console.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen; default: 127.0.0.1"
    )
    console.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a further name that it is reached by, as through a proxy; may be repeated",
    )


def port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 5 and int(text) <= 65_535):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, which is a number up to 65535")
    return int(text)
