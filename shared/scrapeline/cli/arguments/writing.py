"""The commands for writing a target."""

from scrapeline.cli.arguments.common import (
    AddParser,
    Parser,
    command,
    group,
    json_flag,
    on_target,
    pair,
)
from scrapeline.cli.arguments.console import port


def define(add: AddParser) -> None:
    demo = command(add, "demo", "demo:demo", "crawl a small built-in shop, faults and all", "demo")
    demo.add_argument(
        "--serve", type=int, metavar="PORT", help="only serve the shop, to try a target of your own"
    )
    demo.add_argument(
        "--redesigned", action="store_true", help="with --serve: the shop after a redesign, to try `repair`"
    )
    demo.add_argument(
        "--console", action="store_true", help="open the web console on a project that has some history"
    )
    demo.add_argument("--port", type=port, metavar="N", help="with --console: its port; default: a free one")
    init = command(add, "init", "scaffold:init", "make a project with a commented example", "init my-project")
    init.add_argument("folder", nargs="?", metavar="FOLDER", help="default: the project's folder")
    init.add_argument(
        "--deploy", action="store_true", help="write only the files that cdk needs, for a project that exists"
    )
    importing = group(add, "import", "make targets of another framework's project", "import scrapy")
    json_flag(
        command(
            importing,
            "scrapy",
            "importing:import_scrapy",
            "write a target for each Scrapy spider, and say what works differently",
            "import scrapy",
        )
    )
    command(
        add,
        "schema",
        "scaffold:schema",
        "print the JSON Schema of target files, for editors",
        "schema > target.schema.json",
    )
    trying = on_target(
        add,
        "try",
        "trying:try_page",
        "show what a target makes of one page, and why",
        "try books https://books.example/dune",
    )
    _one_page(trying)
    trying.add_argument("--all", action="store_true", help="every record and link, and values in full")
    trying.add_argument("--json", action="store_true", help="all of it, as one JSON object")
    check = command(
        add,
        "check",
        "check:check",
        "validate targets and replay their fixtures, without any request",
        "check books",
    )
    check.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
    json_flag(check)
    _fixtures(group(add, "fixture", "keep pages as tests of a target", "fixture update books"))


def _fixtures(add: AddParser) -> None:
    saving = on_target(
        add,
        "add",
        "fixtures:add",
        "save a page with the records and links that it gives",
        "fixture add books https://books.example/dune",
    )
    _one_page(saving)
    saving.add_argument("--name", help="the fixture's folder; default: from the page type and the URL")
    json_flag(saving)
    update = on_target(
        add,
        "update",
        "fixtures:update",
        "make the saved pages expect what they give today",
        "fixture update books",
    )
    update.add_argument("names", nargs="*", metavar="NAME", help="default: all of the target's fixtures")
    json_flag(update)


def _one_page(parser: Parser) -> None:
    parser.add_argument(
        "source",
        metavar="URL|FILE|ID",
        help="a page to fetch, a saved page, or a job's or record's capture. "
        "With --env, a URL means its capture in the latest run there",
    )
    parser.add_argument(
        "--page",
        metavar="TYPE",
        help="the page type; default: the start entry's or the job's, or else the best fit",
    )
    parser.add_argument("--url", help="where a saved file came from; default: the first start URL")
    parser.add_argument(
        "--context",
        action="append",
        default=[],
        type=pair,
        metavar="NAME=VALUE",
        help="a value that the page's link would carry; may be repeated",
    )
