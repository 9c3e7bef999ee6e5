"""Logs Insights queries, for the detail that would cost too much as metrics."""

from typing import NamedTuple

from aws_cdk.aws_logs import CfnQueryDefinition
from constructs import Construct

from scrapeline.infra.environment import Environment
from scrapeline.infra.stacks.functions import FUNCTIONS, RETRY
from scrapeline.jobs.counts import OUTCOMES


class Query(NamedTuple):
    title: str
    where: str
    steps: tuple[str, ...]
    sweep_log_only: bool = False
    """Its lines are all in the sweep's log, so the others need not be scanned and paid for."""

    def lines(self, target: str | None = None) -> list[str]:
        return [f"filter {self.where}" + (f' and target = "{target}"' if target else ""), *self.steps]

    def log_groups(self, environment: Environment) -> list[str]:
        names = environment.names
        groups = [
            f"/aws/lambda/{names.function(spec.name)}"
            for spec in ([RETRY] if self.sweep_log_only else FUNCTIONS)
        ]
        return groups + [f"/ecs/{names.render_service}"] * (environment.renders and not self.sweep_log_only)


def _latest(fields: str) -> str:
    return "stats " + ", ".join(f"latest({field}) as last_{field}" for field in fields.split())


_WORK, _RUN = 'message = "work"', 'message = "run_signals"'
_BY_OUTCOME = "stats " + ", ".join(f"sum(n.{outcome}) as {outcome}" for outcome in OUTCOMES)
_NEWEST = ("sort @timestamp desc", "limit 100")

TARGETS = Query(
    "Targets",
    'message = "target_vitals"',
    (f"{_latest('state backlog data_age overdue paused held')} by target", "sort target"),
    sweep_log_only=True,
)
RUNS = Query(
    "Runs",
    _RUN,
    (
        _latest("state jobs records dead_letters jobs_per_second bytes_stored cost cost_per_record")
        + " by run",
        "sort run desc",
    ),
    sweep_log_only=True,
)
EXTRACTION = Query(
    "Extraction by run",
    _RUN,
    (f"{_latest('invalid_rate mismatch_rate duplicate_rate completeness')} by run", "sort run desc"),
    sweep_log_only=True,
)
RETRIES = Query(
    "Retries by run",
    _RUN,
    (f"{_latest('retry_rate retry_success_rate attempts_per_success')} by run", "sort run desc"),
    sweep_log_only=True,
)
OUTCOMES_OVER_TIME = Query("Fetches by outcome", _WORK, (f"{_BY_OUTCOME} by bin(5m)",))
PROXY_GROUPS = Query("Fetches by proxy group", _WORK, (f"{_BY_OUTCOME} by target, proxy_group",))
TIME_IN_QUEUE = Query(
    "Time in queue",
    _WORK,
    (
        "stats sum(n.wait_ms) / sum(n.waits) / 1000 as queue_seconds, "
        "sum(n.latency_ms) / sum(n.timed) / 1000 as latency_seconds by target, bin(1h)",
        "sort queue_seconds desc",
    ),
)
RENDERER = Query(
    "Renderer saturation",
    f"{_WORK} and n.renders > 0",
    ("stats sum(n.render_wait_ms) / (sum(n.render_wait_ms) + sum(n.render_ms)) as saturation by bin(5m)",),
)
DEAD_LETTERS = Query(
    "Dead letters by cause",
    'message = "job_dead"',
    ("stats count(*) as jobs, latest(url) as example by target, failure", "sort jobs desc"),
)
PARSER_VERSIONS = Query(
    "Failures by parser version",
    'failure in ["parser_mismatch", "parser_error", "invalid"]',
    ("stats count(*) as jobs by target, page, parser_version, failure", "sort jobs desc"),
)
ONE_JOB = Query(
    "One job or trace",
    '@message like "PASTE_THE_ID"',
    ("fields @timestamp, message, job_id, failure, url, detail, worker", *_NEWEST),
)
ERRORS = Query(
    "Errors",
    r'(level = "ERROR" or @message like /\[ERROR\]|Task timed out|Status: (error|timeout)/)',
    ("fields @timestamp, @log, target, @message", *_NEWEST),
)
SAVED = (
    TARGETS,
    RUNS,
    EXTRACTION,
    RETRIES,
    OUTCOMES_OVER_TIME,
    PROXY_GROUPS,
    TIME_IN_QUEUE,
    RENDERER,
    DEAD_LETTERS,
    PARSER_VERSIONS,
    ONE_JOB,
    ERRORS,
)


def save_queries(scope: Construct, environment: Environment) -> None:
    queries = Construct(scope, "Queries")
    for query in SAVED:
        CfnQueryDefinition(
            queries,
            query.title,
            name=f"{environment.names.prefix}/{query.title}",
            query_string="\n| ".join(query.lines()),
            log_group_names=query.log_groups(environment),
        )
