"""Fixtures for all tests. No test may reach AWS, whatever credentials the machine has."""

import functools
import gc
import os
import sys
from contextlib import closing

import botocore.session
import pytest
from hypothesis import settings

from scrapeline.cli import arguments
from scrapeline.operations.health import diagnose, status
from tests.support.forks import ForkServer
from tests.support.nursery import grow
from tests.support.rig_workspace import RigWorkspace
from tests.support.site import Site
from tests.support.workspace import ProjectFolder

pytest_plugins = ["tests.support.tiers"]

for name in {name for name in os.environ if name.startswith(("AWS_", "SCRAPELINE_"))} - {
    "SCRAPELINE_CHROMIUM"
}:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


# Each new session would read and parse the descriptions of AWS's services again.
botocore.session.create_loader = functools.cache(botocore.session.create_loader)
# Defining every command takes longer than running most.
arguments.build = functools.cache(arguments.build)
# No test cuts the power, and waiting for the disk is a tenth of a short run.
os.fsync = lambda file: None
# As the command does. Imports and those descriptions are many objects, and hardly any is garbage.
gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def forked_sandboxes():
    with closing(ForkServer()) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("scrapeline.launcher.subprocess", server)
        yield


@pytest.fixture
def site():
    with Site() as serving:
        yield serving


@pytest.fixture
def workspace(tmp_path, site, capsysbinary, pytestconfig):
    with ProjectFolder(tmp_path / "project", site, capsysbinary) as project:
        if pytestconfig.getoption("--quick"):
            project.spawn = lambda *_, **__: pytest.skip("It starts the command as a process, which is slow.")
        yield project


@pytest.fixture(scope="session")
def moto_url():
    from tests.support.direct_moto import serve_directly

    with serve_directly() as url:
        yield url


@pytest.fixture
def local_rig(tmp_path, site):
    from tests.support.rigs import LocalRig

    with LocalRig(tmp_path / "rig", site) as made:
        yield made


@pytest.fixture
def aws_rig(tmp_path, site, moto_url, monkeypatch):
    """Each stage and each command works under its real role."""
    from tests.support.direct_moto import checking
    from tests.support.rigs import AwsRig
    from tests.support.roles import Roles

    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    with AwsRig(tmp_path / "rig", site) as made:
        made.roles = Roles(made)
        with checking(made.roles.check):
            yield made
    assert made.roles.refusals == []


@pytest.fixture
def handlers(aws_rig, monkeypatch, tmp_path):
    """Lets a test import the Lambda handlers, which then work on `aws_rig`."""
    (root := tmp_path / "task").mkdir()
    (root / "project").symlink_to(aws_rig.folder)
    variables = {f"SCRAPELINE_{name.upper()}": value for name, value in vars(aws_rig.resources).items()}
    variables |= {"SCRAPELINE_PROJECT_FOLDER": root / "project", "POWERTOOLS_METRICS_NAMESPACE": "Test"}
    # Powertools keeps one logger for each service, bound to the standard output of the test that made it.
    for name, value in (variables | {"POWERTOOLS_SERVICE_NAME": aws_rig.names.env}).items():
        monkeypatch.setenv(name, str(value))

    yield
    for name in [
        name for name in sys.modules if name.startswith("scrapeline.functions.") and name.endswith(".handler")
    ]:
        if sandbox := getattr(sys.modules.pop(name), "sandbox", None):
            sandbox.close()


@pytest.fixture
def account(aws_rig, monkeypatch):
    from tests.support.account import played_account

    with played_account(aws_rig, monkeypatch) as played:
        yield played


@pytest.fixture(params=["local", "aws"])
def rig(request):
    """The same test, over each back end."""
    return request.getfixturevalue(f"{request.param}_rig")


@pytest.fixture(params=["local", "aws"])
def anywhere(request, workspace, monkeypatch):
    """The workspace, over each back end."""
    if request.param == "aws":
        rig = request.getfixturevalue("aws_rig")
        rig.folder, workspace.rig = workspace.folder, rig
        monkeypatch.setattr(
            "scrapeline.operations.workspace.LocalWorkspace",
            lambda project, resources, works: RigWorkspace(rig, rig.worker()),
        )
    return workspace


@pytest.fixture
def nursery(site):
    grow(site, 3)
    return site


@pytest.fixture
def look(rig):
    """`status plants` at the rig's time, with the command for each pattern that it finds."""

    def diagnosed():
        (found,) = status(rig.workspace(), ["plants"])
        return found, {each.pattern: each for each in diagnose(found, is_deployed=False)}

    return diagnosed
