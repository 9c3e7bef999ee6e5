"""Who may make which calls. Queues are granted by name pattern, so no policy grows with the targets.

It is plain data, with no CDK, so that the tests can hold each stage to its role.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scrapeline.backends.aws.names import (
    API_NAMES,
    CAPTURES_PREFIX,
    FILES_PREFIX,
    FUNCTION_NAMES,
    RECORDS_PREFIX,
    RENDER,
    Names,
)
from scrapeline.backends.aws.table import INDEX
from scrapeline.infra.arns import Arns
from scrapeline.infra.errors import DeployError
from scrapeline.pipeline.batches import chunks
from scrapeline.storage import request_parts
from scrapeline.storage.revisions import DATASETS_PREFIX
from scrapeline.storage.runs import OPEN_SUBMISSIONS
from scrapeline.storage.submission_keys import SUBMISSION_KEYS
from scrapeline.targets import Target

MOST_NAMED_SECRETS = 250
"""More could outgrow a role's own policy and the ten that CDK moves its statements on to."""
_SECRETS_IN_A_STATEMENT = 10

# What Lambda checks a role for before it creates a mapping.
_CONSUME = "sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes"
_REWRITE = "s3:GetObject s3:PutObject s3:DeleteObject"
# Setting a secret, and the runbook's steps.
_ONLY_BY_HAND = {"ssm:PutParameter", "ssm:AddTagsToResource", "sqs:GetQueueUrl", "sqs:PurgeQueue"}
_ONLY_BY_HAND |= {
    "logs:StartQuery",
    "logs:GetQueryResults",
    "logs:DescribeLogGroups",
    "logs:DescribeQueryDefinitions",
}
_PREFIXES = (CAPTURES_PREFIX, RECORDS_PREFIX, FILES_PREFIX, DATASETS_PREFIX)
_REQUEST_PARTS = f"{CAPTURES_PREFIX}*/{request_parts.FOLDER}"


class Grant(NamedTuple):
    actions: list[str]
    resources: list[str]
    condition: Mapping[str, Mapping[str, str | list[str]]] | None = None
    """As IAM writes it: by operator, and then by key."""


class Permissions:
    def __init__(self, arns: Arns, names: Names, *, table: str, bucket: str) -> None:
        """`table` and `bucket` are ARNs."""
        self._arns, self._names = arns, names
        self._table, self._bucket = table, bucket
        self._fetch_queues = [
            arns.queue(names.fetch_queue("*")),
            arns.queue(names.urgent_queue("*")),
            arns.queue(names.submissions_queue),
        ]
        self._parse_queue = arns.queue(names.parse_queue)
        self._dead_queues = arns.queue(names.dead_queue("*"))
        self._parse_dead_queue = arns.queue(names.parse_dead_queue)
        self._render_queue = arns.queue(names.render_queue)
        self._request_queues = [*self._fetch_queues, self._render_queue]
        self._job_queues = [*self._request_queues, self._parse_queue, self._dead_queues]
        self._all_queues = [*self._job_queues, self._parse_dead_queue]

    def scheduler(self) -> list[Grant]:
        return [
            self._read_and_write_rows(),
            _allow("dynamodb:Query", self._table),
            _allow("sqs:SendMessage", *self._request_queues),
            _allow("s3:PutObject", self._objects(_REQUEST_PARTS)),
            *self._consult_datasets(),
            self._invoke("retry"),
        ]

    def fetcher(self) -> list[Grant]:
        return [
            self._read_and_write_rows(),
            _allow(_CONSUME, *self._fetch_queues),
            _allow("sqs:SendMessage", *self._job_queues),
            _allow("s3:GetObject s3:PutObject", self._objects(CAPTURES_PREFIX)),
            _see_missing_objects(self._bucket),
            self._read_secrets(),
            self._invoke("retry"),
        ]

    def render_task(self, targets: Sequence[Target]) -> list[Grant]:
        """The render task's permissions: of objects it reads only robots.txt files and requests, and of secrets
        only those of `targets`.

        They are narrow because Chromium has no sandbox on Fargate. A wildcard would give it the destinations' secrets.
        """
        secrets = sorted({secret for target in targets for secret in target.secret_names})
        if len(secrets) > MOST_NAMED_SECRETS:
            raise DeployError(
                f"The targets that render use {len(secrets)} secrets, and the render task's role can name "
                f"{MOST_NAMED_SECRETS}. Move some of them to another environment."
            )
        parameters = [self._arns.parameter(self._names.secret_parameter(secret)) for secret in secrets]
        tasks = self._arns.of("ecs", f"task/{self._names.render_service}/*")
        return [
            self._read_and_write_rows(),
            _allow("sqs:ReceiveMessage sqs:DeleteMessage", self._render_queue),
            _allow("sqs:SendMessage", *self._all_queues),
            _allow("s3:PutObject", self._objects(CAPTURES_PREFIX)),
            _allow(
                "s3:GetObject", self._objects(f"{CAPTURES_PREFIX}*/robots/"), self._objects(_REQUEST_PARTS)
            ),
            _see_missing_objects(self._bucket),
            self._invoke("retry"),
            _allow("ecs:GetTaskProtection ecs:UpdateTaskProtection", tasks),
            *(_allow("ssm:GetParameter", *some) for some in chunks(parameters, _SECRETS_IN_A_STATEMENT)),
        ]

    def parser(self) -> list[Grant]:
        return [
            self._read_and_write_rows(),
            _allow(_CONSUME, self._parse_queue),
            _allow("sqs:SendMessage", *self._all_queues),
            _allow("s3:GetObject", *map(self._objects, (CAPTURES_PREFIX, RECORDS_PREFIX, FILES_PREFIX))),
            _allow("s3:PutObject", *map(self._objects, (RECORDS_PREFIX, FILES_PREFIX, _REQUEST_PARTS))),
            self._query_waiting_rows(),
            *self._consult_datasets(),
            self._invoke("retry"),
        ]

    def retry(self) -> list[Grant]:
        return [
            self._read_and_write_rows(),
            self._query_waiting_rows(),
            _allow("sqs:SendMessage", *self._all_queues),
            _allow("dynamodb:DeleteItem", self._table),  # It archives ended submissions.
            _allow("sqs:GetQueueAttributes", self._render_queue),
            _allow(
                "sqs:ReceiveMessage sqs:DeleteMessage sqs:ChangeMessageVisibility",
                self._dead_queues,
                self._parse_dead_queue,
            ),
            _allow("s3:GetObject", self._objects(DATASETS_PREFIX)),  # It logs figures from a run's manifest.
            _see_missing_objects(self._bucket),
            *map(self._invoke, ("scheduler", "retry", "publisher")),
        ]

    def publisher(self) -> list[Grant]:
        bus = self._arns.of("events", "event-bus/default")
        return [
            self._read_and_write_rows(),
            _allow("dynamodb:Query dynamodb:DeleteItem", self._table),
            _allow("s3:GetObject s3:DeleteObject", self._objects(RECORDS_PREFIX)),  # Submissions' expire.
            _allow(_REWRITE, self._objects(DATASETS_PREFIX)),
            _allow("s3:ListBucket", self._bucket),
            _allow("events:PutEvents", bus),
            self._read_secrets(),
        ]

    def notifier(self, secret: str) -> list[Grant]:
        return [_allow("ssm:GetParameter", self._arns.parameter(self._names.secret_parameter(secret)))]

    def operator(self, assets: str, project: Sequence[str], *, api: bool = False) -> list[Grant]:
        """The permissions for `scrapeline --env`. Only `forget` needs to rewrite and delete objects.

        `project` has the keys of the deployed project in the bucket whose ARN is `assets`.
        """
        return [
            *self.retry(),
            self._read_deployment(),
            _allow("s3:GetObject", *(f"{assets}/{key}" for key in project)),
            _see_missing_objects(assets),
            _allow("lambda:GetAccountSettings scheduler:ListSchedules servicequotas:GetServiceQuota", "*"),
            _allow(_REWRITE, *map(self._objects, _PREFIXES)),
            _allow(
                "ssm:GetParameter ssm:PutParameter ssm:AddTagsToResource",
                self._arns.parameter(self._names.secret_parameter("*")),
            ),
            *self._on_call(),
            *(self._examine_api() if api else ()),
        ]

    def api(self, assets: str, project: Sequence[str]) -> list[Grant]:
        """The operator's, less what no route does."""
        grants = (
            grant._replace(actions=[action for action in grant.actions if action not in _ONLY_BY_HAND])
            for grant in self.operator(assets, project, api=True)
        )
        return [grant for grant in grants if grant.actions]

    def submit_api(self) -> list[Grant]:
        """It reads all data but secrets, and writes only the kinds of item that make up a submission.

        A job's key is a hash, so IAM cannot tell a submission's jobs from a run's.
        """
        written = ["job#*", "cohort#*", OPEN_SUBMISSIONS.name, f"{SUBMISSION_KEYS.name}#*"]
        return [
            self._read_deployment(),
            _allow("dynamodb:GetItem dynamodb:BatchGetItem", self._table),
            self._query_waiting_rows(),
            self._write_only("dynamodb:PutItem", written),
            # Only a submission's id goes on after the Z.
            self._write_only("dynamodb:UpdateItem", ["tally#*@*Z-*"]),
            _allow("s3:GetObject", *map(self._objects, _PREFIXES)),
            _see_missing_objects(self._bucket),
            _allow("sqs:SendMessage", *self._request_queues),
            self._invoke("retry"),
        ]

    def api_caller(self, function: str) -> list[Grant]:
        """A URL needs both actions. Without its condition, the second would let a caller forge the event."""
        arn = self._arns.function(self._names.function(function))
        return [
            Grant(
                ["lambda:InvokeFunctionUrl"],
                [arn],
                {"StringEquals": {"lambda:FunctionUrlAuthType": "AWS_IAM"}},
            ),
            Grant(["lambda:InvokeFunction"], [arn], {"Bool": {"lambda:InvokedViaFunctionUrl": "true"}}),
        ]

    def _write_only(self, action: str, partitions: list[str]) -> Grant:
        return Grant(
            [action], [self._table], {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": partitions}}
        )

    def _read_deployment(self) -> Grant:
        return _allow("ssm:GetParameter", self._arns.parameter(self._names.deployment_parameter))

    def _on_call(self) -> list[Grant]:
        """For `logs`, for the checks behind `doctor` and `status`, and for the runbook's steps."""
        arns, names, service = self._arns, self._names, self._names.render_service
        functions = [arns.function(names.function(name)) for name in FUNCTION_NAMES]
        # ECS authorizes ListTasks against a cluster's container instances, even on Fargate.
        of_ecs = (f"service/{service}/{service}", f"task/{service}/*", f"container-instance/{service}/*")
        return [
            _allow("lambda:InvokeFunction lambda:GetFunctionConfiguration", *functions),
            _allow(
                "logs:FilterLogEvents logs:StartQuery logs:GetQueryResults",
                *self._log_groups(*FUNCTION_NAMES, RENDER),
            ),
            _allow(
                "ecs:DescribeServices ecs:DescribeTasks ecs:ListTasks",
                *(arns.of("ecs", resource) for resource in of_ecs),
            ),
            _allow(
                "sqs:GetQueueUrl sqs:GetQueueAttributes sqs:ReceiveMessage sqs:PurgeQueue",
                arns.queue(names.failed_starts_queue),
            ),
            _allow(
                "lambda:ListEventSourceMappings logs:DescribeLogGroups logs:DescribeQueryDefinitions", "*"
            ),
        ]

    def _examine_api(self) -> list[Grant]:
        """Without invoking it, which would let an operator act in another's name."""
        functions = (self._arns.function(self._names.function(name)) for name in API_NAMES)
        return [
            _allow("lambda:GetFunctionConfiguration lambda:GetFunctionUrlConfig", *functions),
            _allow("logs:FilterLogEvents", *self._log_groups(*API_NAMES)),
        ]

    def _log_groups(self, *sources: str) -> list[str]:
        groups = map(self._names.log_group, sources)
        return [self._arns.of("logs", f"log-group:{group}:*") for group in groups]

    def _invoke(self, function: str) -> Grant:
        return _allow("lambda:InvokeFunction", self._arns.function(self._names.function(function)))

    def _read_and_write_rows(self) -> Grant:
        return _allow(
            "dynamodb:GetItem dynamodb:BatchGetItem dynamodb:PutItem dynamodb:UpdateItem", self._table
        )

    def _query_waiting_rows(self) -> Grant:
        return _allow("dynamodb:Query", self._table, f"{self._table}/index/{INDEX}")

    def _consult_datasets(self) -> list[Grant]:
        """Lets a function that makes jobs see which pages are known, and note those that are still listed."""
        return [
            _allow("s3:GetObject", self._objects(DATASETS_PREFIX)),
            _allow("s3:PutObject", self._objects(f"{DATASETS_PREFIX}*-listed/")),
            _see_missing_objects(self._bucket),
        ]

    def _read_secrets(self) -> Grant:
        return _allow("ssm:GetParameter", self._arns.parameter(self._names.secret_parameter("*")))

    def _objects(self, prefix: str) -> str:
        return f"{self._bucket}/{prefix}*"


def _see_missing_objects(bucket: str) -> Grant:
    """Lets S3 answer 404 for an object that has expired. Without this it answers 403."""
    return _allow("s3:ListBucket", bucket)


def _allow(actions: str, *resources: str) -> Grant:
    return Grant(actions.split(), list(resources))
