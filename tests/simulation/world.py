"""A virtual clock, and threads that take turns on it. Only the seed decides who runs next."""

import heapq
import itertools
from dataclasses import dataclass
from random import Random

from greenlet import getcurrent, greenlet

from scrapeline.ports import Clock

MIDNIGHT = 1_893_456_000.0  # 2030-01-01


class Violation(Exception):
    pass


class Killed(BaseException):
    """Unwinds what a schedule has left running, once it is over."""


@dataclass(eq=False)
class Process(Clock):
    world: "World"
    name: str
    skew: float = 0.0
    is_dead: bool = False
    frozen_until: float = 0.0
    after_death: object = None
    on_send: object = None

    def now(self):
        return self.world.now + self.skew

    def sleep(self, seconds):
        self.world.sleep(seconds)


class World:
    current = None

    def __init__(self, seed):
        World.current = self
        self.now, self.random, self.log = MIDNIGHT, Random(seed), []
        self.failure = None
        self._hub, self._due, self._tasks, self._tickets = getcurrent(), [], [], itertools.count()
        self._is_over = False

    @property
    def process(self):
        return getcurrent().process

    def note(self, text):
        self.log.append(f"{self.now - MIDNIGHT:10.3f} {self.process.name:<12} {text}")

    def require(self, holds, broken):
        """Ends the schedule even if the code under test would catch an exception."""
        if not holds:
            self.failure = self.failure or Violation(broken)
            self.wait([])

    def spawn(self, work, process=None, delay=0.0):
        def guarded():
            try:
                work()
            except Killed:
                pass
            except Exception as error:
                self.failure = self.failure or error

        task = greenlet(guarded, self._hub)
        task.process = process or self.process
        self._tasks.append(task)
        self._wake(task, self.now + delay)
        return task

    def sleep(self, seconds):
        self.wait([], seconds)

    def wait(self, waiters, timeout=None):
        """Returns after `notify(waiters)`, or the timeout."""
        if self._is_over:
            raise Killed
        task = getcurrent()
        waiters.append(task)
        task.ticket = None
        if timeout is not None:
            self._wake(task, self.now + max(timeout, 1e-4))  # A float this large cannot count less.
        self._hub.switch()
        if task in waiters:
            waiters.remove(task)

    def notify(self, waiters):
        while waiters:
            self._wake(waiters.pop(0), self.now)

    def kill(self):
        """As SIGKILL does: no thread of this process runs again, and so no `finally`."""
        self.process.is_dead = True
        if self.process.after_death:
            self.process.after_death()
        self.wait([])

    def run(self, main):
        task = self.spawn(main, Process(self, "scenario"))
        while not (task.dead or self.failure):
            at, ticket, waking = heapq.heappop(self._due)
            if ticket != waking.ticket or waking.process.is_dead:
                continue
            self.now = max(self.now, at)
            if waking.process.frozen_until > self.now:
                self._wake(waking, waking.process.frozen_until)
            else:
                waking.switch()
        failure, self._is_over = self.failure, True
        for task in self._tasks:
            if task:
                task.throw(Killed)
        return failure

    def _wake(self, task, at):
        task.ticket = next(self._tickets)
        heapq.heappush(self._due, (at, task.ticket, task))


# These stand in for their namesakes in the standard library.


class Lock:
    def __init__(self):
        self._world, self._is_held, self._waiters = World.current, False, []

    def __enter__(self):
        while self._is_held:
            self._world.wait(self._waiters)
        self._is_held = True

    def __exit__(self, *_):
        self._is_held = False
        self._world.notify(self._waiters)


class Condition(Lock):
    def __init__(self):
        super().__init__()
        self._sleepers = []

    def wait(self, timeout):
        self.__exit__()
        self._world.wait(self._sleepers, timeout)
        self.__enter__()

    def notify(self):
        self._world.notify(self._sleepers)

    notify_all = notify


class Event:
    def __init__(self):
        self._world, self._is_set, self._waiters = World.current, False, []

    def set(self):
        self._is_set = True
        self._world.notify(self._waiters)

    def clear(self):
        self._is_set = False

    def is_set(self):
        return self._is_set

    def wait(self, timeout=None):
        if not self._is_set and timeout != 0:
            self._world.wait(self._waiters, timeout)
        return self._is_set


class Thread:
    def __init__(self, target, args=(), daemon=False):
        self.start = lambda: World.current.spawn(lambda: target(*args))


class ThreadPoolExecutor:
    def __init__(self, workers):
        self._futures = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for future in self._futures:
            future.wait()

    def submit(self, work, *args):
        self._futures.append(_Future(lambda: work(*args)))
        return self._futures[-1]


class _Future:
    def __init__(self, work):
        def run():
            try:
                self._value = work()
            except Exception as error:
                self._error = error
            self._is_done = True
            self._world.notify(self._waiters)

        self._world, self._waiters, self._is_done, self._error = World.current, [], False, None
        self._world.spawn(run)

    def wait(self):
        while not self._is_done:
            self._world.wait(self._waiters)

    def result(self):
        self.wait()
        if self._error:
            raise self._error
        return self._value
