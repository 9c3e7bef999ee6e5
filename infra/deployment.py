"""Turns a project into the stacks of one environment."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aws_cdk import Annotations, Stack, Stage
from constructs import Construct

from scrapeline.backends.aws.names import Names
from scrapeline.infra.bundling.bundle import Bundle, plan_bundle
from scrapeline.infra.bundling.platforms import lambda_platform, this_machine
from scrapeline.infra.environment import Environment
from scrapeline.infra.errors import DeployError
from scrapeline.infra.removal import CONSENT, CannotLook, check_targets_remain
from scrapeline.infra.settings import load_settings
from scrapeline.infra.stacks.data import DataStack
from scrapeline.infra.stacks.pipeline import PipelineStack
from scrapeline.infra.stacks.renderer import RenderStack
from scrapeline.infra.stacks.targets import TargetStack, spread_over_stacks
from scrapeline.targets import Project


class Stacks(NamedTuple):
    data: DataStack
    pipeline: PipelineStack


def add_stacks(scope: Construct, project: Path, env: str, *, is_a_guess: bool = False) -> Stacks:
    """`scope` must have no children yet. `is_a_guess` says that the user has named no project."""
    rehearsing = scope.node.try_get_context("rehearsal") == "true"
    folder = project.expanduser().resolve()
    environment = _load_environment(folder, env, rehearsing)
    warnings = {}
    if not rehearsing and scope.node.try_get_context(CONSENT) not in ("true", True):
        try:
            check_targets_remain(_as_placed(environment, scope), folder)
        except CannotLook as error:
            if is_a_guess:
                raise DeployError(f"{error} Name the project with -c project=DIR.") from None
            warnings["targetsNotCompared"] = str(error)
    platform = this_machine() if rehearsing else lambda_platform()
    settings = environment.settings
    bundle = plan_bundle(
        folder, environment.targets, platform, api=settings.api, notifier=bool(settings.notify_secret)
    )

    # While the pipeline uses the table and the bucket, CloudFormation then refuses to delete or replace them.
    scope.node.set_context("@aws-cdk/core:defaultCrossStackReferences", "strong")
    # `cdk init` sets this in a new app. CDK would then add a second log group of the same name to each function.
    scope.node.set_context("@aws-cdk/aws-lambda:useCdkManagedLogGroup", False)
    data = DataStack(scope, environment)
    pipeline = PipelineStack(scope, environment, data, bundle)
    RenderStack(scope, environment, data, bundle).add_stack_dependency(pipeline)
    for number, targets in enumerate(spread_over_stacks(environment.targets)):
        TargetStack(scope, environment, number, targets).add_stack_dependency(pipeline)
    _warn(pipeline, warnings | _slow_starts(bundle))
    return Stacks(data, pipeline)


def _load_environment(folder: Path, name: str, rehearsing: bool) -> Environment:
    if not (folder / "targets").is_dir():
        raise DeployError(f"{folder} has no targets/ folder. Name the project with -c project=DIR.")
    project = Project(folder)
    settings = load_settings(folder, name)
    if rehearsing:
        settings = settings.model_copy(update={"account": None, "region": None})  # the mock has its own
    environment = Environment(Names(name), settings, [project.target(target) for target in project.names()])
    _check_secrets_are_apart(environment)
    return environment


def _check_secrets_are_apart(environment: Environment) -> None:
    """The render task has no sandbox, so it must be given no secret of a database, a channel or a webhook."""
    settings, targets = environment.settings, environment.targets
    given = {
        name: f"targets/{each.name}.toml" for each in targets if each.renders for name in each.secret_names
    }
    if settings.render_cdp_secret:
        given[settings.render_cdp_secret] = "render_cdp_secret"
    kept = {
        name: f"{key} in targets/{each.name}.toml"
        for each in targets
        for key, name in each.destination_secrets.items()
    }
    if settings.notify_secret:
        kept[settings.notify_secret] = "notify_secret"
    for name in sorted(given.keys() & kept.keys()):
        raise DeployError(
            f"The secret {name!r} is that of {kept[name]}, and {given[name]} would give it to the render task, "
            "which has no sandbox. Give each purpose a secret of its own."
        )


def _as_placed(environment: Environment, scope: Construct) -> Environment:
    """With the account and the region that its stacks take from their stage, where the settings name none."""
    if (stage := Stage.of(scope)) is None:
        return environment
    settings = environment.settings
    place = {"account": settings.account or stage.account, "region": settings.region or stage.region}
    return replace(environment, settings=settings.model_copy(update=place))


def _slow_starts(bundle: Bundle) -> dict[str, str]:
    if bundle.platform.interpreter is None:
        version = bundle.platform.python_version
        return {
            "notPrecompiled": f"Python {version} is not installed, so the functions' code is not precompiled "
            f"and will start more slowly. Install it with `uv python install {version}`."
        }
    return {
        f"noRoomForBytecode-{name}": f"To fit Lambda's limit, the {name} function goes without the bytecode of "
        f"{', '.join(code.uncompiled)}, and will start more slowly."
        for name, code in bundle.functions.items()
        if code.uncompiled
    }


def _warn(stack: Stack, warnings: dict[str, str]) -> None:
    for id, message in warnings.items():
        Annotations.of(stack).add_warning_v2(f"scrapeline:{id}", message)
