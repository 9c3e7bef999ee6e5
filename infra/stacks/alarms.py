"""The alarms, and the topic that carries them to people."""

from aws_cdk import Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk.aws_cloudwatch import CfnAlarm
from constructs import Construct

from scrapeline.infra.environment import Environment
from scrapeline.infra.stacks.alarm_rules import PERIOD, AlarmRule, Series, environment_rules, target_rules
from scrapeline.infra.stacks.base import stack_of
from scrapeline.operations.text import one_line
from scrapeline.targets import Target

_LONGEST_CONTACT = 200
"""A description has at most 1,024 characters."""


class Alarms(Construct):
    """The alarms of the environment as a whole, and their topic."""

    def __init__(self, scope: Construct, environment: Environment) -> None:
        super().__init__(scope, "Alarms")
        settings = environment.settings
        self.topic = (
            sns.Topic.from_topic_arn(self, "Topic", settings.alarm_topic)
            if settings.alarm_topic
            else self._add_topic(environment)
        )
        owner = f"Owner: {settings.alarm_email or 'whoever deploys the environment'}."
        for rule in environment_rules(environment):
            _add_alarm(
                self, environment, rule, environment.alarm_name(rule.kind), owner, self.topic.topic_arn
            )

    def _add_topic(self, environment: Environment) -> sns.ITopic:
        topic = sns.Topic(
            self, "Topic", topic_name=environment.alarm_topic, enforce_ssl=True, master_key=stack_of(self).key
        )
        # Requiring TLS replaces the topic's default policy, which is what lets CloudWatch publish.
        topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Stack.of(self).account}},
            )
        )
        if address := environment.settings.alarm_email:
            sns.Subscription(
                self, "Email", topic=topic, protocol=sns.SubscriptionProtocol.EMAIL, endpoint=address
            )
        return topic


def add_target_alarms(scope: Construct, environment: Environment, target: Target) -> None:
    topic = environment.settings.alarm_topic or Stack.of(scope).format_arn(
        service="sns", resource=environment.alarm_topic
    )
    about = target.about
    owner = f"Owner: {one_line(about.owner or 'nobody; set about.owner', _LONGEST_CONTACT)}."
    if about.escalation:
        owner += f" Escalation: {one_line(about.escalation, _LONGEST_CONTACT)}."
    for rule in target_rules(environment, target):
        _add_alarm(scope, environment, rule, environment.alarm_name(rule.kind, target.name), owner, topic)


def _add_alarm(
    scope: Construct, environment: Environment, rule: AlarmRule, name: str, owner: str, topic: str
) -> None:
    queries = [_query(id, series, is_shown=not rule.expression) for id, series in rule.series.items()]
    if rule.expression:
        queries.append(
            CfnAlarm.MetricDataQueryProperty(id="total", expression=rule.expression, return_data=True)
        )
    CfnAlarm(
        scope,
        rule.kind,
        alarm_name=name,
        alarm_description=(
            f"{rule.meaning}\n{owner}\nType: scrapeline {rule.command} --env {environment.names.env}\n"
            f"Runbook: docs/how-to/runbook.md#{rule.kind}"
        ),
        metrics=queries,
        threshold=rule.threshold,
        comparison_operator="LessThanThreshold" if rule.is_heartbeat else "GreaterThanOrEqualToThreshold",
        datapoints_to_alarm=rule.periods[0],
        evaluation_periods=rule.periods[1],
        treat_missing_data="breaching" if rule.is_heartbeat else "notBreaching",
        alarm_actions=[topic],
        ok_actions=[topic],
    )


def _query(id: str, series: Series, *, is_shown: bool) -> CfnAlarm.MetricDataQueryProperty:
    metric = CfnAlarm.MetricProperty(
        namespace=series.namespace,
        metric_name=str(series.name),
        dimensions=[CfnAlarm.DimensionProperty(name=k, value=v) for k, v in series.dimensions.items()]
        or None,
    )
    statistic = CfnAlarm.MetricStatProperty(metric=metric, period=PERIOD, stat=series.statistic)
    return CfnAlarm.MetricDataQueryProperty(id=id, metric_stat=statistic, return_data=is_shown)
