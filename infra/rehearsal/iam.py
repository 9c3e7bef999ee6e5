"""Checks each call against its caller's IAM policy. moto's own enforcement denies calls that AWS allows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain, product
from typing import Any

from moto.s3.models import s3_backends

from scrapeline.infra.rehearsal.assembly import Assembly, name_in
from scrapeline.infra.rehearsal.calls import ACCOUNT, Call, Refusal
from scrapeline.infra.stacks.permissions import Grant

OPERATOR_KEY = "operator"
"""The access key that has the operator's policy. A function's key is its name, and so is a task's."""
_KEYS_OF_POLICIES = {"Operator": OPERATOR_KEY, "ApiCaller": "caller", "SubmitApiCaller": "submitter"}
"""The access key that has each managed policy, by the start of the policy's logical id."""

RequestContext = Mapping[str, Sequence[str]]
"""The values of IAM's condition keys."""

_CALLED_ONLY_BY_AWS = ("ec2:", "kms:")
"""AWS makes these calls on a role's behalf, and the mock does not."""
_PARTS_OF_STATEMENT = {"Sid", "Effect", "Action", "Resource", "Condition"}
_ACTION_OF = {
    "ChangeMessageVisibilityBatch": "ChangeMessageVisibility",
    "DeleteMessageBatch": "DeleteMessage",
    "HeadObject": "GetObject",
    "Invoke": "InvokeFunction",
    "ListObjectsV2": "ListBucket",
    "SendMessageBatch": "SendMessage",
}
_TRANSACTION_ACTIONS = {
    "ConditionCheck": "ConditionCheckItem",
    "Delete": "DeleteItem",
    "Get": "GetItem",
    "Put": "PutItem",
    "Update": "UpdateItem",
}


@dataclass(frozen=True)
class Policy:
    holder: str
    grants: frozenset[tuple[str, str]]
    """Patterns of an action and a resource."""
    conditional: tuple[Grant, ...] = ()

    @classmethod
    def of(cls, holder: str, grants: Sequence[Grant]) -> "Policy":
        plain = frozenset(_pairs(grant for grant in grants if not grant.condition))
        return cls(holder, plain, tuple(grant for grant in grants if grant.condition))

    def allows(self, action: str, resource: str, context: RequestContext | None = None) -> bool:
        met = _pairs(grant for grant in self.conditional if _holds(grant, context or {}))
        return any(
            fnmatchcase(action, does) and fnmatchcase(resource, to) for does, to in chain(self.grants, met)
        )

    def require(self, action: str, resource: str, context: RequestContext | None = None) -> None:
        if not self.allows(action, resource, context):
            code = "AccessDenied" if action.startswith(("s3:", "sqs:")) else "AccessDeniedException"
            said = f"{self.holder} is not authorized to perform: {action} on {resource}"
            raise Refusal(code, f"{said} with {context}" if context and self.conditional else said, 403)

    def check(self, call: Call) -> None:
        for action, resource in _needs(call):
            self.require(f"{call.service}:{action}", resource, _context_of(call))
        if call.operation in ("GetObject", "HeadObject") and not _object_exists(call):
            self.require("s3:ListBucket", f"arn:aws:s3:::{call.parameters['Bucket']}")


def role_policy(assembly: Assembly, role_arn: str) -> Policy:
    role = next((role for role in assembly.of_type("AWS::IAM::Role") if role.arn == role_arn), None)
    if role is None:
        return Policy(role_arn, frozenset())
    policies = (*assembly.of_type("AWS::IAM::Policy"), *assembly.of_type("AWS::IAM::ManagedPolicy"))
    attached = [each.properties for each in policies if role.name in each.properties.get("Roles", ())]
    return _policy(role_arn, [*role.properties.get("Policies", []), *attached])


def policies_by_access_key(assembly: Assembly) -> dict[str, Policy]:
    functions = assembly.of_type("AWS::Lambda::Function")
    tasks = assembly.of_type("AWS::ECS::TaskDefinition")
    managed = {
        key: _policy(f"the {key}", [policy.properties])
        for start, key in _KEYS_OF_POLICIES.items()
        for policy in assembly.of_type("AWS::IAM::ManagedPolicy")
        if policy.id.startswith(start)
    }
    return {
        **managed,
        **{function.name: role_policy(assembly, function.properties["Role"]) for function in functions},
        **{task.name: role_policy(assembly, task.properties["TaskRoleArn"]) for task in tasks},
    }


def _policy(holder: str, policies: Iterable[dict[str, Any]]) -> Policy:
    grants = []
    for policy in policies:
        for statement in policy["PolicyDocument"]["Statement"]:
            actions = _listed(statement["Action"])
            if all(action.startswith(_CALLED_ONLY_BY_AWS) for action in actions):
                continue
            if statement["Effect"] != "Allow" or statement.keys() - _PARTS_OF_STATEMENT:
                raise NotImplementedError(f"The rehearsal evaluates plain Allow statements, not {statement}")
            grants.append(Grant(actions, _listed(statement["Resource"]), statement.get("Condition")))
    return Policy.of(holder, grants)


def _pairs(grants: Iterable[Grant]) -> Iterator[tuple[str, str]]:
    return (pair for grant in grants for pair in product(grant.actions, grant.resources))


def _holds(grant: Grant, context: RequestContext) -> bool:
    """It is stricter than IAM, for which `ForAllValues` holds of a key that the request lacks."""
    for operator, wanted in (grant.condition or {}).items():
        if operator not in ("Bool", "StringEquals", "ForAllValues:StringLike"):
            raise NotImplementedError(f"The rehearsal does not evaluate {operator}")
        fits = fnmatchcase if operator.endswith("Like") else str.__eq__
        for key, patterns in wanted.items():
            values = context.get(key)
            if not values or not all(
                any(fits(value, each) for each in _listed(patterns)) for value in values
            ):
                return False
    return True


def _context_of(call: Call) -> RequestContext:
    item = call.parameters.get("Item") or call.parameters.get("Key") if call.service == "dynamodb" else None
    return {"dynamodb:LeadingKeys": [item["pk"]["S"]]} if item and "pk" in item else {}


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _needs(call: Call) -> Iterator[tuple[str, str]]:
    """The actions and resources that AWS would authorize the call against."""
    action = _ACTION_OF.get(call.operation, call.operation)
    service = f"arn:aws:{call.service}:{call.region}"
    here = f"{service}:{ACCOUNT}"
    match call.service, call.parameters:
        case "sqs", {"QueueUrl": url}:
            yield action, ":".join([service, *url.split("/")[-2:]])
        case "dynamodb", {"TableName": table, "IndexName": index}:
            yield action, f"{here}:table/{table}/index/{index}"
        case "dynamodb", {"TableName": table}:
            yield action, f"{here}:table/{table}"
        case "dynamodb", {"RequestItems": tables}:
            yield from ((action, f"{here}:table/{table}") for table in tables)
        case "dynamodb", {"TransactItems": items}:
            for kind, request in (part for item in items for part in item.items()):
                yield _TRANSACTION_ACTIONS[kind], f"{here}:table/{request['TableName']}"
        case "s3", {"Bucket": bucket, "Key": key}:
            yield action, f"arn:aws:s3:::{bucket}/{key}" if key else f"arn:aws:s3:::{bucket}"
        case "s3", {"Bucket": bucket, "Keys": keys}:
            yield from (("DeleteObject", f"arn:aws:s3:::{bucket}/{key}") for key in keys)
        case "events", {"Entries": entries}:
            yield from (
                (action, f"{here}:event-bus/{entry.get('EventBusName', 'default')}") for entry in entries
            )
        case "sts", _:
            pass  # Anyone may ask who they are, and nothing else here calls STS.
        case "ssm", {"Name": name} | {"ResourceId": name}:
            yield action, f"{here}:parameter{name}"
        case "lambda", {"FunctionName": function}:
            yield action, f"{here}:function:{name_in(function)}"
        case "sqs", {"QueueName": queue}:
            yield action, f"{here}:{queue}"
        case "logs", {"logGroupName": group}:
            yield action, f"{here}:log-group:{group}:log-stream:"
        case "ecs", {"cluster": cluster, "services": services}:
            yield from ((action, f"{here}:service/{cluster}/{name}") for name in services)
        case "ecs", {"tasks": tasks}:
            yield from ((action, task) for task in tasks)
        case "ecs", {"cluster": cluster}:
            yield action, f"{here}:container-instance/{cluster}/*"
        case _:
            yield action, "*"


def _object_exists(call: Call) -> bool:
    bucket = s3_backends[ACCOUNT]["aws"].buckets.get(call.parameters["Bucket"])
    return bucket is not None and call.parameters["Key"] in bucket.keys
