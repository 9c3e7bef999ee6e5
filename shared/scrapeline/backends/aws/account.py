"""What commands ask of AWS itself: the quotas, and the state of an environment's functions, triggers and tasks."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from botocore.exceptions import ClientError, ReadTimeoutError

from scrapeline.backends.aws.clients import Clients, error_code, explained
from scrapeline.backends.aws.names import API_NAMES, Names
from scrapeline.ports import StoreError

_FARGATE_VCPUS, _FARGATE_SPOT_VCPUS = "L-3032A538", "L-36FBB829"
_VISIBLE, _IN_FLIGHT = "ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"
_TASK_FAILURES = ("TaskFailedToStart", "EssentialContainerExited")


class QueueTrigger(NamedTuple):
    """An event source mapping."""

    id: str
    is_off: bool


class DeployedUrl(NamedTuple):
    url: str
    auth_type: str


class Account:
    def __init__(self, clients: Clients, names: Names, queue_url_base: str) -> None:
        self._clients, self._names, self._queue_url_base = clients, names, queue_url_base

    def lambda_concurrency(self) -> int:
        """The account's Lambda concurrency that no function has reserved."""
        with explained():
            return self._clients.functions.get_account_settings()["AccountLimit"][
                "UnreservedConcurrentExecutions"
            ]

    def fargate_vcpus(self, *, spot: bool) -> int:
        code = _FARGATE_SPOT_VCPUS if spot else _FARGATE_VCPUS
        with explained():
            quotas = self._clients.client("service-quotas")
            return int(quotas.get_service_quota(ServiceCode="fargate", QuotaCode=code)["Quota"]["Value"])

    def schedules(self) -> dict[str, bool]:
        """Whether each of the environment's schedules is enabled, by name."""
        with explained():
            pages = self._clients.client("scheduler").get_paginator("list_schedules")
            return {
                schedule["Name"]: schedule["State"] == "ENABLED"
                for page in pages.paginate(GroupName=self._names.prefix)
                for schedule in page["Schedules"]
            }

    def mappings(self, function: str) -> dict[str, QueueTrigger]:
        """The function's mappings, by the names of their queues."""
        with explained():
            pages = self._clients.client("lambda").get_paginator("list_event_source_mappings")
            return {
                each["EventSourceArn"].rpartition(":")[2]: QueueTrigger(
                    each["UUID"], each["State"] in ("Disabled", "Disabling")
                )
                for page in pages.paginate(FunctionName=self._names.function(function))
                for each in page["EventSourceMappings"]
            }

    def deployed_at(self, function: str) -> float:
        """When the function's code or settings last changed."""
        with explained():
            found = self._clients.functions.get_function_configuration(
                FunctionName=self._names.function(function)
            )
        return datetime.fromisoformat(found["LastModified"]).timestamp()

    def api_urls(self) -> dict[str, DeployedUrl]:
        """By the names of the API's functions."""
        with explained():
            found = {
                name: self._clients.functions.get_function_url_config(FunctionName=self._names.function(name))
                for name in API_NAMES
            }
        return {name: DeployedUrl(each["FunctionUrl"], each["AuthType"]) for name, each in found.items()}

    def error_from(self, function: str, event: object) -> str | None:
        """Calls a function, and waits for it. Returns the error that it ended with, or why Lambda cannot run it."""
        with explained():
            try:
                reply = self._clients.client("lambda", retries=False).invoke(
                    FunctionName=self._names.function(function), Payload=json.dumps(event)
                )
            except ReadTimeoutError:
                raise StoreError("It was called, and has not answered yet.") from None
            except ClientError as error:
                if error_code(error) == "ResourceNotFoundException" or error_code(error).startswith("KMS"):
                    return str(error)
                raise
            answer = reply["Payload"].read()
        if "FunctionError" not in reply:
            return None
        failure = json.loads(answer)
        return ": ".join(failure[key] for key in ("errorType", "errorMessage") if failure.get(key))

    def failed_starts(self) -> int:
        return sum(self._depths(self._names.failed_starts_queue))

    def is_render_queue_unread(self) -> bool:
        visible, in_flight = self._depths(self._names.render_queue)
        return visible > 0 and not in_flight

    def render_task_failures(self, since: float) -> list[str]:
        """Why each render task that failed since then did so, oldest first. Scaling in is no failure."""
        ecs, cluster = self._clients.client("ecs"), self._names.render_service
        with explained():
            stopped = ecs.list_tasks(cluster=cluster, desiredStatus="STOPPED")["taskArns"]
            tasks = ecs.describe_tasks(cluster=cluster, tasks=stopped)["tasks"] if stopped else []
        return [
            _why_stopped(task)
            for task in sorted(tasks, key=lambda task: task["createdAt"])
            if task["createdAt"].timestamp() >= since
            and (task.get("stopCode") in _TASK_FAILURES or "health check" in task.get("stoppedReason", ""))
        ]

    def render_service_news(self) -> str:
        name = self._names.render_service
        with explained():
            services = self._clients.client("ecs").describe_services(cluster=name, services=[name])[
                "services"
            ]
        if not services:
            return f"ECS has no service {name}."
        wanted, running, events = (services[0][key] for key in ("desiredCount", "runningCount", "events"))
        latest = f" Its latest event: {events[0]['message']}" if events else ""
        return f"ECS is asked for {wanted} tasks, and runs {running}.{latest}"

    def _depths(self, queue: str) -> tuple[int, int]:
        with explained():
            found = self._clients.client("sqs").get_queue_attributes(
                QueueUrl=f"{self._queue_url_base}/{queue}", AttributeNames=[_VISIBLE, _IN_FLIGHT]
            )["Attributes"]
        return int(found[_VISIBLE]), int(found[_IN_FLIGHT])


def _why_stopped(task: dict[str, Any]) -> str:
    reasons = [task.get("stoppedReason"), *(each.get("reason") for each in task.get("containers", ()))]
    return "; ".join(filter(None, reasons)).rstrip(".") + "."
