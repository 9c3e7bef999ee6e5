"""Puts the parts together: moto, the templates' resources, and the functions with what triggers them."""

import json
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from boto3 import Session
from werkzeug import Response

from scrapeline.infra.rehearsal.account import answer_for_account
from scrapeline.infra.rehearsal.alarm_states import AlarmStates
from scrapeline.infra.rehearsal.assembly import Assembly, name_in
from scrapeline.infra.rehearsal.calls import Call, Refusal
from scrapeline.infra.rehearsal.function_process import InvocationError
from scrapeline.infra.rehearsal.function_urls import serve_url
from scrapeline.infra.rehearsal.functions import Function, aws_variables
from scrapeline.infra.rehearsal.iam import policies_by_access_key
from scrapeline.infra.rehearsal.lineage import MessageLineages, lineage_of
from scrapeline.infra.rehearsal.mappings import QueueMapping
from scrapeline.infra.rehearsal.moto_server import Observer, serve
from scrapeline.infra.rehearsal.preflight import check_deployable
from scrapeline.infra.rehearsal.resources import create_resources
from scrapeline.infra.rehearsal.schedules import run_schedule
from scrapeline.infra.rehearsal.services import Service

log = logging.getLogger(__name__)


@contextmanager
def rehearse(
    assembly: Assembly,
    python: Path,
    port: int,
    stopping: threading.Event,
    observe: Observer | None = None,
    *,
    sweep_every: float = 1.0,
) -> Iterator[str]:
    """Yields the endpoint's URL once the deployment is up. Points this process's SDK at it, for good."""
    check_deployable(assembly)
    gateway = _Gateway(assembly)
    with serve(port, gateway.intercept, observe) as endpoint, ExitStack() as cleanup:
        for inherited in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[inherited]
        os.environ.update(aws_variables("rehearsal", endpoint), no_proxy="127.0.0.1")
        session = Session()
        for resource in assembly.of_type("AWS::Lambda::Function"):
            function = Function(resource, assembly, python=python, endpoint=endpoint, session=session)
            cleanup.callback(function.close)
            gateway.functions[function.name] = function
        create_resources(assembly, session, os.environ)
        for url in assembly.of_type("AWS::Lambda::Url"):
            name, auth_type = name_in(url.properties["TargetFunctionArn"]), url.properties["AuthType"]
            address = cleanup.enter_context(serve_url(gateway.functions[name], auth_type, gateway.policies))
            gateway.urls[name] = {"FunctionUrl": address, "AuthType": auth_type}
            log.info("%s is at %s", name, address)
        gateway.services = services = [
            cleanup.enter_context(closing(Service(resource, assembly, python, endpoint, session)))
            for resource in assembly.of_type("AWS::ECS::Service")
        ]
        cleanup.callback(stopping.set)
        for trigger in (
            *_triggers(assembly, gateway, session, sweep_every),
            *(service.run for service in services),
        ):
            threading.Thread(target=trigger, args=(stopping,), daemon=True).start()
        yield endpoint


class _Gateway:
    """Checks each call against its caller's policy, and answers the calls to Lambda."""

    def __init__(self, assembly: Assembly) -> None:
        self.functions: dict[str, Function] = {}
        self.services: list[Service] = []
        self.lineages = MessageLineages()
        self._assembly, self._alarms = assembly, AlarmStates(assembly, self.functions)
        self.urls: dict[str, dict[str, str]] = {}
        self.policies = policies_by_access_key(assembly)

    def intercept(self, call: Call) -> Response | None:
        if policy := self.policies.get(call.access_key):
            policy.check(call)
        self.lineages.note(call)
        if (call.service, call.operation) == ("lambda", "Invoke"):
            return self._invoke(call)
        if call.operation == "SetAlarmState":
            return self._alarms.set(call)
        if call.operation == "GetFunctionUrlConfig":
            return Response(json.dumps(self.urls[call.parameters["FunctionName"]]))
        return answer_for_account(call, self._assembly, self.services)

    def _invoke(self, call: Call) -> Response:
        name = name_in(call.parameters["FunctionName"])
        if name not in self.functions:
            raise Refusal("ResourceNotFoundException", f"Function not found: {name}", 404)
        try:
            event = json.loads(call.parameters["Payload"] or "{}")
        except ValueError:
            raise Refusal("InvalidRequestContentException", "The payload is not JSON.") from None
        function, lineage = self.functions[name], lineage_of(call.trace_header)
        match call.parameters["InvocationType"]:
            case "DryRun":
                return Response(status=204)
            case "Event":
                threading.Thread(target=function.invoke_as_event, args=(event, lineage), daemon=True).start()
                return Response(status=202)
        try:
            return Response(json.dumps(function.invoke(event, lineage)))
        except InvocationError as error:
            body = json.dumps({"errorMessage": str(error)})
            return Response(body, headers={"X-Amz-Function-Error": "Unhandled"})


def _triggers(
    assembly: Assembly, gateway: _Gateway, session: Session, sweep_every: float
) -> Iterator[Callable[[threading.Event], None]]:
    for mapping in assembly.of_type("AWS::Lambda::EventSourceMapping"):
        if mapping.properties.get("Enabled", True):
            function = gateway.functions[name_in(mapping.properties["FunctionName"])]
            yield QueueMapping(mapping.properties, function, gateway.lineages, session).run
    for schedule in assembly.of_type("AWS::Scheduler::Schedule"):
        if schedule.properties.get("State", "ENABLED") == "ENABLED":
            function = gateway.functions[name_in(schedule.properties["Target"]["Arn"])]
            yield partial(run_schedule, schedule.properties, function, sweep_every)
