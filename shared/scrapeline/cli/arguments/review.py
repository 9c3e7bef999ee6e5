"""The commands for records that wait for review."""

from scrapeline.cli.arguments.common import (
    AddParser,
    Parser,
    command,
    group,
    json_flag,
    on_target,
    pair,
    reason,
    waiting,
)


def define(add: AddParser) -> None:
    add = group(add, "review", "list, show, approve or reject quarantined records", "review list books")
    listing = on_target(
        add, "list", "review:show_list", "group the waiting records by problem", "review list books"
    )
    _problem(listing)
    listing.add_argument("--rejected", action="store_true", help="those that were rejected instead")
    json_flag(listing)
    show = command(add, "show", "review:show", "show a waiting record and its problems", "review show ID")
    show.add_argument("id", metavar="ID", help="from `review list`")
    json_flag(show)
    approve = command(
        add,
        "approve",
        "review:approve",
        "publish waiting records, with null for invalid values",
        "review approve ID --set price=4.50",
    )
    _selection(approve)
    approve.add_argument(
        "--set",
        action="append",
        default=[],
        type=pair,
        metavar="FIELD=VALUE",
        help="a correction; may be repeated",
    )
    _selection(
        command(
            add,
            "reject",
            "review:reject",
            "drop waiting records, so that they are not published",
            "review reject books --problem price",
        )
    )


def _problem(parser: Parser) -> None:
    parser.add_argument(
        "--problem", default="", metavar="TEXT", help="only records whose problem mentions this"
    )


def _selection(parser: Parser) -> None:
    parser.add_argument(
        "ids", nargs="+", metavar="ID", help="from `review list`; or a target, with --problem or --all"
    )
    _problem(parser)
    parser.add_argument("--all", action="store_true", help="every waiting record of the target")
    reason(parser)
    waiting(parser)
