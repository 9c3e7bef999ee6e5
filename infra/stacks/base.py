"""What every stack of an environment has in common."""

from collections.abc import Iterable
from functools import cached_property

import aws_cdk as cdk
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from constructs import Construct

from scrapeline.infra.arns import Arns
from scrapeline.infra.environment import Environment
from scrapeline.infra.stacks.permissions import Grant

# What CloudWatch Logs asks of a caller. The other services ask for part of it.
_USE_KEY = ["kms:Decrypt", "kms:DescribeKey", "kms:Encrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"]
_ENCRYPTING_SERVICES = ("dynamodb", "logs", "s3", "sqs", "ssm")


class EnvironmentStack(cdk.Stack):
    def __init__(
        self,
        scope: Construct,
        environment: Environment,
        part: str,
        *,
        description: str,
        protected: bool = False,
    ) -> None:
        settings = environment.settings
        name = f"{environment.names.prefix}-{part}"
        super().__init__(
            scope,
            name,
            stack_name=name,  # Or it would depend on where the stack stands in someone's own app.
            description=description,
            env=cdk.Environment(account=settings.account, region=settings.region),
            tags={**settings.tags, "scrapeline:env": environment.names.env},
            termination_protection=protected,
            # Its metadata resource would keep a stack without targets from being empty.
            analytics_reporting=False,
        )
        self.arns = Arns(self.partition, self.region, self.account)
        self._key_arn = settings.kms_key
        # CloudFormation passes a stack's tags on to only some types of resource.
        for key, value in settings.tags.items():
            cdk.Tags.of(self).add(key, value)

    @cached_property
    def key(self) -> kms.IKey | None:
        """The customer's KMS key, if the settings name one."""
        return kms.Key.from_key_arn(self, "Key", self._key_arn) if self._key_arn else None

    def statements(self, grants: Iterable[Grant]) -> list[iam.PolicyStatement]:
        """A role's policy: the grants, and the use of the key, though only through the services that encrypt."""
        granted = list(map(statement_of, grants))
        if self._key_arn is None:
            return granted
        services = [f"{service}.{self.region}.amazonaws.com" for service in _ENCRYPTING_SERVICES]
        through_them = {"StringEquals": {"kms:ViaService": services}}
        return [
            *granted,
            iam.PolicyStatement(actions=_USE_KEY, resources=[self._key_arn], conditions=through_them),
        ]

    def stay_empty(self) -> None:
        """An empty stack stays in the app: cdk skips one that was never deployed, and deletes one that was."""
        cdk.Validations.of(self).acknowledge(
            cdk.Acknowledgment(id="CloudFormation-Validate::F0001", reason="An empty stack is not deployed.")
        )


def statement_of(grant: Grant) -> iam.PolicyStatement:
    return iam.PolicyStatement(actions=grant.actions, resources=grant.resources, conditions=grant.condition)


def stack_of(scope: Construct) -> EnvironmentStack:
    stack = cdk.Stack.of(scope)
    assert isinstance(stack, EnvironmentStack)
    return stack
