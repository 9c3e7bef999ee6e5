"""The names that the CDK app gives to resources, and that the running code finds them by."""

from dataclasses import dataclass

CAPTURES_PREFIX = "captures/"
FILES_PREFIX = "files/"
RECORDS_PREFIX = "records/"
FUNCTION_NAMES = ("scheduler", "fetcher", "parser", "retry", "publisher")
API, SUBMIT_API = API_NAMES = ("api", "submit-api")
"""Apart from the others, since whoever may invoke these directly can act in any name."""
NOTIFIER = "notifier"
RENDER = "render"
PROJECT_FOLDER = "project"
"""Holds the project's files in a layer, and in the renderer's image."""


@dataclass(frozen=True)
class Names:
    """An environment's resource names.

    A queue's kind comes before its target, so one IAM pattern covers a kind: `fetch_queue("*")`.
    """

    env: str

    @property
    def prefix(self) -> str:
        return f"scrapeline-{self.env}"

    def fetch_queue(self, target: str) -> str:
        return f"{self.prefix}-fetch-{target}"

    def urgent_queue(self, target: str) -> str:
        return f"{self.prefix}-urgent-{target}"

    def dead_queue(self, target: str) -> str:
        return f"{self.prefix}-dead-{target}"

    @property
    def parse_queue(self) -> str:
        return f"{self.prefix}-parse"

    @property
    def parse_dead_queue(self) -> str:
        return f"{self.prefix}-parse-dead"

    @property
    def submissions_queue(self) -> str:
        return f"{self.prefix}-submissions"

    @property
    def render_queue(self) -> str:
        return f"{self.prefix}-render"

    @property
    def render_service(self) -> str:
        return f"{self.prefix}-renderer"

    @property
    def failed_starts_queue(self) -> str:
        return f"{self.prefix}-failed-starts"

    def dead_queue_of(self, queue: str) -> str:
        """The dead-letter queue of the work queue with this name."""
        if queue in (self.parse_queue, self.render_queue, self.submissions_queue):
            return self.parse_dead_queue
        return self.dead_queue(queue.removeprefix(f"{self.prefix}-").partition("-")[2])

    def function(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def log_group(self, source: str) -> str:
        """Of a function, or of `RENDER`."""
        return f"/ecs/{self.render_service}" if source == RENDER else f"/aws/lambda/{self.function(source)}"

    @property
    def sweep_schedule(self) -> str:
        return "sweep"

    def run_schedule(self, target: str, number: int | str) -> str:
        """The name of one of a target's schedules. One cron line may need several on EventBridge."""
        return f"run.{target}.{number}"

    @property
    def deployment_parameter(self) -> str:
        return f"/scrapeline/{self.env}/deployment"

    def secret_parameter(self, secret: str) -> str:
        return f"/scrapeline/{self.env}/secrets/{secret}"
