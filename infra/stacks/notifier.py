"""The function that tells an environment's channel of its alarms. It costs nothing until one changes."""

from aws_cdk import Duration
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sns as sns
from constructs import Construct

from scrapeline.backends.aws.names import NOTIFIER, Names
from scrapeline.infra.stacks.functions import FunctionSpec

NOTIFIER_SPEC = FunctionSpec(NOTIFIER, timeout_seconds=60, memory_mb=512, loops=False)


def subscribe(scope: Construct, notifier: lambda_.Function, topic: sns.ITopic, names: Names) -> None:
    # It reserves no concurrency. While the account's is used up, which one alarm tells of, Lambda keeps trying.
    notifier.configure_async_invoke(max_event_age=Duration.hours(6), retry_attempts=2)
    permission = lambda_.CfnPermission(
        scope,
        "NotifierPermission",
        action="lambda:InvokeFunction",
        function_name=notifier.function_arn,
        principal="sns.amazonaws.com",
        source_arn=topic.topic_arn,
    )
    subscription = sns.CfnSubscription(
        scope,
        "NotifierSubscription",
        topic_arn=topic.topic_arn,
        protocol="lambda",
        endpoint=notifier.function_arn,
        # A user's own topic may carry the alarms of a whole company.
        filter_policy_scope="MessageBody",
        filter_policy={"AlarmName": [{"prefix": f"{names.prefix}-"}]},
    )
    subscription.node.add_dependency(permission)
