"""The part of an environment that its targets share: the functions, the shared queues and the sweep."""

from dataclasses import replace
from functools import partial

from aws_cdk import CfnOutput, Duration
from aws_cdk import aws_ecs as ecs
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_lambda_destinations as destinations
from aws_cdk import aws_scheduler as scheduler
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_ssm as ssm
from constructs import Construct

from scrapeline.functions.metrics import namespace_of
from scrapeline.infra.bundling.bundle import Bundle
from scrapeline.infra.environment import Environment
from scrapeline.infra.stacks.alarms import Alarms
from scrapeline.infra.stacks.api import add_api
from scrapeline.infra.stacks.base import EnvironmentStack
from scrapeline.infra.stacks.dashboard import Dashboard
from scrapeline.infra.stacks.data import DataStack
from scrapeline.infra.stacks.functions import (
    FETCHER,
    PUBLISHER,
    RETRY,
    SCHEDULER,
    ProjectLayers,
    add_function,
    parser_for,
)
from scrapeline.infra.stacks.log_queries import save_queries
from scrapeline.infra.stacks.network import existing_network
from scrapeline.infra.stacks.notifier import NOTIFIER_SPEC, subscribe
from scrapeline.infra.stacks.permissions import Grant
from scrapeline.infra.stacks.queues import WorkQueue, dead_letter_queue
from scrapeline.jobs.stored import FORMAT
from scrapeline.monitoring.costs import TASK_VCPUS
from scrapeline.version import code_version


class PipelineStack(EnvironmentStack):
    def __init__(self, scope: Construct, environment: Environment, data: DataStack, bundle: Bundle) -> None:
        super().__init__(
            scope, environment, "pipeline", description="scrapeline: functions and shared queues"
        )
        self._environment, self._data = environment, data
        names = environment.names
        permissions = data.permissions_in(self)

        project = ProjectLayers(self, environment, bundle)
        function = partial(
            add_function,
            self,
            environment=environment,
            bundle=bundle,
            layers=project.layers,
            variables=worker_variables(self, environment, data),
        )
        start_run = function(SCHEDULER, permissions=permissions.scheduler())
        fetcher = function(
            replace(FETCHER, memory_mb=environment.fetcher_mb), permissions=permissions.fetcher()
        )
        parsing = parser_for(environment.targets)
        parser = function(parsing, permissions=permissions.parser())
        sweep = function(RETRY, permissions=permissions.retry())
        publisher = function(PUBLISHER, permissions=permissions.publisher())
        if network := existing_network(self, environment.settings):
            # Their requests are those of start functions, for pages, and to destinations.
            for requester in (start_run, fetcher, publisher):
                network.attach(requester)
        if environment.renders:
            self._have_ecs_make_its_role()

        dead_letters = dead_letter_queue(self, "ParseDead", names.parse_dead_queue)
        WorkQueue(
            self,
            "Submissions",
            name=names.submissions_queue,
            dead_letters=dead_letters,
            worker=fetcher.function_name,
            worker_timeout_seconds=FETCHER.timeout_seconds,
            workers=environment.submission_fetchers,
        )
        WorkQueue(
            self,
            "Parse",
            name=names.parse_queue,
            dead_letters=dead_letters,
            worker=parser.function_name,
            worker_timeout_seconds=parsing.timeout_seconds,
            workers=environment.settings.parsers,
        )

        # Lambda drops an asynchronous event that keeps failing, unless it has somewhere to put it.
        failed_starts = dead_letter_queue(self, "FailedStarts", environment.failed_starts_queue)
        start_run.configure_async_invoke(
            max_event_age=Duration.hours(1), on_failure=destinations.SqsDestination(failed_starts)
        )
        # The next minute's sweep takes up whatever these left.
        for repeated in (sweep, publisher):
            repeated.configure_async_invoke(max_event_age=Duration.minutes(1), retry_attempts=0)
        self._add_schedules(start_run, sweep, failed_starts)
        self.alarms = Alarms(self, environment)
        if secret := environment.settings.notify_secret:
            notifier = function(NOTIFIER_SPEC, layers=[], permissions=permissions.notifier(secret))
            subscribe(self, notifier, self.alarms.topic, names)
            if network:
                network.attach(notifier)
        Dashboard(self, environment)
        save_queries(self, environment)

        self.api = add_api(self, function, permissions, project) if environment.settings.api else None

        self._describe_deployment(project)
        operator = iam.ManagedPolicy(
            self,
            "Operator",
            description=f"Lets its holder run scrapeline --env {names.env}",
            statements=self.statements(
                permissions.operator(
                    project.bucket.bucket_arn, list(project.keys.values()), api=environment.settings.api
                )
            ),
        )
        CfnOutput(self, "OperatorPolicy", value=operator.managed_policy_arn)

    def _have_ecs_make_its_role(self) -> None:
        """Adds an empty cluster, which is free, a stack ahead of the render service.

        ECS makes its service-linked role with an account's first cluster, but too late for the capacity
        providers of that cluster. A role in the template would fail in an account that has one.
        """
        ecs.CfnCluster(self, "LinkedRoleCluster", cluster_name=f"{self._environment.names.prefix}-empty")

    def _describe_deployment(self, project: ProjectLayers) -> None:
        """Stores the parameter from which `scrapeline --env` learns the resources, and where the targets are."""
        settings = self._environment.settings
        deployment = {
            "format": FORMAT,
            "version": code_version(),
            "table": self._data.table.table_name,
            "bucket": self._data.bucket.bucket_name,
            "queue_url_base": _queue_url_base(self),
            "active_targets": settings.active_targets,
            "retention_days": settings.retention_days,
            "schedules_armed": settings.arm_schedules,
            "api": settings.api,
            "submission_fetchers": settings.submission_fetchers or 0,
            "notify_secret": settings.notify_secret,
            "kms_key": settings.kms_key,
            "tags": settings.tags,
            "needs": {
                "concurrency": self._environment.concurrency,
                "vcpus": settings.render_tasks * TASK_VCPUS if self._environment.renders else 0,
                "spot": settings.render_spot,
            },
            "project": {"bucket": project.bucket.bucket_name, **project.keys},
        }
        ssm.StringParameter(
            self,
            "Deployment",
            parameter_name=self._environment.names.deployment_parameter,
            string_value=self.to_json_string(deployment),
        )

    def _add_schedules(
        self, start_run: lambda_.IFunction, sweep: lambda_.IFunction, failed_starts: sqs.IQueue
    ) -> None:
        """The group and the role of all schedules, and the one schedule that is always on."""
        group = scheduler.CfnScheduleGroup(self, "Schedules", name=self._environment.schedule_group)
        group_arn = self.format_arn(service="scheduler", resource="schedule-group", resource_name=group.name)
        own_schedules = {"StringEquals": {"aws:SourceAccount": self.account, "aws:SourceArn": group_arn}}
        statements = self.statements(
            [
                Grant(["lambda:InvokeFunction"], [start_run.function_arn, sweep.function_arn]),
                Grant(["sqs:SendMessage"], [failed_starts.queue_arn]),
            ]
        )
        role = iam.Role(
            self,
            "ScheduleRole",
            role_name=self._environment.schedule_role(self.region),
            assumed_by=iam.ServicePrincipal("scheduler.amazonaws.com", conditions=own_schedules),
            inline_policies={"invoke": iam.PolicyDocument(statements=statements)},
        )
        scheduler.CfnSchedule(
            self,
            "Sweep",
            name=self._environment.names.sweep_schedule,
            group_name=group.ref,
            schedule_expression="rate(1 minute)",
            state="ENABLED",
            flexible_time_window=scheduler.CfnSchedule.FlexibleTimeWindowProperty(mode="OFF"),
            target=scheduler.CfnSchedule.TargetProperty(
                arn=sweep.function_arn,
                role_arn=role.role_arn,
                input="{}",
                retry_policy=scheduler.CfnSchedule.RetryPolicyProperty(
                    maximum_event_age_in_seconds=60, maximum_retry_attempts=0
                ),
            ),
        )


def worker_variables(stack: EnvironmentStack, environment: Environment, data: DataStack) -> dict[str, str]:
    names, settings = environment.names, environment.settings
    return {
        "SCRAPELINE_ENV": names.env,
        "SCRAPELINE_TABLE": data.table.table_name,
        "SCRAPELINE_BUCKET": data.bucket.bucket_name,
        "SCRAPELINE_QUEUE_URL_BASE": _queue_url_base(stack),
        "SCRAPELINE_ACTIVE_TARGETS": str(settings.active_targets),
        "SCRAPELINE_RETENTION_DAYS": str(settings.retention_days),
        "SCRAPELINE_SCHEDULES_ARMED": str(settings.arm_schedules).lower(),
        "SCRAPELINE_SUBMISSION_FETCHERS": str(settings.submission_fetchers or 0),
        "POWERTOOLS_METRICS_NAMESPACE": namespace_of(names.env),
        **({"SCRAPELINE_NOTIFY_SECRET": settings.notify_secret} if settings.notify_secret else {}),
    }


def _queue_url_base(stack: EnvironmentStack) -> str:
    # A list of the queues' URLs would outgrow the 4 KB that a function's variables may take.
    return f"https://sqs.{stack.region}.{stack.url_suffix}/{stack.account}"
