"""When each alarm fires, and what it then says. docs/how-to/runbook.md has an entry for each.

CloudWatch bills an alarm by the metrics that it reads, so each of a target's reads one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from scrapeline.functions.metrics import TARGET, EnvironmentMetric, TargetMetric, namespace_of
from scrapeline.infra.environment import Environment
from scrapeline.infra.stacks.functions import FETCHER, FUNCTIONS, PARSER, FunctionSpec
from scrapeline.monitoring.signals import HIGH_ERROR_RATE, HIGH_RETRY_RATE, STALE_AFTER, STALLED_AFTER
from scrapeline.targets import Target
from scrapeline.targets.units import HOUR, MINUTE

PERIOD = 5 * MINUTE


class Series(NamedTuple):
    namespace: str
    name: str
    statistic: str
    dimensions: Mapping[str, str] = {}


@dataclass(frozen=True, kw_only=True)
class AlarmRule:
    kind: str
    meaning: str
    command: str
    """What to type, after `scrapeline`."""
    series: Mapping[str, Series]
    """The metrics, by the names that `expression` uses."""
    expression: str = ""
    """Needed for more than one series. In arithmetic, a missing value counts as zero."""
    threshold: float = 1
    periods: tuple[int, int]
    """The alarm fires when the threshold is reached in this many periods, out of this many."""
    is_heartbeat: bool = False
    """It fires below the threshold, and on silence. For the others, silence means that all is well."""


def target_rules(environment: Environment, target: Target) -> Iterator[AlarmRule]:
    name, settings = target.name, environment.settings

    def own(metric: TargetMetric, statistic: str) -> dict[str, Series]:
        return {"value": Series(namespace_of(environment.names.env), metric, statistic, {TARGET: name})}

    yield AlarmRule(
        kind="dead-letters",
        meaning=f"Jobs of {name} have failed for good in the last 15 minutes, and their records are missing or old.",
        command=f"dlq list {name}",
        series=own(TargetMetric.DEAD_LETTERS, "Sum"),
        periods=(1, 3),
    )
    yield AlarmRule(
        kind="error-rate",
        meaning=f"{HIGH_ERROR_RATE:.0%} or more of the fetches of {name} keep failing, or are blocked.",
        command=f"status {name}",
        series=own(TargetMetric.FETCH_FAILED, "Average"),
        threshold=HIGH_ERROR_RATE,
        periods=(3, 6),
    )
    yield AlarmRule(
        kind="retry-storm",
        meaning=f"{HIGH_RETRY_RATE:.0%} or more of the fetches of {name} are retries, which add to the site's load.",
        command=f"status {name}",
        series=own(TargetMetric.FETCH_RETRIED, "Average"),
        threshold=HIGH_RETRY_RATE,
        periods=(3, 4),
    )
    yield AlarmRule(
        kind="paused",
        meaning=f"{name} is paused. It makes no requests and starts no runs until it is resumed.",
        command=f"status {name}",
        series=own(TargetMetric.PAUSED, "Maximum"),
        periods=(2, 2),
    )
    yield AlarmRule(
        kind="held",
        meaning=f"A run of {name} is held, and consumers keep the dataset before it.",
        command=f"status {name}",
        series=own(TargetMetric.HELD, "Maximum"),
        periods=(2, 2),
    )
    yield AlarmRule(
        kind="no-progress",
        meaning=f"The open run of {name} has work due, and no progress for {STALLED_AFTER / MINUTE:.0f} minutes.",
        command=f"status {name}",
        series=own(TargetMetric.SECONDS_WITHOUT_PROGRESS, "Maximum"),
        threshold=STALLED_AFTER,
        periods=(2, 2),
    )
    if target.schedule and settings.arm_schedules:
        yield AlarmRule(
            kind="stale",
            meaning=f'By its schedule "{target.schedule}", {name} should have new data, and has none.',
            command=f"status {name}",
            series=own(TargetMetric.SECONDS_OVERDUE, "Maximum"),
            threshold=STALE_AFTER + settings.start_window_minutes * MINUTE,
            periods=(2, 2),
        )


def environment_rules(environment: Environment) -> Iterator[AlarmRule]:
    names = environment.names

    def own(metric: EnvironmentMetric, statistic: str = "Sum") -> Series:
        return Series(namespace_of(names.env), metric, statistic)

    def of_functions(metric: str, *specs: FunctionSpec) -> dict[str, Series]:
        return {
            s.name: Series("AWS/Lambda", metric, "Sum", {"FunctionName": names.function(s.name)})
            for s in specs
        }

    def of_queue(metric: str, queue: str) -> dict[str, Series]:
        return {"value": Series("AWS/SQS", metric, "Maximum", {"QueueName": queue})}

    yield AlarmRule(
        kind="silent-sweep",
        meaning="No sweep has reported for 10 minutes. Runs do not close, and some other alarms cannot fire.",
        command="doctor",
        series={"value": own(EnvironmentMetric.SWEEPS)},
        periods=(2, 2),
        is_heartbeat=True,
    )
    yield AlarmRule(
        kind="failed-starts",
        meaning=(
            f"A run failed to start. The messages in the queue {environment.failed_starts_queue} name the target "
            "and the error. Fix it, start the run, and purge the queue."
        ),
        command="run TARGET",
        series=of_queue("ApproximateNumberOfMessagesVisible", environment.failed_starts_queue),
        periods=(1, 1),
    )
    errors = of_functions("Errors", *FUNCTIONS) | {"unfinished": own(EnvironmentMetric.UNFINISHED_MESSAGES)}
    yield AlarmRule(
        kind="lambda-errors",
        meaning='Functions keep failing, or leave messages unfinished. The saved query "Errors" shows why.',
        command="doctor",
        series=errors,
        expression=" + ".join(errors),
        periods=(3, 6),
    )
    throttles = of_functions("Throttles", *FUNCTIONS)
    yield AlarmRule(
        kind="lambda-throttles",
        meaning="Lambda keeps refusing invocations, since the account's concurrency is used up.",
        command="doctor",
        series=throttles,
        expression=" + ".join(throttles),
        periods=(3, 3),
    )
    yield AlarmRule(
        kind="runaway",
        meaning="Functions are invoked far more often than pages are fetched or parsed, and each time is billed.",
        command="status",
        series=of_functions("Invocations", FETCHER, PARSER) | {"steps": own(EnvironmentMetric.STEPS)},
        expression="fetcher + parser - 3 * steps",
        threshold=500,
        periods=(3, 3),
    )
    yield AlarmRule(
        kind="ageing-fetch-queue",
        meaning='Jobs wait over an hour for a fetcher or a browser. The saved query "Time in queue" names the target.',
        command="status",
        series={"value": own(EnvironmentMetric.SECONDS_IN_QUEUE, "Maximum")},
        threshold=HOUR,
        periods=(3, 3),
    )
    yield AlarmRule(
        kind="ageing-submissions-queue",
        meaning="Submitted URLs wait over 30 minutes for a fetcher.",
        command="doctor",
        series=of_queue("ApproximateAgeOfOldestMessage", names.submissions_queue),
        threshold=30 * MINUTE,
        periods=(3, 3),
    )
    yield AlarmRule(
        kind="ageing-parse-queue",
        meaning="Fetched pages wait over 15 minutes for a parser, which holds up every target.",
        command="status",
        series=of_queue("ApproximateAgeOfOldestMessage", names.parse_queue),
        threshold=15 * MINUTE,
        periods=(3, 3),
    )
