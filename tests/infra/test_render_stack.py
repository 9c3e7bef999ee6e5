"""What the render stack must say, and what its scaling rules then do."""

import json
import re
from itertools import product

import boto3
import pytest

from scrapeline.infra.bundling.image import DOCKERFILE
from scrapeline.infra.errors import DeployError
from scrapeline.infra.rehearsal.assembly import Assembly, name_in, queue_url
from scrapeline.infra.rehearsal.iam import policies_by_access_key, role_policy
from scrapeline.infra.rehearsal.scaling import Scaling
from scrapeline.infra.stacks.permissions import MOST_NAMED_SECRETS
from scrapeline.infra.stacks.render_scaling import IDLE_MINUTES, MESSAGES_PER_TASK
from scrapeline.stages.fetch.rendering import LONGEST_JOB
from tests.infra.projects import TOPIC, target, write
from tests.infra.synthesis import named, synthesize_templates

SECRETS = "arn:aws:ssm:us-east-1:123456789012:parameter/scrapeline/{}/secrets/{}"


def only(assembly, type):
    (resource,) = assembly.of_type(type)
    return resource.properties


def containers(assembly):
    return {c["Name"]: c for c in only(assembly, "AWS::ECS::TaskDefinition")["ContainerDefinitions"]}


def test_a_deploy_leaves_the_number_of_tasks_alone_and_keeps_some_at_work(prod):
    service = only(prod, "AWS::ECS::Service")
    assert "DesiredCount" not in service
    assert 0 < service["DeploymentConfiguration"]["MinimumHealthyPercent"] < 100


def test_an_earlier_stack_has_ecs_make_its_linked_role_by_a_cluster_that_needs_none(prod):
    clusters = {cluster.stack: cluster.properties for cluster in prod.of_type("AWS::ECS::Cluster")}
    assert clusters["scrapeline-prod-pipeline"].keys() == {"ClusterName"}
    assert prod.of_type("AWS::IAM::ServiceLinkedRole") == [], "it fails in an account that has the role"


def test_the_service_runs_in_public_subnets_that_nothing_can_call(prod):
    service = only(prod, "AWS::ECS::Service")
    assert service["CapacityProviderStrategy"][0]["CapacityProvider"] == "FARGATE"
    assert service["NetworkConfiguration"]["AwsvpcConfiguration"]["AssignPublicIp"] == "ENABLED"
    assert "SecurityGroupIngress" not in only(prod, "AWS::EC2::SecurityGroup")
    assert [r.type for r in prod.resources if re.search("NatGateway|LoadBalanc|Ingress", r.type)] == []


def test_both_containers_run_as_the_images_user_under_an_init_process(prod):
    (user,) = re.findall(r"^USER ([1-9]\d*)$", DOCKERFILE.read_text(), re.MULTILINE)
    found = {(c["User"], c["LinuxParameters"]["InitProcessEnabled"]) for c in containers(prod).values()}
    assert found == {(user, True)}
    assert sum(container["StopTimeout"] for container in containers(prod).values()) <= 120


def test_the_queue_redrives_and_hides_a_message_for_longer_than_its_job(prod):
    queue = named(prod, "AWS::SQS::Queue")["scrapeline-prod-render"]
    assert name_in(queue["RedrivePolicy"]["deadLetterTargetArn"]) == "scrapeline-prod-parse-dead"
    assert queue["VisibilityTimeout"] > LONGEST_JOB


def test_the_task_reads_no_object_but_robots_txt_and_requests_and_only_the_secrets_of_targets_that_render(
    prod,
):
    role = policies_by_access_key(prod)["scrapeline-prod-renderer"]
    assert sorted(to.partition("/")[2] for action, to in role.grants if action == "s3:GetObject") == [
        "captures/*/requests/*",
        "captures/*/robots/*",
    ]
    assert [to for action, to in role.grants if "ssm:" in action] == [SECRETS.format("prod", "acme-key")]


def test_one_message_starts_a_task_a_backlog_more_up_to_the_cap_and_a_lull_none(dev, moto_url, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    session, url = boto3.Session(), queue_url("scrapeline-dev-render")
    sqs, scaling = session.client("sqs"), Scaling(dev.of_type("AWS::ECS::Service")[0], dev, session)
    sqs.create_queue(QueueName="scrapeline-dev-render")
    assert scaling.after_a_period(0) == 0
    sqs.send_message(QueueUrl=url, MessageBody="1")
    assert scaling.after_a_period(0) == 1
    sqs.receive_message(QueueUrl=url)
    assert {scaling.after_a_period(1) for _ in range(IDLE_MINUTES + 1)} == {1}, "a page is in the browser"
    sizes = []
    for _ in range(3):
        for _ in range(MESSAGES_PER_TASK // 10):
            sqs.send_message_batch(
                QueueUrl=url, Entries=[{"Id": f"m{n}", "MessageBody": "1"} for n in range(10)]
            )
        sizes.append(scaling.after_a_period(1))
    assert sizes == [2, 3, 3]
    sqs.purge_queue(QueueUrl=url)
    assert [scaling.after_a_period(3) for _ in range(IDLE_MINUTES)] == [3] * (IDLE_MINUTES - 1) + [0]


def test_spot_a_remote_browser_a_bare_vpc_a_given_topic_and_more_secrets_than_one_policy_can_name(tmp_path):
    keys = [f"key-{n:096}" for n in range(MOST_NAMED_SECRETS)]
    headers = "\n".join(f'X-{n} = {{ secret = "{key}" }}' for n, key in enumerate(keys))
    destinations = (
        'webhook = { url.secret = "hook-url", signing_key.secret = "hook-key" }\nnotify.url.secret = "chat"\n'
        'load = { database.secret = "db", table = "a" }\n'
    )
    files = {
        "targets/a.toml": target(f"{destinations}[fetch.headers]\n{headers}") + 'render = "auto"',
        "environments.toml": '[dev]\nrender_spot = true\nrender_cdp_secret = "vendor"\nnotify_secret = "ops"\n'
        f'vpc = "vpc-0a1b2c3d"\nsubnets = ["subnet-0a1b2c3d"]\nalarm_topic = "{TOPIC}"',
    }
    dev = Assembly(synthesize_templates(write(tmp_path / "project", files), tmp_path / "cdk.out"))
    assert only(dev, "AWS::ECS::Service")["CapacityProviderStrategy"][0]["CapacityProvider"] == "FARGATE_SPOT"
    assert containers(dev)["renderer"]["Secrets"] == [
        {"Name": "SCRAPELINE_BROWSER_CDP", "ValueFrom": SECRETS.format("dev", "vendor")}
    ]
    role = policies_by_access_key(dev)["scrapeline-dev-renderer"]
    assert {to for action, to in role.grants if "ssm:" in action} == {
        SECRETS.format("dev", key) for key in keys
    }
    task = only(dev, "AWS::ECS::TaskDefinition")
    for policy in (role, role_policy(dev, task["ExecutionRoleArn"])):
        for name, action in product(
            ("hook-url", "hook-key", "chat", "ops", "db"), ("GetParameter", "GetParameters")
        ):
            assert not policy.allows(f"ssm:{action}", SECRETS.format("dev", name))
    publisher = named(dev, "AWS::Lambda::Function")["scrapeline-dev-publisher"]
    assert publisher["VpcConfig"]["SubnetIds"] == ["subnet-0a1b2c3d"]
    assert role_policy(dev, publisher["Role"]).allows("ssm:GetParameter", SECRETS.format("dev", "db"))
    for type, limit in (("AWS::IAM::Policy", 10_240), ("AWS::IAM::ManagedPolicy", 6144)):
        policies = [each.properties["PolicyDocument"] for each in dev.of_type(type) if "render" in each.stack]
        assert (
            len(policies) <= 10 and max(len(json.dumps(each).replace(" ", "")) for each in policies) <= limit
        )

    groups = [group.properties for group in dev.of_type("AWS::EC2::SecurityGroup")]
    assert [(group["VpcId"], "SecurityGroupIngress" in group) for group in groups] == [
        ("vpc-0a1b2c3d", False)
    ] * 2
    alarms = [
        alarm.properties for alarm in dev.of_type("AWS::CloudWatch::Alarm") if "render" not in alarm.stack
    ]
    assert {(*alarm["AlarmActions"], *alarm["OKActions"]) for alarm in alarms} == {(TOPIC, TOPIC)}
    assert dev.of_type("AWS::SNS::Topic") == []
    assert (
        only(dev, "AWS::SNS::Subscription")["TopicArn"]
        == only(dev, "AWS::Lambda::Permission")["SourceArn"]
        == TOPIC
    )


@pytest.mark.parametrize(
    ("settings", "other", "named"),
    [
        ('notify_secret = "key"', "", "notify_secret"),
        ("", 'notify.url.secret = "key"', "notify.0..url in targets/b.toml"),
        ("", 'load = { database.secret = "key", table = "b" }', "load.0..database in targets/b.toml"),
        ('render_cdp_secret = "own"', 'notify.url.secret = "own"', "render_cdp_secret"),
    ],
)
def test_a_destinations_secret_that_would_reach_the_task_is_refused(tmp_path, settings, other, named):
    files = {
        "targets/a.toml": target('secrets = ["key"]') + 'render = "auto"',
        "targets/b.toml": target(other),
        "environments.toml": f"[dev]\n{settings}",
    }
    with pytest.raises(DeployError, match=named):
        synthesize_templates(write(tmp_path / "project", files), tmp_path / "cdk.out")
