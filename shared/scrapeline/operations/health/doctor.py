"""Checks what a run depends on besides its target's file."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scrapeline.operations.command_lines import deploy_command
from scrapeline.operations.errors import for_the_operator
from scrapeline.operations.faults import check_up
from scrapeline.operations.figures import size
from scrapeline.operations.health.damage import damage_to
from scrapeline.operations.health.databases import table_problems
from scrapeline.operations.preflight import check_browser, missing_extras, unfit_channel, unfit_secrets
from scrapeline.operations.text import one_line
from scrapeline.operations.workspace import DeployedWorkspace, open_deployment, open_workspace, state_folder
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import MissingPermission, Secrets, StoreError, UnknownEnvironment
from scrapeline.renderer.errors import RendererSetupError
from scrapeline.storage.target_states import TARGET_STATES
from scrapeline.targets import Project, Target, TargetError
from scrapeline.targets.prices import PRICES_FILE, load_prices
from scrapeline.targets.units import HOUR
from scrapeline.version import code_version

if TYPE_CHECKING:
    from scrapeline.operations.workspace import Deployment

_LEAST_FREE_BYTES = 10**9


class Severity(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class DoctorFinding(NamedTuple):
    check: str
    verdict: Severity
    detail: str


def examine(folder: Path | None, env: str | None) -> Iterator[DoctorFinding]:
    """Without a folder, a deployment's targets are compared with none."""
    return _examine_deployed(folder, env) if env else _examine_here(folder or Path())


def _examine_here(folder: Path) -> Iterator[DoctorFinding]:
    with open_workspace(folder) as workspace:
        free = shutil.disk_usage(state_folder(folder)).free
        yield _judged(
            "store",
            free >= _LEAST_FREE_BYTES,
            f"It opens, and its disk has {size(free)} free.",
            "Free some space.",
        )
        targets: list[Target] = []
        yield from _load(workspace.pipeline.project, targets)
        yield from _secrets(targets, workspace.pipeline.backend.secrets)
        yield from _datasets(workspace.pipeline, str(state_folder(folder) / "store.db"))
        yield from _databases(workspace.pipeline, targets, connects=True)
    for problem in dict.fromkeys(problem for target in targets for problem in missing_extras(target)):
        yield DoctorFinding("extras", Severity.PROBLEM, problem)
    if renders := next((target for target in targets if target.renders), None):
        try:
            check_browser(renders)
            yield DoctorFinding("browser", Severity.OK, "There is one to render with.")
        except RendererSetupError as error:
            yield DoctorFinding("browser", Severity.PROBLEM, str(error))


def _examine_deployed(folder: Path | None, env: str) -> Iterator[DoctorFinding]:
    with ExitStack() as resources:
        try:
            deployment = resources.enter_context(open_deployment(env))
            yield DoctorFinding("credentials", Severity.OK, f"Signed in as {deployment.caller()}.")
        except (StoreError, UnknownEnvironment) as error:
            check = "credentials" if isinstance(error, StoreError) else "environment"
            yield DoctorFinding(check, Severity.PROBLEM, for_the_operator(error))
            return
        targets: list[Target] = []
        yield from _load(deployment.project, targets)
        if folder:
            yield _compare(folder, deployment.project, env)
        yield _version(deployment)
        workspace = DeployedWorkspace(deployment)
        checks: dict[str, Callable[[], Iterator[DoctorFinding]]] = {
            "table": lambda: _table(deployment),
            "datasets": lambda: _datasets(workspace.pipeline, deployment.resources.table),
            "databases": lambda: _databases(workspace.pipeline, targets, connects=False),
            "secrets": lambda: _secrets(
                targets, deployment.backend.secrets, deployment.backend.notify_secret
            ),
            "lambda quota": lambda: _lambda_quota(deployment),
            "fargate quota": lambda: _fargate_quota(deployment),
            "schedules": lambda: _schedules(deployment, targets),
            "failed starts": lambda: _failed_starts(deployment),
            "functions": lambda: _functions(workspace),
            "api": lambda: _api(deployment, workspace.pipeline.clock.now()),
        }
        for check, findings in checks.items():
            try:
                yield from findings()
            except StoreError as error:
                yield DoctorFinding(
                    check, Severity.PROBLEM, f"It could not be checked. {for_the_operator(error)}"
                )


def _load(project: Project, targets: list[Target]) -> Iterator[DoctorFinding]:
    """Loads each target into `targets`, and reports those that fail."""
    problems = []
    for name in project.names():
        try:
            targets.append(project.target(name))
        except TargetError as error:
            problems += error.problems
    try:
        load_prices(project.root)
    except TargetError as error:
        problems += error.problems
    yield from _each_or_ok("targets", problems, "Each of them loads.")


def _secrets(
    targets: list[Target], secrets: Secrets, notify_secret: str | None = None
) -> Iterator[DoctorFinding]:
    problems = [
        f"{target.name}: {problem}" for target in targets for problem in unfit_secrets(target, secrets)
    ]
    if notify_secret:
        problems += unfit_channel("notify_secret", notify_secret, secrets)
    return _each_or_ok("secrets", problems, "Each that a target names is set.")


def _compare(folder: Path, deployed: Project, env: str) -> DoctorFinding:
    if not (folder / "targets").is_dir():
        detail = (
            f"{folder.resolve()} has no targets/ to compare the deployed ones with. Name it with --project."
        )
        return DoctorFinding("deployment", Severity.WARNING, detail)
    patterns = ("targets/**/*.toml", "parsers/**/*.py", PRICES_FILE)
    there = {file.relative_to(deployed.root) for file in deployed.root.rglob("*") if file.is_file()}
    here = {file.relative_to(folder) for pattern in patterns for file in folder.glob(pattern)}
    here = {file for file in here if not any(part.startswith(".") for part in file.parts)}
    differences = [f"{file} is not deployed" for file in sorted(here - there)]
    for file in sorted(there):
        if not (folder / file).is_file():
            differences.append(f"{file} is deployed, and is not here")
        elif (folder / file).read_bytes() != (deployed.root / file).read_bytes():
            differences.append(f"{file} differs")
    if not differences:
        return DoctorFinding("deployment", Severity.OK, "The deployed targets are the ones here.")
    fix = f"To deploy, in the folder with cdk.json: {deploy_command(folder, env)}"
    return DoctorFinding("deployment", Severity.PROBLEM, f"{'; '.join(differences)}. {fix}")


def _version(deployment: "Deployment") -> DoctorFinding:
    if deployment.version == code_version():
        return DoctorFinding("version", Severity.OK, f"{deployment.version} is deployed, as it is here.")
    deployed = deployment.version or "An earlier release"
    detail = f"{deployed} is deployed, and this is {code_version()}. Deploy this one, or install that one."
    return DoctorFinding("version", Severity.WARNING, detail)


def _functions(workspace: DeployedWorkspace) -> Iterator[DoctorFinding]:
    faults, gaps = check_up(workspace)
    for fault in faults:
        detail = f"{fault.target}: {fault.explanation}" if fault.target else fault.explanation
        yield DoctorFinding("functions", Severity.PROBLEM, detail)
    yield from (DoctorFinding("functions", Severity.WARNING, gap) for gap in gaps)
    if not (faults or gaps):
        yield DoctorFinding(
            "functions", Severity.OK, "Each starts and is switched on, and none keeps failing."
        )


def _api(deployment: "Deployment", now: float) -> Iterator[DoctorFinding]:
    """An operator may not invoke these functions, so their logs must tell whether they work."""
    for name, (url, auth_type) in deployment.account.api_urls().items() if deployment.has_api else ():
        since = max(now - HOUR, deployment.account.deployed_at(name))
        if auth_type != "AWS_IAM":
            detail = (
                f"{url} has the auth type {auth_type}, so it refuses all. Set it back to AWS_IAM in Lambda."
            )
            yield DoctorFinding("api", Severity.PROBLEM, detail)
        elif error := next(deployment.logs.failures(name, since), None):
            said = one_line(str(error.fields.get("detail") or error.message), 300)
            yield DoctorFinding(
                "api", Severity.WARNING, f"The {name} function has failed in the last hour: {said}"
            )
        else:
            yield DoctorFinding(
                "api", Severity.OK, f"The {name} function is at {url}, and has logged no error lately."
            )


def _failed_starts(deployment: "Deployment") -> Iterator[DoctorFinding]:
    try:
        waiting = deployment.account.failed_starts()
    except MissingPermission as error:  # Version 0.1's policy leaves this queue out.
        yield DoctorFinding("failed starts", Severity.WARNING, f"It could not be checked. {error}")
        return
    detail = f"The queue {deployment.names.failed_starts_queue} holds {waiting:,}."
    yield _judged("failed starts", not waiting, detail, "The runbook says how to read and empty it.")


def _table(deployment: "Deployment") -> Iterator[DoctorFinding]:
    TARGET_STATES.register(deployment.backend.documents).all()
    yield DoctorFinding("table", Severity.OK, f"{deployment.resources.table} can be read.")


def _datasets(pipeline: Pipeline, store: str) -> Iterator[DoctorFinding]:
    problems = [problem for name in pipeline.project.names() for problem in damage_to(pipeline, name, store)]
    yield from _each_or_ok("datasets", problems, "The recent ones can be read.")


def _databases(pipeline: Pipeline, targets: list[Target], *, connects: bool) -> Iterator[DoctorFinding]:
    if any(target.load for target in targets):
        problems = [
            each for target in targets for each in table_problems(pipeline, target, connects=connects)
        ]
        is_well = "Each can be reached, and no table is behind." if connects else "No load has failed."
        yield from _each_or_ok("databases", problems, is_well)


def _lambda_quota(deployment: "Deployment") -> Iterator[DoctorFinding]:
    has, needs = deployment.account.lambda_concurrency(), deployment.needs.concurrency
    detail = f"The account may run {has:,} functions at once, and the environment runs up to {needs:,}."
    yield _judged(
        "lambda quota", has >= needs, detail, "Ask for more in Service Quotas, or lower active_targets."
    )


def _fargate_quota(deployment: "Deployment") -> Iterator[DoctorFinding]:
    if needs := deployment.needs.vcpus:
        has = deployment.account.fargate_vcpus(spot=deployment.needs.spot)
        detail = f"The account may run {has:,} vCPUs, and the renderer takes up to {needs:,}."
        yield _judged(
            "fargate quota", has >= needs, detail, "Ask for more in Service Quotas, or lower render_tasks."
        )


def _schedules(deployment: "Deployment", targets: list[Target]) -> Iterator[DoctorFinding]:
    is_on, are_armed = deployment.account.schedules(), deployment.resources.schedules_armed
    scheduled = [target.name for target in targets if target.schedule]
    fix = "is switched off or missing. Switch it on in EventBridge Scheduler; a deploy does not undo that."
    problems = []
    for name in scheduled if are_armed else ():
        own = [
            on
            for schedule, on in is_on.items()
            if schedule.startswith(deployment.names.run_schedule(name, ""))
        ]
        if not (own and all(own)):
            problems.append(f"The schedule of {name} {fix}")
    yield from _each_or_ok("schedules", problems, "Each target's that should fire is switched on.")
    if scheduled and not are_armed:
        detail = (
            "No target's schedule fires here. Set arm_schedules = true in environments.toml if they should."
        )
        yield DoctorFinding("schedules", Severity.WARNING, detail)


def _judged(check: str, is_well: bool, detail: str, fix: str) -> DoctorFinding:
    return (
        DoctorFinding(check, Severity.OK, detail)
        if is_well
        else DoctorFinding(check, Severity.PROBLEM, f"{detail} {fix}")
    )


def _each_or_ok(check: str, problems: list[str], otherwise: str) -> Iterator[DoctorFinding]:
    yield from (DoctorFinding(check, Severity.PROBLEM, problem) for problem in problems)
    if not problems:
        yield DoctorFinding(check, Severity.OK, otherwise)
