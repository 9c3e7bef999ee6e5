"""The real back ends, behind the faults. `real` is the same store without them, for the invariants to read."""

import json
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from botocore.exceptions import ClientError

from scrapeline.backends.aws.cohorts import Cohort
from scrapeline.backends.aws.shards import id_of
from scrapeline.backends.aws.table import text
from scrapeline.backends.aws.wiring import AwsStore
from scrapeline.backends.local import LocalStore
from scrapeline.jobs import stored
from scrapeline.jobs.message import unpack
from scrapeline.jobs.states import State
from scrapeline.ports import StoreError
from scrapeline.storage.runs import OPEN_SUBMISSIONS
from scrapeline.storage.target_states import TARGET_STATES
from tests.simulation.world import ThreadPoolExecutor

_WRITES = {"add", "swap", "put", "write", "delete", "drop", "send", "correct_tally", "announce"}
_BATCHES = {"jobs.add", "jobs.swap", "records.put", "queues.send"}
_INDEXED = {"jobs.parked", "jobs.dead"}
_REFUSED = StoreError("The store refused the call.")
_IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Store(ExitStack):
    def __init__(self, faults, broker):
        super().__init__()
        self.faults, self.broker, self.announced = faults, broker, []
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=_IN_MEMORY)))
        self.on_state_written = self.on_submission_written = self.on_jobs_written = None
        self.bus = self.port(
            "bus", SimpleNamespace(announce=lambda kind, detail: self.announced.append(detail))
        )

    def port(self, name, real):
        def faulty(method):
            def call(*args, **kwargs):
                def do(*args):
                    result = getattr(real, method)(*args, **kwargs)
                    if what == "documents.write" and args[0] == "targets":
                        self.on_state_written()
                    if what == "documents.write" and args[0] == OPEN_SUBMISSIONS.name:
                        self.on_submission_written(args[1])
                    if what == "jobs.swap":
                        self.on_jobs_written([job.id for job in result])
                    return self.faults.some_of(result) if is_stale else result

                what = f"{name}.{method}"
                if method == "sift_dead":  # It calls back, and those calls have their own faults.
                    return getattr(real, method)(*args, **kwargs)
                if what in (*_BATCHES, "queues.delete") and not args[0]:
                    return getattr(real, method)(*args, **kwargs)
                is_stale = what in _INDEXED and self.faults.pick("stale index", weight=10)
                return self.faults.call(
                    f"{what} {_described(what, args)}" if method in _WRITES else what,
                    lambda: do(*args),
                    is_write=method in _WRITES,
                    error=_REFUSED,
                    in_part=what in _BATCHES and (lambda: do(self.faults.some_of(args[0]))),
                )

            return call

        return SimpleNamespace(**{method: faulty(method) for method in dir(real) if method[0] != "_"})

    def drift(self):
        """Counters that say that the run is over, or that it never will be."""
        states = self.faults.world.random.choice(({State.DONE: 1}, {State.DONE: 1}, {State.FETCHING: 50}))
        latest = TARGET_STATES.register(self.real.documents).get("plants").run
        for run in filter(None, [latest, *OPEN_SUBMISSIONS.register(self.real.documents).all().values()]):
            self.real.jobs.correct_tally(run.id, states, moves=self.real.jobs.tally(run.id).moves)


def _described(what, args):
    match what:
        case "jobs.add":
            return " ".join(f"{job.url.rpartition('/')[2]}:{job.state}" for job in args[0])
        case "jobs.swap":
            return " ".join(f"{new.url.rpartition('/')[2]}:{old.state}>{new.state}" for old, new in args[0])
        case "documents.write" if args[0] == "targets":
            run = json.loads(args[2][2:]).get("run", {})
            return " ".join(f"{key}={run[key]}" for key in ("id", "state", "reopened", "lease") if key in run)
        case "documents.write" if args[0] == OPEN_SUBMISSIONS.name:
            return f"{args[1]} {json.loads(args[2][2:])['state']}"
        case "documents.write":
            return args[0]
    return ""


class Local(Store):
    """Faults strike each call of a port."""

    def __init__(self, faults, broker, project):
        super().__init__(faults, broker)
        store = LocalStore(self.folder)
        self.callback(store.close)
        self.real = replace(store.backend, queues=broker)
        names = ("jobs", "queues", "records", "blobs", "documents")
        ports = {name: self.port(name, getattr(self.real, name)) for name in names}
        ports["blobs"].uri = store.blobs.uri
        self.backend = replace(self.real, bus=self.bus, **ports)


class Aws(Store):
    """Faults strike each request to moto, so a batch is split and the counters lag as they really do."""

    def __init__(self, faults, broker, project):
        from tests.support.rigs import AwsRig

        super().__init__(faults, broker)
        rig = AwsRig(self.folder, None)
        plain = SimpleNamespace(
            dynamodb=rig.clients.dynamodb, s3=rig.clients.s3, each=lambda f, items: list(map(f, items))
        )
        plain.meter, plain.why_read_only = rig.clients.meter, ""
        self.real = AwsStore(plain, rig.resources, project).backend
        clients = SimpleNamespace(
            dynamodb=self._client(
                rig.clients.dynamodb, "get_item batch_get_item query", "put_item update_item delete_item"
            ),
            s3=self._client(rig.clients.s3, "get_object", "put_object delete_objects"),
            sqs=self._client(self, "", "send_message_batch"),
            each=_at_once,
            meter=rig.clients.meter,
            why_read_only="",
        )
        clients.s3.get_paginator = rig.clients.s3.get_paginator
        backend = AwsStore(clients, rig.resources, project).backend
        queues = SimpleNamespace(send=backend.queues.send, sift_dead=broker.sift_dead)
        self.backend = replace(backend, queues=queues, bus=self.bus)

    def _client(self, real, reads, writes):
        def faulty(operation):
            def call(**request):
                def do():
                    if operation == "batch_get_item" and self.faults.pick("partial batch"):
                        return {"Responses": {}, "UnprocessedKeys": request["RequestItems"]}
                    reply = getattr(real, operation)(**request)
                    if key.startswith("targets#"):
                        self.on_state_written()
                    if key == OPEN_SUBMISSIONS.name:
                        self.on_submission_written(request["Item"]["sk"]["S"])
                    if key.startswith("job#"):
                        self.on_jobs_written([id_of(request["Item"])])
                    if key.startswith("cohort#"):
                        moved = stored.load(Cohort, text(request["Item"], "body")).moved
                        self.on_jobs_written([request["Item"]["sk"]["S"] + member for member in moved])
                    if "IndexName" in request and self.faults.pick("stale index", weight=10):
                        reply["Items"] = self.faults.some_of(reply["Items"])
                    return reply

                key = request.get("Item", {}).get("pk", {}).get("S", "")
                error = ClientError(
                    {"Error": {"Code": "ThrottlingException", "Message": "Slow down"}}, operation
                )
                return self.faults.call(
                    f"{operation} {key}", do, is_write=operation in writes.split(), error=error
                )

            return call

        return SimpleNamespace(**{operation: faulty(operation) for operation in f"{reads} {writes}".split()})

    def send_message_batch(self, QueueUrl, Entries):
        failed = self.faults.some_of(Entries) if self.faults.pick("partial batch", weight=4) else []
        for entry in (entry for entry in Entries if entry not in failed):
            messages = unpack(entry["MessageBody"], receives=1, receipt="")
            how = {"delay": entry["DelaySeconds"], "is_submitted": "+" in entry.get("MessageGroupId", "")}
            self.broker.send([replace(message, **how) for message in messages])
        return {"Failed": [{"Id": entry["Id"], "SenderFault": False} for entry in failed]}


def _at_once(call, items):
    with ThreadPoolExecutor(len(items)) as pool:
        futures = [pool.submit(call, item) for item in items]
    return [future.result() for future in futures]
