"""The commands for published data."""

from scrapeline.cli.arguments.common import (
    WHEN,
    AddParser,
    command,
    json_flag,
    on_target,
    positive,
    reason,
    waiting,
    when,
)


def define(add: AddParser) -> None:
    export = on_target(
        add,
        "export",
        "datasets:export",
        "write the published records to standard output",
        "export books --format csv",
    )
    export.add_argument("--page", metavar="TYPE", help="only this page type's records")
    export.add_argument("--format", choices=("jsonl", "csv", "parquet", "xlsx"), help="default: jsonl")
    export.add_argument(
        "--fields",
        action="append",
        metavar="A,B",
        help="only these columns, in this order; name _meta, or a part such as _meta.url, to have it",
    )
    export.add_argument(
        "--raw", action="store_true", help="CSV for programs: no ' before text that looks like a formula"
    )
    source = export.add_mutually_exclusive_group()
    source.add_argument("--live", action="store_true", help="the newest valid records, published or not")
    source.add_argument("--as-of", type=when, metavar="WHEN", help=f"an earlier dataset: {WHEN}")

    changes = on_target(
        add,
        "changes",
        "datasets:changes",
        "show what the last publication changed",
        "changes books --from 2030-01-31",
    )
    changes.add_argument(
        "--from", dest="start", type=when, metavar="WHEN", help=f"{WHEN}; default: the dataset before"
    )
    changes.add_argument(
        "--to", dest="end", type=when, metavar="WHEN", help=f"{WHEN}; default: the current dataset"
    )
    json_flag(changes)
    json_flag(
        on_target(
            add, "datasets", "datasets:log", "list what was published, held and rolled back", "datasets books"
        )
    )

    publish = on_target(
        add,
        "publish",
        "publishing:publish",
        "put a held run before the gate again, or release it",
        'publish books --accept --reason "The shop has dropped a range"',
    )
    publish.add_argument("--accept", action="store_true", help="release it, and make it the gate's baseline")
    reason(publish)
    waiting(publish)
    rollback = on_target(
        add,
        "rollback",
        "publishing:rollback",
        "make an earlier dataset the current one",
        'rollback books --reason "Prices are in cents"',
    )
    rollback.add_argument(
        "--to", type=when, metavar="WHEN", help=f"{WHEN}, or none; default: the dataset before"
    )
    reason(rollback)
    json_flag(rollback)
    deliveries = on_target(
        add,
        "deliveries",
        "publishing:deliveries",
        "list the events that have not arrived",
        "deliveries books --retry",
    )
    deliveries.add_argument(
        "--retry", action="store_true", help="send them now, also those that were given up"
    )
    json_flag(deliveries)
    json_flag(
        on_target(
            add,
            "test-message",
            "publishing:test_message",
            "send a test message to each channel",
            "test-message books",
        )
    )
    _define_load(add)
    _define_mending(add)


def _define_load(add: AddParser) -> None:
    load = on_target(
        add,
        "load",
        "loads:load",
        "load the current dataset into the target's tables",
        "load books --from-scratch",
    )
    load.add_argument("--table", metavar="NAME", help="only this one, as its [[load]] names it")
    load.add_argument(
        "--from-scratch",
        action="store_true",
        help="write every row again, and change the columns whose type no longer fits",
    )
    load.add_argument(
        "--take-over",
        action="store_true",
        help="write over a table that another target, page type, project or environment loads",
    )
    load.add_argument("--no-wait", action="store_true", help="with --env: return once it has been asked for")
    json_flag(load)


def _define_mending(add: AddParser) -> None:
    reparse = on_target(
        add,
        "reparse",
        "reparse:reparse",
        "run today's parser over stored captures",
        "reparse books --dry-run",
    )
    reparse.add_argument(
        "--dry-run", action="store_true", help="only show what the parser in this folder would change"
    )
    reparse.add_argument("--limit", type=positive, metavar="N", help="with --dry-run: a sample of N pages")
    reparse.add_argument(
        "--since", type=when, metavar="WHEN", help="also repair the datasets since then, as new revisions"
    )
    reparse.add_argument("--accept", action="store_true", help="publish even what the gate would hold")
    reason(reparse)
    waiting(reparse)
    forget = command(
        add, "forget", "forget:forget", "erase one record for good", 'forget ID --reason "Erasure request 17"'
    )
    forget.add_argument("id", metavar="ID", help="a record's _meta.id, or an id from `review list`")
    forget.add_argument("--dry-run", action="store_true", help="only show what would be erased")
    reason(forget)
    json_flag(forget)
