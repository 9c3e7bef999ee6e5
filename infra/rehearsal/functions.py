"""Plays Lambda: runs each function of the templates in warm processes of its own."""

import json
import logging
import os
import threading
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from boto3 import Session

from scrapeline.infra.rehearsal.assembly import Assembly, Resource, name_in, queue_url
from scrapeline.infra.rehearsal.calls import REGION
from scrapeline.infra.rehearsal.function_process import FunctionProcess, InvocationError
from scrapeline.infra.rehearsal.layers import unpack_layers
from scrapeline.infra.rehearsal.lineage import LONGEST_CHAIN, Lineage, trace_header

log = logging.getLogger(__name__)

_ASYNC_RETRY_SECONDS = 1  # Lambda waits a minute, and then two


def aws_variables(access_key: str, endpoint: str) -> dict[str, str]:
    """With these, an SDK can reach the rehearsal and nothing else."""
    return {
        "AWS_ACCESS_KEY_ID": access_key,
        "AWS_SECRET_ACCESS_KEY": "rehearsal",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


class Function:
    def __init__(
        self, resource: Resource, assembly: Assembly, *, python: Path, endpoint: str, session: Session
    ) -> None:
        self.name, self.arn = resource.name, resource.arn
        self._resource, self._python = resource, python
        self._opt = TemporaryDirectory(prefix="opt-")
        unpack_layers(resource, assembly, Path(self._opt.name))
        self._variables = _variables(resource, assembly, endpoint, self._opt.name)
        self._sqs = session.client("sqs")
        configs = [config.properties for config in assembly.of_type("AWS::Lambda::EventInvokeConfig")]
        self._async = next((config for config in configs if config["FunctionName"] == self.name), {})
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._all: set[FunctionProcess] = set()
        self._idle = [self._start_process()]

    def invoke(self, event: Any, lineage: Lineage | None = None) -> Any:
        properties = self._resource.properties
        lineage = Counter([self.name]) + (lineage or Counter())
        if lineage[self.name] > LONGEST_CHAIN and properties.get("RecursiveLoop") != "Allow":
            log.error(
                "REFUSED %s: RecursiveInvocationException, after %d in a chain", self.name, LONGEST_CHAIN
            )
            raise InvocationError("RecursiveInvocationException")
        invocation = {
            "id": str(uuid4()),
            "arn": self.arn,
            "event": event,
            "trace_header": trace_header(lineage),
        }
        process = self._take_process()
        try:
            return process.invoke(invocation, properties.get("Timeout", 3))
        except InvocationError as error:
            if not self._closed.is_set():
                log.error("FAILED %s: %s", self.name, error)
            raise
        finally:
            self._give_back(process)

    def invoke_as_event(self, event: Any, lineage: Lineage | None = None) -> None:
        """Invokes the function as an asynchronous event: with retries, and then the destination for failures."""
        for retries_left in reversed(range(1 + self._async.get("MaximumRetryAttempts", 2))):
            try:
                self.invoke(event, lineage)
                return
            except InvocationError as error:
                record = {"requestPayload": event, "responsePayload": {"errorMessage": str(error)}}
            if self._closed.wait(_ASYNC_RETRY_SECONDS if retries_left else 0):
                return
        if on_failure := self._async.get("DestinationConfig", {}).get("OnFailure"):
            url = queue_url(name_in(on_failure["Destination"]))
            self._sqs.send_message(QueueUrl=url, MessageBody=json.dumps(record))

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for process in self._all:
                process.kill()
        self._opt.cleanup()

    def _take_process(self) -> FunctionProcess:
        with self._lock:
            if self._closed.is_set():
                raise InvocationError("the rehearsal is ending")
            return self._idle.pop() if self._idle else self._start_process()

    def _start_process(self) -> FunctionProcess:
        process = FunctionProcess(self.name, self._python, self._variables)
        self._all.add(process)
        return process

    def _give_back(self, process: FunctionProcess) -> None:
        with self._lock:
            if process.alive:
                self._idle.append(process)
            else:
                self._all.remove(process)
                process.close()


def _variables(function: Resource, assembly: Assembly, endpoint: str, opt: str) -> dict[str, str]:
    """A function's environment.

    Nothing is inherited, so a variable that the template lacks is missing, as on AWS.
    """
    properties = function.properties
    own = properties.get("Environment", {}).get("Variables", {})
    return {
        **{
            name: opt + value.removeprefix("/opt") if value.startswith("/opt/") else value
            for name, value in own.items()
        },
        **aws_variables(function.name, endpoint),
        "_HANDLER": properties["Handler"],
        "AWS_LAMBDA_FUNCTION_NAME": function.name,
        "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": str(properties.get("MemorySize", 128)),
        "LAMBDA_TASK_ROOT": str(assembly.asset(properties["Code"]["S3Key"])),
        "LANG": "C.UTF-8",
        "PATH": os.defpath,
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "TZ": "UTC",
    }
