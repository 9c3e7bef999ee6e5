"""cfn-lint and cdk-nag find nothing but the exceptions that are justified here."""

import json
import re

import pytest

from tests.infra.projects import varied_project
from tests.infra.synthesis import synthesize_templates, templates

ACCEPTED_BY_CFN_LINT = {
    "W3005": "CDK makes each function depend on its role, which the reference to the role already does.",
}

# Each pattern is matched against a rule's name and a construct's path.
ACCEPTED_BY_CDK_NAG = {
    r"IAM5\[Resource::.*:scrapeline-prod-(fetch|urgent|dead)-\*\] .*": (
        "A list of every target's queues would outgrow a policy."
    ),
    r"IAM5\[Resource::.*BucketArn\w+/(captures|records|files|datasets)/\*(-listed/\*|/robots/\*|/requests/\*)?\] .*": (
        "Keys are not known in advance."
    ),
    r"IAM5\[Resource::.*:parameter/scrapeline/prod/secrets/\*\] .*": "It holds only targets' secrets.",
    r"IAM5\[Resource::.*:task/scrapeline-prod-renderer/\*\] .*": "A task's id is not known in advance.",
    r"IAM5\[Resource::\*\] .*-render/Task/Definition/ExecutionRole/.*": "ECR's login names no resource.",
    r"IAM5\[Resource::\*\] .*-pipeline/Operator/Resource": "Quotas and listings name no resource.",
    r"IAM5\[Resource::.*:log-group:.*scrapeline-prod-\w+:\*\] .*/Operator/Resource": "It is how IAM names one group.",
    r"IAM5\[Resource::.*:container-instance/scrapeline-prod-renderer/\*\] .*": "ECS lists a cluster's tasks by it.",
    r"ECS2 .*": "The variables are names of resources. The remote browser's address is passed as a secret.",
    r"ECS4 .*": "Container Insights is billed by the metric, and scaling reads the queue instead.",
    r"VPC7 .*": "Nothing can call in, and each page's own request is captured.",
    r"L1 .*": "The runtime is pinned, since the bundle's wheels and bytecode are built for one version.",
    r"S1 .*-data/Bucket/Resource": "Access logs need a second bucket, and each job names its capture.",
    r"SQS3 .*/FailedStarts/Resource": "It is itself the dead-letter queue of the schedules.",
    r"SQS4 .*": "SQS refuses plain HTTP to an encrypted queue, so a policy on each would add nothing.",
}


def cfn_lint_rules(folder):
    from cfnlint.api import ManualArgs, lint

    return {
        finding.rule.id: finding
        for template in templates(folder).values()
        for finding in lint(json.dumps(template), config=ManualArgs(regions=["us-east-1"]))
    }


def cdk_nag_findings(project, folder, **context):
    from cdk_nag import AwsSolutionsChecks

    with pytest.raises(RuntimeError, match="ValidationFailed"):
        synthesize_templates(project, folder, [AwsSolutionsChecks], env="prod", **context)
    return {
        f"{violation['ruleName'].removeprefix('AwsSolutions-')} {construct['constructPath']}"
        for report in json.loads((folder / "validation-report.json").read_text())["pluginReports"]
        for violation in report["violations"]
        for construct in violation["violatingConstructs"]
        if violation["ruleName"].startswith("AwsSolutions-")
    }


def test_cfn_lint_finds_nothing_else(synthesized):
    findings = cfn_lint_rules(synthesized(env="prod"))
    assert findings.keys() == ACCEPTED_BY_CFN_LINT.keys(), findings


def test_cdk_nag_finds_nothing_else(tmp_path):
    findings = cdk_nag_findings(varied_project(tmp_path / "project"), tmp_path)
    accepted = {pattern: {f for f in findings if re.fullmatch(pattern, f)} for pattern in ACCEPTED_BY_CDK_NAG}
    assert findings.difference(*accepted.values()) == set()
    assert [pattern for pattern, matched in accepted.items() if not matched] == [], "no longer needed"


def test_every_queue_is_encrypted_as_its_exception_assumes(prod):
    assert {queue.properties["SqsManagedSseEnabled"] for queue in prod.of_type("AWS::SQS::Queue")} == {True}
