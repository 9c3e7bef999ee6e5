"""The commands that find selectors."""

from scrapeline.cli.arguments.common import AddParser, command, json_flag, on_target, pair, positive, when


def define(add: AddParser) -> None:
    suggest = command(
        add,
        "suggest",
        "suggest:suggest",
        "print a target to start from, given a page and perhaps some of its values",
        "suggest https://books.example/dune --example title=Dune --example price=£9.99",
    )
    suggest.add_argument("source", metavar="URL|FILE", help="a page to fetch, or a saved page")
    suggest.add_argument(
        "--example",
        action="append",
        default=[],
        type=pair,
        metavar="NAME=VALUE",
        help="a field, and its value as the page shows it; give a name twice to make it a list; "
        "default: read a product or an article with no selector",
    )
    suggest.add_argument(
        "--each", action="store_true", help="the examples are of one record among many on the page"
    )
    suggest.add_argument("--page", default="item", metavar="TYPE", help="the page type's name; default: item")
    suggest.add_argument("--url", help="where a saved file came from")
    suggest.add_argument("--allow-private", action="store_true", help="the page is on a private network")
    repair = on_target(
        add,
        "repair",
        "repair:repair",
        "propose selectors that find the last published values in the latest captures",
        "repair books --write",
    )
    repair.add_argument("--write", action="store_true", help="apply the proposals to the target's file")
    repair.add_argument(
        "--from",
        dest="known_from",
        type=when,
        metavar="WHEN",
        help="take the known values from this revision, run or time; default: the dataset before the latest run",
    )
    repair.add_argument(
        "--limit", type=positive, default=60, metavar="N", help="pages to compare of each type; default: 60"
    )
    json_flag(repair)
