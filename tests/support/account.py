"""An account around `aws_rig`, whose functions, triggers and logs a test can break. Commands reach it by `--env`."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime

from werkzeug import Response

from scrapeline.infra.rehearsal.calls import Refusal
from scrapeline.infra.rehearsal.log_groups import LogGroups
from scrapeline.infra.rehearsal.moto_server import serve
from scrapeline.ports import Clock

_SINCE_THE_RELEASE = (
    "FilterLogEvents",
    "GetFunctionConfiguration",
    "ListEventSourceMappings",
    "ListTasks",
    "DescribeServices",
)


class PlayedAccount:
    def __init__(self, rig):
        self.rig, self.names, self.logs = rig, rig.names, LogGroups()
        self.deployed_at = rig.clock.now()
        self.dead = {}
        """What each function that cannot start answers."""
        self.off = set()
        """The schedules, and the queues whose mappings, are switched off."""
        self.stopped_tasks = []
        self.calls = []
        self.is_the_release = self.is_unreachable = False
        self.sweeps = True
        self.publisher = lambda target: None
        rig.clients.sqs.create_queue(QueueName=self.names.failed_starts_queue)

    def log(self, source, line, ago=0):
        text = line if isinstance(line, str) else json.dumps({"level": "INFO"} | line)
        self.logs.write(self.names.log_group(source), text, self.rig.clock.now() - ago)

    def wait(self, seconds):
        self.rig.clock.ahead += seconds
        if self.sweeps:
            self.log("retry", {"_aws": {}, "Sweeps": [1]})

    def intercept(self, call):
        self.calls.append(call.operation)
        if self.is_unreachable:
            raise Refusal("Unavailable", "Try later.")
        function = call.parameters.get("FunctionName", "").rpartition("-")[2]
        if self.is_the_release and (
            call.operation in _SINCE_THE_RELEASE or function in ("fetcher", "parser", "retry")
        ):
            raise Refusal("AccessDeniedException", "The caller is not authorized.", 403)
        if call.operation == "Invoke":
            return self._invoke(function, call.parameters)
        reply = self._answer(call)
        return None if reply is None else Response(json.dumps(reply), content_type="application/json")

    def _invoke(self, function, request):
        error, target = self.dead.get(function), json.loads(request["Payload"]).get("target")
        if request["InvocationType"] == "Event":
            return Response(status=202)
        if error := error or (function == "publisher" and self.publisher(target)):
            return Response(json.dumps(error), headers={"X-Amz-Function-Error": "Unhandled"})
        return Response("null")

    def _answer(self, call):
        match call.operation:
            case "GetAccountSettings":
                return {"AccountLimit": {"UnreservedConcurrentExecutions": 1000}}
            case "ListSchedules":
                return {
                    "Schedules": [
                        {"Name": "sweep", "State": "DISABLED" if "sweep" in self.off else "ENABLED"}
                    ]
                }
            case "ListEventSourceMappings":
                queues = (
                    self.names.parse_queue,
                    self.names.fetch_queue("plants"),
                    self.names.submissions_queue,
                )
                states = {queue: "Disabled" if queue in self.off else "Enabled" for queue in queues}
                mappings = [
                    {"UUID": "u-1", "EventSourceArn": f"arn:{q}", "State": s} for q, s in states.items()
                ]
                return {"EventSourceMappings": mappings}
            case "GetFunctionConfiguration":
                moment = datetime.fromtimestamp(self.deployed_at, UTC)
                return {"LastModified": f"{moment:%Y-%m-%dT%H:%M:%S}.000+0000"}
            case "FilterLogEvents":
                return self.logs.filter(call.parameters)
            case "ListTasks":
                return {"taskArns": ["arn:task"] * len(self.stopped_tasks)}
            case "DescribeTasks":
                return {"tasks": [{"createdAt": self.rig.clock.now(), **task} for task in self.stopped_tasks]}
            case "DescribeServices":
                events = [{"message": "It was unable to place a task."}]
                return {"services": [{"desiredCount": 1, "runningCount": 0, "events": events}]}


@contextmanager
def played_account(rig, monkeypatch):
    """A command that waits skips ten seconds with each sleep."""
    account = PlayedAccount(rig)
    monkeypatch.setattr(Clock, "now", lambda _: rig.clock.now())
    monkeypatch.setattr(Clock, "sleep", lambda _, seconds: account.wait(10 if seconds else 0))
    with serve(intercept=account.intercept) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        yield account
