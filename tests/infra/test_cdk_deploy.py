"""The real cdk command bootstraps and deploys to moto."""

import io
import json
import os
import shutil
import subprocess
from zipfile import ZipFile

import boto3
import pytest

from scrapeline.infra.rehearsal.calls import ACCOUNT, REGION
from scrapeline.infra.rehearsal.moto_server import serve
from tests.infra.projects import CHECKOUT, target, write
from tests.infra.synthesis import synthesize_templates

CDK = CHECKOUT / "node_modules/.bin/cdk"

# moto skips schedules, alarms and resource policies, and says so each time.
pytestmark = pytest.mark.filterwarnings("ignore:Tried to parse AWS")


class Account:
    def __init__(self, endpoint, folder):
        self._endpoint, self._folder = endpoint, folder
        self.assembly = folder / "cdk.out"
        self.project = write(folder / "project", {"targets/shop.toml": target('schedule = "0 3 * * *"')})

    def cdk(self, *arguments):
        assert CDK.exists(), "The cdk command is not installed. Run `npm ci`."
        variables = {
            "AWS_ENDPOINT_URL": self._endpoint,
            # moto's CloudFormation finds a template only under this host name.
            "AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION": self._endpoint.replace("127.0.0.1", "localhost"),
            "CDK_DISABLE_CLI_TELEMETRY": "true",
            "CDK_DISABLE_VERSION_CHECK": "true",
            "CDK_HOME": str(self._folder / "home"),
            "UV_NO_SYNC": "true",  # Or uv would compile every installed package before it ran the app.
        }
        context = ["-c", "env=trial", "-c", f"project={self.project}", "--output", self.assembly]
        done = subprocess.run(
            [CDK, *arguments, *context, "--no-notices"],
            cwd=CHECKOUT,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def deploy(self, assembly, *arguments):
        self.cdk("deploy", "--app", assembly, *arguments, "--method=direct", "--require-approval=never")

    def client(self, service):
        return boto3.Session().client(service, endpoint_url=self._endpoint)

    def queues(self):
        urls = self.client("sqs").list_queues(QueueNamePrefix="scrapeline-trial-")["QueueUrls"]
        return {url.rpartition("scrapeline-trial-")[2] for url in urls}


@pytest.fixture
def account(tmp_path):
    with serve() as endpoint:
        yield Account(endpoint, tmp_path)


def keep_only(assembly, *names):
    """Zipping all of the bundle would be most of this test's time, and test_bundle.py checks what it holds."""
    for bundle in [folder.parent for folder in assembly.glob("asset.*/scrapeline")]:
        for path in [*bundle.iterdir(), *bundle.glob("scrapeline/*")]:
            if path.name not in names:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_a_project_is_deployed_and_a_removed_target_takes_its_queues_along(account, tmp_path):
    write(account.project, {"environments.toml": "[trial]"})
    # Without an app, cdk does not synthesize before it bootstraps.
    account.cdk("bootstrap", f"aws://{ACCOUNT}/{REGION}", "--app", "")
    assert "Template validation found issues" not in account.cdk("synth", "--quiet")
    keep_only(account.assembly, "scrapeline", "functions")
    account.deploy(account.assembly, "--all", "--no-validation")

    # cdk reports success even where moto has failed to create a resource, so look at each.
    shared = {"submissions", "parse", "parse-dead", "failed-starts"}
    assert account.queues() == {"fetch-shop", "dead-shop", *shared}
    parameter = account.client("ssm").get_parameter(Name="/scrapeline/trial/deployment")["Parameter"]
    deployment = json.loads(parameter["Value"])
    table = account.client("dynamodb").describe_table(TableName=deployment["table"])["Table"]
    assert [index["IndexName"] for index in table["GlobalSecondaryIndexes"]] == ["waiting"]
    s3, functions = account.client("s3"), account.client("lambda")
    s3.head_bucket(Bucket=deployment["bucket"])
    project = s3.get_object(Bucket=deployment["project"]["bucket"], Key=deployment["project"]["key"])
    assert ZipFile(io.BytesIO(project["Body"].read())).namelist() == ["targets/shop.toml"]
    for name in ("scheduler", "fetcher", "parser", "retry"):
        function = functions.get_function_configuration(FunctionName=f"scrapeline-trial-{name}")
        assert function["Environment"]["Variables"]["SCRAPELINE_TABLE"] == deployment["table"]
        assert function["CodeSize"] > 10_000
    assert len(functions.list_layers()["Layers"]) == 1  # moto attaches none to a function.
    mappings = functions.list_event_source_mappings(FunctionName="scrapeline-trial-fetcher")
    sources = {mapping["EventSourceArn"].rpartition(":")[2] for mapping in mappings["EventSourceMappings"]}
    assert sources == {"scrapeline-trial-fetch-shop", "scrapeline-trial-submissions"}

    (account.project / "targets/shop.toml").unlink()
    emptied = synthesize_templates(
        account.project, tmp_path / "emptied", env="trial", remove_all_targets="true"
    )
    account.deploy(emptied, "--exclusively", "*-targets-*", "--no-validation")
    assert account.queues() == shared
