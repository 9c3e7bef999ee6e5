"""`serve` and the real runner, as one process of the simulated world."""

import itertools
from contextlib import contextmanager
from types import SimpleNamespace

from scrapeline.jobs.message import Queue
from scrapeline.operations.runs.server import Server
from scrapeline.runner import Runner
from scrapeline.targets import Project


class LocalServer:
    """Stands in for the local workspace, and for the queues that its runner reads."""

    is_operator, env = True, None

    def __init__(self, world, process, pipeline, store, *, project, workers, acknowledge):
        """`project` gives the project as it is now. `workers` has the names of all that are alive."""
        self._world, self._process, self._broker = world, process, store.broker
        self.pipeline, self._project, self._workers = pipeline, project, workers
        self._numbers, self._mine = itertools.count(1), []
        faulty = store.port("queues", SimpleNamespace(receive=self._receive, delete=acknowledge))
        queues = SimpleNamespace(
            ready=lambda names: {
                (name, queue): None
                for name in names
                for queue in (Queue.FETCH, Queue.PARSE)
                if self._broker.ready(queue, name)
            },
            has_work=lambda name, delayed: self._broker.has_work(name, delayed=delayed),
            **vars(faulty),
        )
        self._runner = Runner(queues, self._new_worker, lambda: None, process)
        process.on_send = queues.on_send
        self.server = Server(self, self._log)

    def runner(self):
        return self._runner

    def target(self, name):
        return self._project().target(name)

    def launch(self, target):
        pass

    def store_version(self):
        return len(self._world.log)  # Every write is logged.

    def end_workers(self):
        while self._mine:
            self._end(self._mine[0])

    @contextmanager
    def _new_worker(self, target):
        name = f"{self._process.name}.{next(self._numbers)}"
        self._workers.add(name)
        self._mine.append(name)
        yield self.pipeline.for_worker(name, Project(self._project().root, target))
        self._end(name)

    def _end(self, name):
        self._workers.remove(name)
        self._mine.remove(name)
        self._broker.release(name)

    def _receive(self, name, queue, *, holder, limit, per_host=None, not_for=()):
        most = min(per_host or limit, self._world.random.choice((1, 3, 10)))
        return [] if not_for else self._broker.take(queue, most, holder, name)

    def _log(self, subject, sentence):
        self._world.note(f"{subject} {sentence}")
        is_a_bug = sentence.startswith("failed") and "StoreError" not in sentence
        self._world.require(not is_a_bug, f"{subject} {sentence}")
