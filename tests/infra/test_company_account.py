"""The varied project with a company's tags, VPC, key, boundary and qualifier, beside the same without them."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from scrapeline.infra.rehearsal.assembly import Assembly
from scrapeline.infra.rehearsal.iam import policies_by_access_key
from scrapeline.infra.settings import load_settings
from tests.infra.projects import CHECKOUT, KEY, varied_project, write
from tests.infra.synthesis import named, templates
from tests.infra.test_linters import (
    ACCEPTED_BY_CDK_NAG,
    ACCEPTED_BY_CFN_LINT,
    cdk_nag_findings,
    cfn_lint_rules,
)

TAGS = {"team": "data", "acme:cost centre": "Zürich/4711"}
SUBNETS, GROUPS = ["subnet-0123456789abcdef0", "subnet-0a1b2c3d"], ["sg-0123456789abcdef0"]
SETTINGS = f"""
region = "us-east-1"
api = true
render_cdp_secret = "vendor"
vpc = "vpc-0123456789abcdef0"
subnets = {SUBNETS}
security_groups = {GROUPS}
kms_key = "{KEY}"
tags = {{ team = "data", "acme:cost centre" = "Zürich/4711" }}
"""
CONTEXT = {"@aws-cdk/core:permissionsBoundary": {"name": "fence"}, "@aws-cdk/core:bootstrapQualifier": "acme"}
PAGE = (CHECKOUT / "docs/how-to/company-account.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def made(once_for_all_workers):
    def make(folder):
        project = varied_project(folder / "project")
        with (project / "environments.toml").open("a", encoding="utf-8") as file:
            file.write(SETTINGS)
        findings = cdk_nag_findings(project, folder / "cdk.out", **CONTEXT)
        (folder / "findings.json").write_text(json.dumps(sorted(findings)))

    return once_for_all_workers("company", make)


@pytest.fixture(scope="module")
def company(made):
    return Assembly(made / "cdk.out")


def schema_of(type):
    from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

    return PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", type).schema


def statements(assembly, role):
    attached = [
        p.properties for p in assembly.of_type("AWS::IAM::Policy") if role.name in p.properties["Roles"]
    ]
    policies = [*role.properties.get("Policies", []), *attached]
    return [statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]]


def test_the_linters_find_only_that_lambda_needs_every_network_interface(made):
    assert cfn_lint_rules(made / "cdk.out").keys() <= ACCEPTED_BY_CFN_LINT.keys()
    accepted = [
        *ACCEPTED_BY_CDK_NAG,
        r"IAM5\[Resource::\*\] .*/(Scheduler|Fetcher|Publisher)/Role/.*",
        r"IAM5\[Action::kms:(GenerateDataKey|ReEncrypt)\*\] .*",  # As AWS's own examples have them.
        # As in the operator's policy: listings name no resource, and that is how IAM names one log group.
        r"IAM5\[Resource::(\*|.*:log-group:.*scrapeline-prod-[\w-]+:\*)\] .*/Api/Role/.*",
        r"IAM5\[Resource::.*:log-group:.*scrapeline-prod-submit-api:\*\] .*/Operator/Resource",
    ]
    findings = json.loads((made / "findings.json").read_text())
    assert [found for found in findings if not any(re.fullmatch(each, found) for each in accepted)] == []


def test_turning_them_on_replaces_no_table_bucket_queue_or_log_group(prod, company):
    def fixed(assembly):
        return {
            (r.stack, r.id, name): r.properties.get(name.rpartition("/")[2])
            for type in ("DynamoDB::Table", "S3::Bucket", "SQS::Queue", "Logs::LogGroup", "SNS::Topic")
            for r in assembly.of_type(f"AWS::{type}")
            for kind in ("createOnlyProperties", "conditionalCreateOnlyProperties")
            for name in schema_of(r.type).get(kind, ())
        }

    assert fixed(prod)
    assert fixed(prod).items() <= fixed(company).items()


def test_everything_that_takes_tags_has_them_and_tasks_inherit_them(made, company):
    def tags_of(resource):
        tags = resource.properties.get("Tags", {})
        return tags if isinstance(tags, dict) else {tag["Key"]: tag["Value"] for tag in tags}

    taggable = [r for r in company.resources if "Tags" in schema_of(r.type)["properties"]]
    assert {r.type for r in taggable if not TAGS.items() <= tags_of(r).items()} == set()
    assert len({r.type for r in taggable}) > 10
    assert company.of_type("AWS::ECS::Service")[0].properties["PropagateTags"] == "SERVICE"
    artifacts = json.loads((made / "cdk.out/manifest.json").read_bytes())["artifacts"]
    assert artifacts["scrapeline-prod-data"]["properties"]["tags"] == TAGS | {"scrapeline:env": "prod"}


def test_what_makes_requests_is_in_the_vpc_and_no_network_is_made_or_looked_up(made, company):
    joined = {
        name: f["VpcConfig"]
        for name, f in named(company, "AWS::Lambda::Function").items()
        if "VpcConfig" in f
    }
    assert joined == {
        f"scrapeline-prod-{name}": {"SubnetIds": SUBNETS, "SecurityGroupIds": GROUPS}
        for name in ("scheduler", "fetcher", "publisher")
    }
    (service,) = company.of_type("AWS::ECS::Service")
    assert service.properties["NetworkConfiguration"]["AwsvpcConfiguration"] == {
        "AssignPublicIp": "DISABLED",
        "Subnets": SUBNETS,
        "SecurityGroups": GROUPS,
    }
    assert [r.type for r in company.resources if "::EC2::" in r.type] == []
    assert "missing" not in json.loads((made / "cdk.out/manifest.json").read_bytes())


def test_lambda_may_manage_a_functions_network_interfaces_and_its_code_may_not(company):
    roles = {role.arn: role for role in company.of_type("AWS::IAM::Role")}
    for function in named(company, "AWS::Lambda::Function").values():
        of_ec2 = [
            s for s in statements(company, roles[function["Role"]]) if "ec2:DescribeSubnets" in s["Action"]
        ]
        expected = [("Allow", False), ("Deny", True)] if "VpcConfig" in function else []
        assert [(s["Effect"], "lambda:SourceFunctionArn" in json.dumps(s)) for s in of_ec2] == expected


def test_all_that_stores_is_under_the_key_and_secret_set_is_told_of_it(company):
    for type in ("DynamoDB::Table", "S3::Bucket", "SQS::Queue", "Logs::LogGroup", "SNS::Topic"):
        assert {KEY in json.dumps(r.properties) for r in company.of_type(f"AWS::{type}")} == {True}, type
    described = json.loads(company.of_type("AWS::SSM::Parameter")[0].properties["Value"])
    assert (described["kms_key"], described["tags"]) == (KEY, TAGS)


def test_every_role_and_the_operator_may_use_the_key_through_each_service(company):
    (operator,) = (
        each for each in company.of_type("AWS::IAM::ManagedPolicy") if each.id.startswith("Operator")
    )
    document = operator.properties["PolicyDocument"]
    held = [document["Statement"], *(statements(company, role) for role in company.of_type("AWS::IAM::Role"))]
    services = {f"{name}.us-east-1.amazonaws.com" for name in ("dynamodb", "logs", "s3", "sqs", "ssm")}
    for policy in held:
        (grant,) = [s for s in policy if s["Resource"] == KEY and "Condition" in s]
        assert set(grant["Condition"]["StringEquals"]["kms:ViaService"]) == services
        assert {"kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey*"} <= set(grant["Action"])
    assert len(json.dumps(document, separators=(",", ":"))) <= 6144
    assert "scrapeline-prod-fetcher" in policies_by_access_key(company), "the rehearsal can read the roles"


def test_every_role_has_the_boundary_and_nothing_names_the_default_bootstrap(made, company):
    boundaries = {role.properties.get("PermissionsBoundary") for role in company.of_type("AWS::IAM::Role")}
    assert boundaries == {"arn:aws:iam::123456789012:policy/fence"}
    text = json.dumps(templates(made / "cdk.out")) + (made / "cdk.out/manifest.json").read_text()
    assert ("cdk-acme-assets" in text, "hnb659fds" in text) == (True, False)


def test_the_docs_settings_load_and_their_key_policy_covers_every_log_group(company, tmp_path):
    settings = re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1]
    assert load_settings(write(tmp_path, {"environments.toml": settings}), "prod").vpc
    _, of_logs, _ = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1])
    (pattern,) = of_logs["Condition"]["ArnLike"].values()
    groups = named(company, "AWS::Logs::LogGroup")
    assert {fnmatchcase(name, pattern.partition(":log-group:")[2]) for name in groups} == {True}
