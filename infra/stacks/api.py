"""The HTTP API: two functions with a URL each, and the policies that let someone call them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from aws_cdk import CfnOutput
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_

from scrapeline.backends.aws.names import API, SUBMIT_API
from scrapeline.infra.stacks.base import EnvironmentStack, statement_of
from scrapeline.infra.stacks.functions import FunctionSpec, ProjectLayers
from scrapeline.infra.stacks.permissions import Grant, Permissions


class ApiUrl(NamedTuple):
    url: str
    policy: iam.IManagedPolicy
    """Attach it to whoever may call the URL."""


class ApiUrls(NamedTuple):
    full: ApiUrl
    submit: ApiUrl
    """It has only the routes that submit and read."""


def add_api(
    stack: EnvironmentStack,
    add_function: Callable[..., lambda_.Function],
    permissions: Permissions,
    project: ProjectLayers,
) -> ApiUrls:
    """IAM cannot tell one URL's routes apart, so each kind of caller has a function of its own."""

    def add(name: str, id: str, role: Sequence[Grant], may: str) -> ApiUrl:
        # Processor time comes with memory, and a caller waits for the cold start.
        spec = FunctionSpec(name, timeout_seconds=300, memory_mb=1024, loops=False, folder=API)
        url = add_function(spec, permissions=role).add_function_url(
            auth_type=lambda_.FunctionUrlAuthType.AWS_IAM
        )
        policy = iam.ManagedPolicy(
            stack,
            f"{id}Caller",
            description=f"Lets its holder {may} through the API of {stack.stack_name}",
            statements=list(map(statement_of, permissions.api_caller(name))),
        )
        CfnOutput(stack, f"{id}Url", value=url.url)
        CfnOutput(stack, f"{id}Policy", value=policy.managed_policy_arn)
        return ApiUrl(url.url, policy)

    return ApiUrls(
        add(API, "Api", permissions.api(project.bucket.bucket_arn, list(project.keys.values())), "operate"),
        add(SUBMIT_API, "SubmitApi", permissions.submit_api(), "submit and read"),
    )
