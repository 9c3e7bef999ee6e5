"""All that the stacks of one environment are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

from scrapeline.backends.aws.names import API_NAMES, Names
from scrapeline.infra.settings import Settings
from scrapeline.monitoring.costs import BATCH_SIZE, FEWEST_WORKERS, SMALL_FETCHER_MB, fetcher_mb
from scrapeline.stages.sweep import RUNS_IN_ONE_SWEEP
from scrapeline.targets import Target

_DAY = 24 * 3600


@dataclass(frozen=True)
class Environment:
    names: Names
    settings: Settings
    targets: Sequence[Target]

    @property
    def schedule_group(self) -> str:
        return self.names.prefix

    @property
    def failed_starts_queue(self) -> str:
        return self.names.failed_starts_queue

    @property
    def alarm_topic(self) -> str:
        return f"{self.names.prefix}-alarms"

    @property
    def renders(self) -> bool:
        return any(target.renders for target in self.targets)

    @property
    def concurrency(self) -> int:
        """The most Lambda instances that run at once.

        It counts the largest active targets' fetchers, those of submissions unless they are borrowed from these,
        the parsers, the scheduler, and the sweep with its helpers. Each function of the API counts as one, though
        nothing holds its callers to that.
        """
        fetchers = sorted(self.fetchers(target) * (1 + target.uses_high_priority) for target in self.targets)
        running = fetchers[-self.settings.active_targets :]
        are_borrowed = (
            not self.settings.submission_fetchers and len(running) == self.settings.active_targets > 1
        )
        requesting = sum(running) + (0 if are_borrowed else self.submission_fetchers)
        api = len(API_NAMES) if self.settings.api else 0
        return requesting + self.settings.parsers + 2 + api + max(len(running) - RUNS_IN_ONE_SWEEP, 0)

    @property
    def submission_fetchers(self) -> int:
        return self.settings.submission_fetchers or FEWEST_WORKERS

    @property
    def fetcher_mb(self) -> int:
        return self.settings.fetcher_mb or max(map(fetcher_mb, self.targets), default=SMALL_FETCHER_MB)

    def fetchers(self, target: Target) -> int:
        """The fetchers on each of a target's queues.

        One has ten jobs or more in flight, so one host needs few.
        """
        if target.has_several_hosts:
            return self.settings.fetchers_per_queue
        useful = target.fetch.concurrency // BATCH_SIZE + 1
        return max(FEWEST_WORKERS, min(useful, self.settings.fetchers_per_queue))

    def alarm_name(self, kind: str, target: str = "") -> str:
        return "-".join(filter(None, (self.names.prefix, kind, target)))

    def schedule_role(self, region: str) -> str:
        # Roles are global, and an environment of the same name may exist in another region.
        return f"{self.names.prefix}-schedules-{region}"

    def retention_days(self, target: Target) -> int:
        return int((target.retention.captures or 0) // _DAY) or self.settings.retention_days
