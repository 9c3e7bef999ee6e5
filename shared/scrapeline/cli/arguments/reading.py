"""The commands that only read."""

from scrapeline.cli.arguments.common import (
    AddParser,
    choice,
    command,
    evidence,
    json_flag,
    on_target,
)
from scrapeline.jobs.states import State


def define(add: AddParser) -> None:
    jobs = on_target(add, "jobs", "reading:jobs", "list the latest run's jobs", "jobs books --state dead")
    choice(jobs, "--state", "STATE", [state.value for state in State], "only jobs in this state")
    json_flag(jobs)
    json_flag(on_target(add, "runs", "reading:runs", "list a target's runs, skipped ones too", "runs books"))
    json_flag(
        on_target(add, "actions", "reading:actions", "list who did what to a target lately", "actions books")
    )
    evidence(
        command(
            add,
            "trace",
            "trace:trace",
            "show the history and evidence of a job, a record or a URL",
            "trace ID --body",
        )
    )
