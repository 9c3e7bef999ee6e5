"""The commands that start and stop runs."""

from scrapeline.cli.arguments.common import (
    AddParser,
    json_flag,
    on_target,
    pair,
    positive,
    text,
    waiting,
)


def define(add: AddParser) -> None:
    run = on_target(
        add, "run", "runs:run", "start a run or join the open one, and wait for its end", "run books"
    )
    run.add_argument(
        "--arg",
        action="append",
        default=[],
        type=pair,
        metavar="NAME=VALUE",
        help="a value for a computed start or a spider; may be repeated",
    )
    run.add_argument(
        "--limit", type=positive, metavar="N", help="a trial of N pages, which is never published"
    )
    run.add_argument(
        "--partial",
        action="store_true",
        help="add and update records, and remove none that it does not reach",
    )
    waiting(run)
    run.set_defaults(parses_pages=True)
    pause = on_target(
        add,
        "pause",
        "runs:pause",
        "stop a target's requests within seconds",
        'pause books --reason "The site is being moved"',
    )
    pause.add_argument(
        "--reason",
        type=text,
        default="an operator asked for it.",
        metavar="TEXT",
        help="why it is paused, which `status` then shows",
    )
    json_flag(pause)
    waiting(
        on_target(
            add, "resume", "runs:resume", "lift a pause, and wait for the open run to end", "resume books"
        )
    )
    json_flag(on_target(add, "cancel", "runs:cancel", "end the open run", "cancel books"))
