"""The Lambda functions, each with a role and a log group of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

from aws_cdk import Annotations, Duration, RemovalPolicy
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from aws_cdk.aws_s3_assets import Asset
from constructs import Construct

from scrapeline.backends.aws.names import PROJECT_FOLDER
from scrapeline.infra.bundling.assets import files_asset, function_code
from scrapeline.infra.bundling.bundle import Bundle
from scrapeline.infra.bundling.files import Files
from scrapeline.infra.bundling.platforms import LAMBDA_PYTHON
from scrapeline.infra.environment import Environment
from scrapeline.infra.stacks.base import stack_of
from scrapeline.infra.stacks.permissions import Grant
from scrapeline.monitoring.costs import PARSER_MB, PUBLISHER_MB, SMALL_FETCHER_MB, SWEEP_MB
from scrapeline.targets import Target


@dataclass(frozen=True)
class FunctionSpec:
    name: str
    timeout_seconds: int
    memory_mb: int
    loops: bool
    """Whether its messages lead back to it. Lambda would stop such a chain, and so a pagination, at 16."""
    folder: str | None = None
    """In `functions/`. By default it is the name."""


# The end of the jobs that it has seeded prompts a sweep, which calls it again while there is more to seed.
SCHEDULER = FunctionSpec("scheduler", timeout_seconds=300, memory_mb=512, loops=True)
FETCHER = FunctionSpec("fetcher", timeout_seconds=300, memory_mb=SMALL_FETCHER_MB, loops=True)
# Processor time comes with memory, and parsing is the stage that needs it.
PARSER = FunctionSpec("parser", timeout_seconds=300, memory_mb=PARSER_MB, loops=True)
RETRY = FunctionSpec("retry", timeout_seconds=120, memory_mb=SWEEP_MB, loops=True)
PUBLISHER = FunctionSpec("publisher", timeout_seconds=300, memory_mb=PUBLISHER_MB, loops=False)
FUNCTIONS = (SCHEDULER, FETCHER, PARSER, RETRY, PUBLISHER)
_BESIDE_A_PAGE = 180
"""Seconds for a second try and for storing, and a minute and a half in which pages may be begun."""


def parser_for(targets: Sequence[Target]) -> FunctionSpec:
    """All targets share the parser, so it gets the time of the one that needs most."""
    longest = max((ceil(target.limits.parse_time) for target in targets), default=0)
    return replace(PARSER, timeout_seconds=max(PARSER.timeout_seconds, longest + _BESIDE_A_PAGE))


class ProjectLayers(Construct):
    """The project, apart from the functions' code, so that an edit to it uploads little."""

    def __init__(self, scope: Construct, environment: Environment, bundle: Bundle) -> None:
        super().__init__(scope, "Project")
        self._prefix, project = environment.names.prefix, bundle.project
        self.layers: list[lambda_.ILayerVersion] = []
        self._add_layer("targets", project.definitions)
        download = files_asset(self, "Download", project.definitions)
        self.bucket = download.bucket
        self.keys = {"key": download.s3_object_key}
        """What the command line downloads, under its name in the deployment's parameter."""
        if project.data:
            self.keys["data_key"] = self._add_layer("data", project.data).s3_object_key

    def _add_layer(self, name: str, files: Files) -> Asset:
        # In a folder, since Lambda gives a meaning to some at the top of a layer, such as bin/ and extensions/.
        asset = files_asset(self, f"{name.title()}Files", files, under=f"{PROJECT_FOLDER}/")
        Annotations.of(asset).acknowledge_warning(
            "@aws-cdk/aws-lambda:codeFromBucketObjectVersionNotSpecified", "The key changes with the content."
        )
        code = lambda_.Code.from_bucket_v2(asset.bucket, asset.s3_object_key)
        self.layers.append(
            lambda_.LayerVersion(self, name.title(), layer_version_name=f"{self._prefix}-{name}", code=code)
        )
        return asset


def add_function(
    scope: Construct,
    spec: FunctionSpec,
    *,
    environment: Environment,
    bundle: Bundle,
    layers: Sequence[lambda_.ILayerVersion],
    variables: Mapping[str, str],
    permissions: Sequence[Grant],
) -> lambda_.Function:
    parts = Construct(scope, spec.name.title())
    name, folder = environment.names.function(spec.name), spec.folder or spec.name
    log_group = logs.CfnLogGroup(
        parts,
        "Logs",
        log_group_name=f"/aws/lambda/{name}",
        retention_in_days=environment.settings.log_retention_days,
        kms_key_id=environment.settings.kms_key,
    )
    log_group.apply_removal_policy(RemovalPolicy.DESTROY)
    write_logs = Grant(["logs:CreateLogStream", "logs:PutLogEvents"], [log_group.attr_arn])
    return lambda_.Function(
        parts,
        "Function",
        function_name=name,
        handler=f"scrapeline.functions.{folder}.handler.handle",
        code=function_code(bundle.functions[folder]),
        layers=layers,
        runtime=lambda_.Runtime(f"python{LAMBDA_PYTHON}", lambda_.RuntimeFamily.PYTHON),
        architecture=lambda_.Architecture.ARM_64,
        timeout=Duration.seconds(spec.timeout_seconds),
        memory_size=spec.memory_mb,
        recursive_loop=lambda_.RecursiveLoop.ALLOW if spec.loops else lambda_.RecursiveLoop.TERMINATE,
        # The role that CDK would make may write to every log group in the account.
        role=iam.Role(parts, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com")),
        initial_policy=stack_of(scope).statements([write_logs, *permissions]),
        environment={
            **variables,
            "SCRAPELINE_PROJECT_FOLDER": f"/opt/{PROJECT_FOLDER}",
            "POWERTOOLS_SERVICE_NAME": spec.name,
        },
    )
