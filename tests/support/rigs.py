"""The stages over a real back end, with the test in the place of Lambda: it decides who gets which message."""

import io
import json
import time
import uuid
import zipfile
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace

from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.names import Names
from scrapeline.backends.aws.table import text
from scrapeline.backends.aws.wiring import AwsStore, Resources
from scrapeline.backends.local import LocalStore
from scrapeline.fetch.http.guard import system_resolver
from scrapeline.jobs.ids import job_id, new_token, submissions_of
from scrapeline.jobs.job import Job, Transition
from scrapeline.jobs.message import Queue, unpack
from scrapeline.jobs.states import State
from scrapeline.jobs.stored import FORMAT
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import LOCAL_INTERVALS
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Clock
from scrapeline.sandbox.process import Sandbox
from scrapeline.stages.fetch.fetcher import Fetcher
from scrapeline.stages.parse.parser import Parser
from scrapeline.stages.schedule.opening import tick
from scrapeline.stages.sweep.sweeper import sweep, sweep_submission
from scrapeline.targets import Project
from tests.support.nursery import write_target

TARGETS = ("plants", "seeds")
SHARED_QUEUES = (Queue.PARSE, Queue.RENDER)


class SkippingClock(Clock):
    def __init__(self):
        self.ahead, self._stopped_at = 0.0, None

    def now(self):
        return (self._stopped_at or time.time()) + self.ahead

    @contextmanager
    def stopped(self):
        """Only `ahead` moves it meanwhile, so a delay is the same on a slow machine."""
        self._stopped_at = time.time()
        yield
        self._stopped_at = None


def a_job(number=0, run="plants@1", state=State.QUEUED, **fields):
    usual = {
        "id": job_id(run, "plant", str(number)),
        "run": run,
        "target": run.partition("@")[0],
        "page": "plant",
        "url": f"https://nursery.example/plants/{number}",
        "scheduled_at": 1.0,
        "trace_id": "trace",
        "parser_version": "v1",
        "state": state,
        "token": new_token(),
        "due": 100.0,
        "transitions": (Transition(state, 100.0),),
        "max_attempts": 4,
    }
    return Job(**usual | fields)


class _Onlooker(Workspace):
    launch = deliver_events = default_actor = None


class Rig(ExitStack):
    def __init__(self, folder, site):
        super().__init__()
        (folder / "targets").mkdir(parents=True)
        self.folder, self.site, self.clock = folder, site, SkippingClock()
        self.sandbox, self.resolver = Sandbox(), system_resolver
        self.callback(lambda: self.sandbox.close())

    def target(self, *args, **settings):
        """Writes a target. Workers made from here on see it, as after a deploy."""
        write_target(self.folder, self.site, *args, **settings)
        self.sandbox.close()

    def worker(self, backend=None, **options):
        """A pipeline that shares nothing with another but the back end."""
        usual = {"worker": f"test-{new_token()}", "intervals": LOCAL_INTERVALS, "clock": self.clock}
        return Pipeline(backend=backend or self.backend, project=Project(self.folder), **usual | options)

    def workspace(self):
        """For operations that only read, at this rig's time."""
        return _Onlooker(self.worker(), None)

    def start(self, name="plants", at=None, **options):
        return tick(self.worker(**options), name, at or self.clock.now(), Deadline())

    def fetch(self, messages=None, name="plants", deadline=None, **options):
        fetcher = Fetcher(self.worker(**options), self.resolver)
        self.callback(fetcher.close)
        messages = self.take(Queue.FETCH, name) if messages is None else messages
        return [message for done in fetcher.handle(messages, deadline or Deadline()) for message in done]

    def render(self, endpoint, name="plants"):
        """Does the render task's work on what waits for it."""
        fetcher = Fetcher(self.worker(), self.resolver)
        self.callback(fetcher.close)
        for message in self.take(Queue.RENDER, name):
            list(fetcher.handle([message], Deadline(), lambda: endpoint))

    def parse(self, messages=None, name="plants", deadline=None, **options):
        parser = Parser(self.worker(**options), self.sandbox.borrow)
        messages = self.take(Queue.PARSE, name) if messages is None else messages
        return [message for done in parser.handle(messages, deadline or Deadline()) for message in done]

    def sweep(self, name="plants", deadline=None):
        sweep(self.worker(), name, deadline or Deadline())

    def finish(self, name="plants"):
        """Works until the run has closed or the target has paused."""
        give_up, idle_rounds = time.monotonic() + 90, 0
        while (state := self.state(name)).run.is_open and not state.paused:
            assert time.monotonic() < give_up, f"the run is stuck: {self.states(name)}"
            fetches = self.take(Queue.URGENT, name) + self.take(Queue.FETCH, name)
            self.fetch(fetches)
            self.parse(parses := self.take(Queue.PARSE, name), name)
            idle_rounds = 0 if fetches or parses else idle_rounds + 1
            # The first idle round may only lack a sweep. After that the run waits for a time, so let it pass.
            if idle_rounds > 1:
                time.sleep(0.05)
                self.clock.ahead += 0.5
            self.sweep(name)

    def finish_submissions(self, name="plants"):
        """Works until none is open, or the target has paused."""
        give_up = time.monotonic() + 60
        while True:
            self.fetch(fetches := self.take(Queue.FETCH, name))
            self.parse(parses := self.take(Queue.PARSE, name), name)
            worker = self.worker()
            left = [sweep_submission(worker, run, Deadline()) for run in worker.runs.open_submissions(name)]
            if self.state(name).paused or not any(run.is_open for run in left):
                return
            assert time.monotonic() < give_up, f"a submission is stuck: {left}"
            if not (fetches or parses):
                time.sleep(0.05)
                self.clock.ahead += 0.5

    def state(self, name="plants"):
        return self.worker().states.get(name)

    def jobs(self, name="plants"):
        jobs = self.backend.jobs.scan(self.state(name).run.id)
        return {job.url.removeprefix(self.site.url): job for job in jobs}

    def states(self, name="plants"):
        return {path: job.state for path, job in self.jobs(name).items()}

    def codes(self, name="plants"):
        return sorted(json.loads(record.values)["code"] for record in self.backend.records.scan(name))

    def failing(self, port, method, *, after=False):
        """A back end whose worker dies at its first such call, before or after the call takes effect."""
        real = getattr(self.backend, port)

        class Dying:
            def __getattr__(self, name):
                return die if name == method else getattr(real, name)

        def die(batch, *args, **kwargs):
            if not batch:
                return getattr(real, method)(batch, *args, **kwargs)
            if after:
                getattr(real, method)(batch, *args, **kwargs)
            raise WorkerDied

        return replace(self.backend, **{port: Dying()})


class WorkerDied(BaseException):
    pass


class LocalRig(Rig):
    def __init__(self, folder, site):
        super().__init__(folder, site)
        self.store = LocalStore(folder)
        self.callback(self.store.close)
        self.backend = self.store.backend

    def take(self, queue, name="plants"):
        lanes = name, submissions_of(name)
        messages = [
            m for lane in lanes for m in self.store.queues.receive(lane, queue, holder="test", limit=10_000)
        ]
        self.store.queues.delete(messages)
        return messages


class AwsRig(Rig):
    def __init__(self, folder, site):
        super().__init__(folder, site)
        self.names, self.clients = Names(uuid.uuid4().hex[:12]), Clients()
        # Python prints the stacks of only 100 threads, so idle ones would hide that of a test that hangs.
        self.callback(self.clients._pool.shutdown)
        self.resources = self._create(self.names.prefix)
        self.store = AwsStore(self.clients, self.resources, Project(folder))
        self.backend = self.store.backend

    def _create(self, name):
        def keys(partition, sort):
            return [
                {"AttributeName": partition, "KeyType": "HASH"},
                {"AttributeName": sort, "KeyType": "RANGE"},
            ]

        self.clients.dynamodb.create_table(
            TableName=name,
            BillingMode="PAY_PER_REQUEST",
            KeySchema=keys("pk", "sk"),
            AttributeDefinitions=[
                {"AttributeName": a, "AttributeType": "S"} for a in ("pk", "sk", "wait_pk", "wait_sk")
            ],
            GlobalSecondaryIndexes=[
                {
                    "IndexName": "waiting",
                    "KeySchema": keys("wait_pk", "wait_sk"),
                    "Projection": {"ProjectionType": "KEYS_ONLY"},
                }
            ],
        )
        self.clients.s3.create_bucket(Bucket=name)
        queues = [self.names.parse_queue, self.names.parse_dead_queue, self.names.render_queue]
        queues.append(self.names.submissions_queue)
        queues += [
            self._queue_name(queue, target)
            for target in TARGETS
            for queue in Queue
            if queue not in SHARED_QUEUES
        ]
        url = [self.clients.sqs.create_queue(QueueName=queue)["QueueUrl"] for queue in queues][-1]
        return Resources(
            self.names.env, name, name, url.rpartition("/")[0], active_targets=3, retention_days=30
        )

    def announce(self, **also):
        """Leaves in moto what a deploy does for `--env` to find."""
        archive, bucket = io.BytesIO(), self.resources.bucket
        with zipfile.ZipFile(archive, "w") as project:
            project.write(self.folder / "targets/plants.toml", "targets/plants.toml")
        key = f"{new_token()}.zip"
        self.clients.s3.put_object(Bucket=bucket, Key=key, Body=archive.getvalue())
        described = asdict(self.resources) | {
            "format": FORMAT,
            "project": {"bucket": bucket, "key": key},
            **also,
        }
        self.clients.ssm.put_parameter(
            Name=self.names.deployment_parameter, Type="String", Value=json.dumps(described), Overwrite=True
        )
        return self.names.env

    def _queue_name(self, queue, target):
        name = getattr(self.names, f"{queue}_queue")
        return name if queue in SHARED_QUEUES else name(target)

    def url(self, queue, name="plants"):
        return f"{self.resources.queue_url_base}/{self._queue_name(queue, name)}"

    def table_text(self):
        """Every attribute of every item, unpacked."""
        items = self.clients.dynamodb.scan(TableName=self.resources.table)["Items"]
        return "\n".join(text(item, name) for item in items for name in item)

    def take_raw(self, url):
        taken, sqs = [], self.clients.sqs
        everything = {"MessageAttributeNames": ["All"], "MessageSystemAttributeNames": ["All"]}
        while batch := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, **everything).get(
            "Messages"
        ):
            receipts = [
                {"Id": str(n), "ReceiptHandle": entry["ReceiptHandle"]} for n, entry in enumerate(batch)
            ]
            sqs.delete_message_batch(QueueUrl=url, Entries=receipts)
            taken += batch
        return taken

    def take(self, queue, name="plants"):
        entries = self.take_raw(self.url(queue, name))
        if queue is Queue.FETCH:
            entries += self.take_raw(f"{self.resources.queue_url_base}/{self.names.submissions_queue}")
        return [m for entry in entries for m in unpack(entry["Body"], receives=1, receipt=entry["MessageId"])]
