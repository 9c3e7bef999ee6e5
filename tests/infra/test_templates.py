"""What the templates must say for the pipeline to keep its promises on AWS."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest

from scrapeline.infra.rehearsal.assembly import Assembly, name_in
from scrapeline.infra.rehearsal.iam import OPERATOR_KEY, policies_by_access_key
from scrapeline.infra.rehearsal.preflight import check_deployable
from tests.infra.projects import CHECKOUT, SECRET, target, write
from tests.infra.synthesis import mappings, named, synthesize_templates, templates

DAY = 24 * 3600
FUNCTIONS = ("scheduler", "fetcher", "parser", "retry", "publisher")
# What `doctor` and the console's Logs Insights ask. Each only reads, and is about the account and none of its data.
OF_THE_ACCOUNT = {
    "lambda:GetAccountSettings",
    "scheduler:ListSchedules",
    "servicequotas:GetServiceQuota",
    "lambda:ListEventSourceMappings",
    "logs:DescribeLogGroups",
    "logs:DescribeQueryDefinitions",
}
REACHABLE = ("AWS::SQS::Queue", "AWS::DynamoDB::Table", "AWS::S3::Bucket", "AWS::Lambda::Function")
PINNED_QUEUES = {
    "parse": ("scrapeline-prod-pipeline", "ParseQueue5B123F48"),
    "parse-dead": ("scrapeline-prod-pipeline", "ParseDead3F06CA51"),
    "fetch-nightly": ("scrapeline-prod-targets-10", "TargetnightlyFetchQueueB6C263BC"),
    "urgent-nightly": ("scrapeline-prod-targets-10", "TargetnightlyUrgentQueueE464C8F6"),
    "dead-nightly": ("scrapeline-prod-targets-10", "TargetnightlyDead61D91B54"),
}


def functions(assembly):
    return {name.rpartition("-")[2]: body for name, body in named(assembly, "AWS::Lambda::Function").items()}


def test_every_work_queue_redrives_to_its_dead_letter_queue_which_keeps_messages_longer(prod):
    queues = named(prod, "AWS::SQS::Queue")
    redrives = {
        name: name_in(queues[name]["RedrivePolicy"]["deadLetterTargetArn"]) for name in mappings(prod)
    }
    assert redrives == {
        "scrapeline-prod-parse": "scrapeline-prod-parse-dead",
        "scrapeline-prod-submissions": "scrapeline-prod-parse-dead",
        "scrapeline-prod-fetch-busy": "scrapeline-prod-dead-busy",
        "scrapeline-prod-fetch-listed": "scrapeline-prod-dead-listed",
        "scrapeline-prod-fetch-plain": "scrapeline-prod-dead-plain",
        "scrapeline-prod-fetch-nightly": "scrapeline-prod-dead-nightly",
        "scrapeline-prod-urgent-nightly": "scrapeline-prod-dead-nightly",
    }
    for source, dead in redrives.items():
        assert queues[source]["RedrivePolicy"]["maxReceiveCount"] >= 5
        assert queues[source]["MessageRetentionPeriod"] < queues[dead]["MessageRetentionPeriod"] == 14 * DAY


def test_a_message_stays_hidden_for_six_timeouts_and_can_fail_alone(prod):
    queues, workers = named(prod, "AWS::SQS::Queue"), named(prod, "AWS::Lambda::Function")
    for queue, mapping in mappings(prod).items():
        assert queues[queue]["VisibilityTimeout"] >= 6 * workers[name_in(mapping["FunctionName"])]["Timeout"]
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert (mapping["BatchSize"], mapping.get("MaximumBatchingWindowInSeconds", 0)) == (10, 0)


def test_the_defaults_fit_a_new_accounts_concurrency_of_ten(dev):
    caps = {queue: mapping["ScalingConfig"]["MaximumConcurrency"] for queue, mapping in mappings(dev).items()}
    parsers = caps.pop("scrapeline-dev-parse")
    active = int(functions(dev)["retry"]["Environment"]["Variables"]["SCRAPELINE_ACTIVE_TARGETS"])
    assert active * max(caps.values()) + parsers + len(["scheduler", "retry"]) <= 10
    assert caps["scrapeline-dev-submissions"] == 2


def test_a_raised_cap_goes_only_to_targets_that_can_use_it(prod):
    caps = {
        queue: mapping["ScalingConfig"]["MaximumConcurrency"] for queue, mapping in mappings(prod).items()
    }
    assert (caps["scrapeline-prod-fetch-busy"], caps["scrapeline-prod-fetch-plain"]) == (4, 2)


def test_the_functions_that_feed_each_other_may_recurse(prod):
    allowed = {name for name, body in functions(prod).items() if body["RecursiveLoop"] == "Allow"}
    assert allowed == {"scheduler", "fetcher", "parser", "retry"}


def test_functions_run_on_arm_and_their_logs_expire(prod):
    logs = named(prod, "AWS::Logs::LogGroup")
    for name in FUNCTIONS:
        function = functions(prod)[name]
        assert (function["Runtime"], function["Architectures"]) == ("python3.13", ["arm64"])
        assert logs[f"/aws/lambda/{function['FunctionName']}"]["RetentionInDays"] == 90


def test_nothing_is_there_that_aws_would_refuse(prod):
    check_deployable(prod)


def test_the_table_is_on_demand_and_recoverable_and_expires_its_rows(dev):
    (table,) = named(dev, "AWS::DynamoDB::Table").values()
    (index,) = table["GlobalSecondaryIndexes"]
    assert table["BillingMode"] == "PAY_PER_REQUEST"
    assert table["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}
    assert table["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": True}
    assert (index["IndexName"], index["Projection"]) == ("waiting", {"ProjectionType": "KEYS_ONLY"})


def test_whatever_would_replace_the_table_or_the_bucket_is_pinned(synthesized):
    resources = templates(synthesized(env="prod"))["scrapeline-prod-data"]["Resources"]
    table, bucket = resources["Table"], resources["Bucket"]
    assert (table["Type"], bucket["Type"]) == ("AWS::DynamoDB::Table", "AWS::S3::Bucket")
    assert [key["AttributeName"] for key in table["Properties"]["KeySchema"]] == ["pk", "sk"]
    assert not {"TableName", "BucketName"} & {*table["Properties"], *bucket["Properties"]}


def test_a_targets_queues_keep_their_stack_and_their_ids(prod):
    """A queue that moves is deleted with its backlog, and its name clashes with that of its successor."""
    places = {queue.name: (queue.stack, queue.id) for queue in prod.of_type("AWS::SQS::Queue")}
    assert {name: places[f"scrapeline-prod-{name}"] for name in PINNED_QUEUES} == PINNED_QUEUES


@pytest.mark.parametrize(("env", "policy", "protected"), [("prod", "Retain", True), ("dev", "Delete", False)])
def test_protected_data_survives_deletion_and_replacement(synthesized, env, policy, protected):
    folder, stack = synthesized(env=env), f"scrapeline-{env}-data"
    resources = templates(folder)[stack]["Resources"]
    for id in ("Table", "Bucket"):
        assert (resources[id]["DeletionPolicy"], resources[id]["UpdateReplacePolicy"]) == (policy, policy)
    assert resources["Table"]["Properties"]["DeletionProtectionEnabled"] is protected
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["artifacts"][stack]["properties"]["terminationProtection"] is protected


def test_the_bucket_is_private_and_encrypted(dev):
    (bucket,) = named(dev, "AWS::S3::Bucket").values()
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert "AES256" in json.dumps(bucket["BucketEncryption"])


@pytest.mark.parametrize(
    ("key", "days"),
    [
        ("captures/nightly/1", 20),
        ("captures/plain/1", 90),
        ("captures/busy/1", 400),
        ("captures/nightly-but-removed/1", 400),
        ("records/1", None),
    ],
)
def test_an_object_lasts_as_long_as_the_shortest_rule_that_covers_it(prod, key, days):
    (bucket,) = named(prod, "AWS::S3::Bucket").values()
    rules = [rule for rule in bucket["LifecycleConfiguration"]["Rules"] if "ExpirationInDays" in rule]
    assert min((r["ExpirationInDays"] for r in rules if key.startswith(r["Prefix"])), default=None) == days


def test_a_schedule_is_translated_staggered_and_names_its_run(prod):
    nightly = named(prod, "AWS::Scheduler::Schedule")["run.nightly.1"]
    assert nightly["ScheduleExpression"] == "cron(0 3 ? * MON-FRI *)"
    assert nightly["ScheduleExpressionTimezone"] == "Europe/Paris"
    assert nightly["FlexibleTimeWindow"] == {"Mode": "FLEXIBLE", "MaximumWindowInMinutes": 5}
    assert name_in(nightly["Target"]["Arn"]) == "scrapeline-prod-scheduler"
    event = json.loads(nightly["Target"]["Input"])
    assert event == {"target": "nightly", "scheduled_at": "<aws.scheduler.scheduled-time>"}
    assert nightly["Target"]["RetryPolicy"]["MaximumEventAgeInSeconds"] == 3600


def test_a_schedule_that_fires_every_minute_is_not_staggered(prod):
    assert named(prod, "AWS::Scheduler::Schedule")["run.busy.1"]["FlexibleTimeWindow"] == {"Mode": "OFF"}


def test_only_the_sweep_is_on_until_schedules_are_armed(dev, prod):
    def enabled(assembly):
        schedules = named(assembly, "AWS::Scheduler::Schedule")
        return {name for name, schedule in schedules.items() if schedule["State"] == "ENABLED"}

    assert enabled(dev) == {"sweep"}
    assert enabled(prod) == {"sweep", "run.nightly.1", "run.busy.1", "run.listed.1", "run.listed.2"}


def test_a_start_that_is_not_delivered_or_keeps_failing_reaches_the_alarm_address(prod):
    undelivered = named(prod, "AWS::Scheduler::Schedule")["run.nightly.1"]["Target"]["DeadLetterConfig"][
        "Arn"
    ]
    configs = {c["FunctionName"]: c for c in named(prod, "AWS::Lambda::EventInvokeConfig").values()}
    assert (
        configs["scrapeline-prod-scheduler"]["DestinationConfig"]["OnFailure"]["Destination"] == undelivered
    )
    alarms = named(prod, "AWS::CloudWatch::Alarm").values()
    (alarm,) = (
        a for a in alarms if str({"Name": "QueueName", "Value": name_in(undelivered)}) in str(a["Metrics"])
    )
    (subscription,) = named(prod, "AWS::SNS::Subscription").values()
    assert (alarm["AlarmActions"], subscription["Endpoint"]) == (
        [subscription["TopicArn"]],
        "ops@site.example",
    )
    (policy,) = named(prod, "AWS::SNS::TopicPolicy").values()
    publishers = [s["Principal"] for s in policy["PolicyDocument"]["Statement"] if s["Effect"] == "Allow"]
    assert publishers == [{"Service": "cloudwatch.amazonaws.com"}]


@pytest.mark.parametrize(
    ("action", "resource", "holders"),
    [
        ("s3:PutObject", "{bucket}/captures/plain/1", {"fetcher", "renderer", "operator"}),
        ("s3:GetObject", "{bucket}/captures/plain/1", {"fetcher", "parser", "operator"}),
        ("s3:GetObject", "{bucket}/captures/plain/robots/1", {"fetcher", "renderer", "parser", "operator"}),
        ("s3:PutObject", "{bucket}/records/1", {"parser", "operator"}),
        ("s3:DeleteObject", "{bucket}/captures/plain/1", {"operator"}),
        ("dynamodb:Scan", "{table}", set()),
        (
            "ssm:GetParameter",
            "arn:aws:ssm:{here}:parameter/scrapeline/prod/secrets/a",
            {"fetcher", "publisher", "operator"},
        ),
        ("sqs:ReceiveMessage", "arn:aws:sqs:{here}:scrapeline-prod-urgent-nightly", {"fetcher"}),
        ("sqs:ReceiveMessage", "arn:aws:sqs:{here}:scrapeline-prod-parse", {"parser"}),
        ("sqs:ReceiveMessage", "arn:aws:sqs:{here}:scrapeline-prod-render", {"renderer"}),
        ("sqs:DeleteMessage", "arn:aws:sqs:{here}:scrapeline-prod-dead-plain", {"retry", "operator"}),
        (
            "lambda:InvokeFunction",
            "arn:aws:lambda:{here}:function:scrapeline-prod-scheduler",
            {"retry", "operator"},
        ),
        (
            "lambda:InvokeFunction",
            "arn:aws:lambda:{here}:function:scrapeline-prod-publisher",
            {"retry", "operator"},
        ),
    ],
)
def test_a_permission_is_held_only_by_those_who_need_it(prod, action, resource, holders):
    (bucket,), (table,) = prod.of_type("AWS::S3::Bucket"), prod.of_type("AWS::DynamoDB::Table")
    arn = resource.format(bucket=bucket.arn, table=table.arn, here="us-east-1:123456789012")
    policies = policies_by_access_key(prod)
    assert {key.rpartition("-")[2] for key in policies if policies[key].allows(action, arn)} == holders


def test_no_policy_grants_all_actions_or_all_resources(prod):
    grants = {grant for policy in policies_by_access_key(prod).values() for grant in policy.grants}
    assert {action for action, resource in grants if "*" in action or resource == "*"} == OF_THE_ACCOUNT
    assert [
        role.id for role in prod.of_type("AWS::IAM::Role") if "ManagedPolicyArns" in role.properties
    ] == []


def test_the_docs_list_the_operators_actions(prod):
    section = (
        (CHECKOUT / "docs/reference/aws.md")
        .read_text()
        .split("## The operator's policy")[1]
        .split("\n## ")[0]
    )
    granted = {action for action, _ in policies_by_access_key(prod)[OPERATOR_KEY].grants}
    assert set(re.findall(r"`(\w+:\w+)`", section)) == granted


def test_the_operator_may_run_each_aws_command_of_the_runbook_and_every_saved_query(prod):
    operator, here = policies_by_access_key(prod)[OPERATOR_KEY], "us-east-1:123456789012"
    commands = re.findall(r"\baws (\w+) ([a-z-]+)", (CHECKOUT / "docs/how-to/runbook.md").read_text())
    assert len(commands) == 3
    for service, command in commands:
        action = f"{service}:{command.title().replace('-', '')}"
        assert operator.allows(action, f"arn:aws:sqs:{here}:scrapeline-prod-failed-starts"), action
    queries = prod.of_type("AWS::Logs::QueryDefinition")
    groups = {group for query in queries for group in query.properties["LogGroupNames"]}
    assert groups == {group.properties["LogGroupName"] for group in prod.of_type("AWS::Logs::LogGroup")}
    for action in ("logs:FilterLogEvents", "logs:StartQuery", "logs:GetQueryResults"):
        assert all(operator.allows(action, f"arn:aws:logs:{here}:log-group:{group}:*") for group in groups)


def test_the_operators_policy_fits_a_managed_policy(prod):
    (policy,) = prod.of_type("AWS::IAM::ManagedPolicy")
    text = json.dumps(policy.properties["PolicyDocument"], separators=(",", ":"))
    # With the longest names that an environment and a region can have.
    assert len(text.replace("prod", "x" * 12).replace("us-east-1", "ap-southeast-1")) <= 6144


def test_two_environments_share_no_name_and_cannot_reach_each_other(dev, prod):
    def names(assembly):
        schedules = {
            (s.properties["GroupName"], s.name) for s in assembly.of_type("AWS::Scheduler::Schedule")
        }
        return schedules | {
            (r.type, r.name) for r in assembly.resources if r.type != "AWS::Scheduler::Schedule"
        }

    assert names(dev) & names(prod) == set()
    theirs = [resource.arn for resource in prod.resources if resource.type in REACHABLE]
    for policy in policies_by_access_key(dev).values():
        actions = {action for action, _ in policy.grants} - OF_THE_ACCOUNT
        assert [arn for arn in theirs for action in actions if policy.allows(action, arn)] == []


def test_a_secret_is_in_no_template_and_in_nothing_that_is_uploaded(synthesized):
    def contents():
        for path in filter(Path.is_file, synthesized(env="prod").rglob("*")):
            if path.suffix == ".zip":
                with ZipFile(path) as archive:
                    yield from ((name, archive.read(name)) for name in archive.namelist())
            else:
                yield path.name, path.read_bytes()

    found = {
        (name, word)
        for name, content in contents()
        for word in ("acme-key", SECRET)
        if word.encode() in content
    }
    assert {word for _, word in found} == {"acme-key"}, found


def test_an_environment_deploys_only_to_its_own_account_and_region(tmp_path):
    settings = '[staging]\naccount = "111122223333"\nregion = "eu-west-3"'
    project = write(tmp_path / "project", {"targets/a.toml": target(), "environments.toml": settings})
    folder = synthesize_templates(project, tmp_path / "cdk.out", env="staging")
    artifacts = json.loads((folder / "manifest.json").read_text())["artifacts"].values()
    assert {a["environment"] for a in artifacts if "environment" in a} == {"aws://111122223333/eu-west-3"}
    variables = functions(Assembly(folder))["fetcher"]["Environment"]["Variables"]
    assert variables["SCRAPELINE_QUEUE_URL_BASE"] == "https://sqs.eu-west-3.amazonaws.com/111122223333"


def test_the_parser_and_its_queue_get_the_longest_parse_time_of_any_target(tmp_path):
    slow = (
        'start = "https://slow.example/"\nlimits.parse_time = "12min"\n[pages.p.fields]\na = { css = "h1" }'
    )
    (tmp_path / "project/targets").mkdir(parents=True)
    (tmp_path / "project/targets/slow.toml").write_text(slow)
    synthesize_templates(tmp_path / "project", tmp_path / "out", env="dev")
    assembly = Assembly(tmp_path / "out")
    assert functions(assembly)["parser"]["Timeout"] == 900
    assert named(assembly, "AWS::SQS::Queue")["scrapeline-dev-parse"]["VisibilityTimeout"] == 6 * 900
