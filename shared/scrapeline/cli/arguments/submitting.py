"""The commands that scrape given URLs on demand."""

from scrapeline.cli.arguments.common import AddParser, json_flag, on_target, positive, text


def define(add: AddParser) -> None:
    submit = on_target(
        add,
        "submit",
        "submissions:submit",
        "scrape these URLs now, apart from the dataset",
        "submit books https://books.example/dune --page book --json",
    )
    submit.set_defaults(parses_pages=True)
    submit.add_argument("urls", nargs="*", metavar="URL", help="on the target's hosts; up to 10,000")
    submit.add_argument("--file", metavar="LIST", help="a list of more URLs, or - for standard input")
    submit.add_argument("--column", metavar="HEADING", help="the list's column of URLs, if it has several")
    submit.add_argument("--page", metavar="TYPE", help="their page type; default: the first")
    submit.add_argument(
        "--follow", action="store_true", help="also follow their links, within the target's limits"
    )
    submit.add_argument(
        "--key", type=text, help="an idempotency key: a repeat with it gives the same submission"
    )
    submit.add_argument("--no-wait", action="store_true", help="return once the URLs are stored")
    submit.add_argument(
        "--json",
        action="store_true",
        help="the records as `export` gives them; with --no-wait, the submission",
    )
    submit.set_defaults(rest="urls")

    listing = on_target(
        add,
        "submissions",
        "submissions:show",
        "list submissions, newest first, or act on one",
        "submissions books",
    )
    listing.add_argument(
        "--limit", type=positive, default=50, metavar="N", help="how many to list; default: 50"
    )
    action = listing.add_mutually_exclusive_group()
    action.add_argument("--records", metavar="ID", help="print its records, as `export` does")
    action.add_argument("--jobs", metavar="ID", help="list its jobs")
    action.add_argument(
        "--wait",
        nargs="?",
        const=True,
        metavar="ID",
        help="wait for it to end; without an ID, for all that are open",
    )
    action.add_argument("--cancel", metavar="ID", help="end it, and keep the records that it has")
    json_flag(listing)
