"""What `api = true` adds to the templates. The company's environment has it, and `prod` does not."""

import json

import pytest

from scrapeline.backends.aws.names import Names
from scrapeline.infra.environment import Environment
from scrapeline.infra.rehearsal.iam import policies_by_access_key
from scrapeline.infra.settings import load_settings
from scrapeline.targets import Project
from tests.infra.projects import target, write
from tests.infra.synthesis import named, templates
from tests.infra.test_company_account import company, made  # noqa: F401 (fixtures)

# ruff: noqa: F811
HERE = "us-east-1:123456789012"
API, SUBMIT_API = (f"arn:aws:lambda:{HERE}:function:scrapeline-prod-{name}" for name in ("api", "submit-api"))
VIA_URL = {"lambda:FunctionUrlAuthType": ["AWS_IAM"], "lambda:InvokedViaFunctionUrl": ["true"]}


def holders(assembly, *request):
    policies = policies_by_access_key(assembly).items()
    return {key.removeprefix("scrapeline-prod-") for key, policy in policies if policy.allows(*request)}


def test_it_is_off_by_default(prod):
    assert prod.of_type("AWS::Lambda::Url") == []
    assert [name for name in named(prod, "AWS::Lambda::Function") if "api" in name] == []


def test_both_urls_want_iam_and_are_outputs_with_their_policies(made, company):
    urls = {url["TargetFunctionArn"]: url["AuthType"] for url in named(company, "AWS::Lambda::Url").values()}
    assert urls == {API: "AWS_IAM", SUBMIT_API: "AWS_IAM"}
    assert company.of_type("AWS::Lambda::Permission") == []
    outputs = templates(made / "cdk.out")["scrapeline-prod-pipeline"]["Outputs"]
    assert {"ApiUrl", "ApiPolicy", "SubmitApiUrl", "SubmitApiPolicy"} <= outputs.keys()


@pytest.mark.parametrize(("function", "holder"), [(API, "caller"), (SUBMIT_API, "submitter")])
def test_a_function_is_reached_by_its_own_policy_and_only_through_its_url(company, function, holder):
    for action in ("lambda:InvokeFunctionUrl", "lambda:InvokeFunction"):
        assert holders(company, action, function, VIA_URL) == {holder}
        assert holders(company, action, function) == set()
    roles = [role.properties.get("Policies") for role in company.of_type("AWS::IAM::Role")]
    assert function not in json.dumps(roles), "such as that of the schedules"


@pytest.mark.parametrize(
    ("action", "partition", "is_allowed"),
    [
        ("PutItem", "open-submissions", True),
        ("UpdateItem", "tally#plain@20300131T080000.000Z-0123456789ab", True),
        ("UpdateItem", "tally#plain@20300131T080000.000Z", False),
        ("PutItem", "targets#3", False),
        ("PutItem", "record#0123456789abcd#1", False),
        ("PutItem", "host#site.example", False),
        ("DeleteItem", "open-submissions", False),
    ],
)
def test_the_submitters_function_writes_only_what_makes_up_a_submission(
    company, action, partition, is_allowed
):
    (table,) = company.of_type("AWS::DynamoDB::Table")
    allowed = holders(company, f"dynamodb:{action}", table.arn, {"dynamodb:LeadingKeys": [partition]})
    assert ("submit-api" in allowed, "api" in allowed) == (is_allowed, True)


def test_the_submitters_function_reads_no_secret_and_changes_no_object(company):
    policies = policies_by_access_key(company)
    narrow, full = (policies[f"scrapeline-prod-{name}"] for name in ("submit-api", "api"))
    secret = f"arn:aws:ssm:{HERE}:parameter/scrapeline/prod/secrets/acme-key"
    assert not narrow.allows("ssm:GetParameter", secret) and not full.allows("ssm:PutParameter", secret)
    assert {action for action, _ in narrow.grants if action.startswith("s3:")} == {
        "s3:GetObject",
        "s3:ListBucket",
    }
    assert {
        (action, to) for action, to in full.grants - policies["operator"].grants if "logs:" not in action
    } == set()


def test_the_api_takes_the_instances_of_one_active_target_unless_their_number_is_set(tmp_path):
    def environment(settings):
        project = write(tmp_path, {"environments.toml": f"[dev]\n{settings}", "targets/a.toml": target()})
        return Environment(Names("dev"), load_settings(project, "dev"), [Project(project).target("a")] * 5)

    assert environment("").concurrency == environment("api = true").concurrency == 10
    assert environment("api = true\nactive_targets = 3").concurrency == 12
