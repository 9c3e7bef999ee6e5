"""The commands for dead letters."""

from scrapeline.cli.arguments.common import (
    AddParser,
    Parser,
    choice,
    command,
    evidence,
    group,
    json_flag,
    on_target,
    positive,
    waiting,
)
from scrapeline.jobs.states import Failure


def define(add: AddParser) -> None:
    add = group(add, "dlq", "list, show, replay or discard dead letters", "dlq list books")
    listing = on_target(add, "list", "dlq:show_list", "group the dead letters by cause", "dlq list books")
    _selection(listing)
    json_flag(listing)
    evidence(command(add, "show", "trace:trace", "show a dead letter's history and evidence", "dlq show ID"))
    replay = on_target(
        add, "replay", "dlq:replay", "give dead letters fresh attempts", "dlq replay books --failure timeout"
    )
    _selection(replay)
    replay.add_argument(
        "--refetch", action="store_true", help="fetch again even where the capture could be parsed"
    )
    replay.add_argument("--dry-run", action="store_true", help="only list what would be replayed")
    waiting(replay)
    discard = on_target(
        add,
        "discard",
        "dlq:discard",
        "cancel dead letters that you do not want replayed",
        "dlq discard books --failure client_error",
    )
    _selection(discard)
    discard.add_argument("--all", action="store_true", help="every dead letter of the target")
    json_flag(discard)


def _selection(parser: Parser) -> None:
    choice(parser, "--failure", "CLASS", [failure.value for failure in Failure], "only this class of failure")
    parser.add_argument("--id", action="append", default=[], help="only this job; may be repeated")
    parser.add_argument("--limit", type=positive, metavar="N", help="at most this many")
