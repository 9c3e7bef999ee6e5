"""Parses pages in a child process, which keeps a poisonous page from the worker and uses a second core.

It is a plain subprocess with two pipes: Lambda has no shared memory for a pool, and forking a process
that has threads is unsafe.
"""

import pickle
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import count
from math import inf
from typing import NamedTuple

from scrapeline import launcher
from scrapeline.errors import OperationalError
from scrapeline.extract.results import RequestInfo
from scrapeline.sandbox.child import FRAME, MARK
from scrapeline.sandbox.dataset_parts import ReadPart
from scrapeline.sandbox.namespaces import MOST_NAMESPACES
from scrapeline.sandbox.tasks import (
    OUT_OF_MEMORY,
    Parsed,
    ParsePages,
    PartWanted,
    Reply,
    Task,
    Unparsed,
)
from scrapeline.targets import Target

TIME_LIMIT = 30.0
_LONGEST_FIRST_TRY = 30.0
"""Past this a page gets no second try, for which a Lambda might have no time."""


class SandboxError(OperationalError):
    """The process cannot be started, which is no page's fault."""


class SandboxInterrupted(SandboxError):
    """The work was called off, so nothing is known about the page."""


class _Death(NamedTuple):
    last_words: str
    status: int


Borrow = Callable[[], AbstractContextManager["Sandbox"]]
"""Gives the calling thread a sandbox to itself, and waits for one if it must."""


def longest_parse(target: Target) -> float:
    """The most that one page can take, with its second try."""
    return target.limits.parse_time + min(target.limits.parse_time, _LONGEST_FIRST_TRY)


def _no_dataset(number: int) -> None:
    return None


class Sandbox:
    """For one thread at a time, and any number of targets. Threads that share one take it with `borrow`."""

    def __init__(self, time_limit: float = TIME_LIMIT, *, keyboard: int | None = None) -> None:
        """`time_limit` is for all but pages, which have their target's. `keyboard` is from `lent_keyboard`."""
        self._time_limit, self._keyboard = time_limit, keyboard
        self._process: launcher.Process | None = None
        self._greeted = False
        self._is_interrupted = False
        self._lock = threading.Lock()
        self._numbers = count()
        self._numbered: dict[int, tuple[int, Target]] = {}

    @contextmanager
    def borrow(self) -> Iterator["Sandbox"]:
        with self._lock:
            yield self

    def interrupt(self) -> None:
        """Ends the process from any thread. The task in hand, and any later one, raises `SandboxInterrupted`."""
        self._is_interrupted = True
        if process := self._process:
            launcher.kill(process)

    def start(self) -> launcher.Process:
        """Optional: lets the child do its imports while the first page is still being fetched."""
        if self._process is None or self._process.poll() is not None:
            self.close()
            self._process = launcher.launch(self._keyboard)
        return self._process

    @property
    def is_ready(self) -> bool:
        """False while a process that has been started is still doing its imports."""
        if self._greeted or not (self._process and self._process.stdout):
            return True
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ)
            return bool(selector.select(0))

    def parse(
        self,
        target: Target,
        pages: Sequence[tuple[RequestInfo, bytes]],
        *,
        at_most: float = inf,
        debug: bool = False,
    ) -> Generator[Parsed | Unparsed, None, None]:
        """One outcome for each page, in order. The caller may stop early.

        A page has `limits.parse_time`, or `at_most` seconds. With `debug`, a breakpoint stops at the keyboard.
        """
        done, died_at, time_limit = 0, None, min(target.limits.parse_time, at_most)
        while done < len(pages):
            task, began = (
                ParsePages(target, list(pages[done:]), self._keyboard if debug else None),
                time.monotonic(),
            )
            with closing(self._exchange(task, time_limit)) as replies:
                for reply in replies:
                    # The system, and not the page, may have killed it; so a silent death gets a second try.
                    # So does a lack of memory, which earlier pages may have used up.
                    in_doubt = reply == OUT_OF_MEMORY or (isinstance(reply, _Death) and not reply.last_words)
                    if in_doubt and died_at != done and time.monotonic() - began <= _LONGEST_FIRST_TRY:
                        died_at = done
                        break
                    if (done := done + 1) == len(pages):
                        next(replies, None)  # Or the process would be taken for busy, and killed.
                    assert isinstance(reply, Parsed | Unparsed | _Death)
                    yield (
                        Unparsed(_explain(reply, time_limit, " (limits.parse_time)"))
                        if isinstance(reply, _Death)
                        else reply
                    )
                    began = time.monotonic()

    def run(
        self, task: Task, *, time_limit: float | None = None, read_part: ReadPart = _no_dataset
    ) -> Iterator[Reply]:
        """The time limit is for each reply. A death is the last of them."""
        time_limit = time_limit or self._time_limit
        with closing(self._exchange(task, time_limit, read_part)) as replies:
            for reply in replies:
                yield Unparsed(_explain(reply, time_limit)) if isinstance(reply, _Death) else reply

    def _exchange(
        self, task: Task, time_limit: float, read_part: ReadPart = _no_dataset
    ) -> Generator[Reply | _Death, None, None]:
        is_idle = False
        try:
            self._send(task, time_limit)
            while (reply := self._receive()) is not None:
                if isinstance(reply, PartWanted):
                    self._write(read_part(reply.number))
                    continue
                yield reply
                if isinstance(reply, _Death) or reply == OUT_OF_MEMORY:
                    return
            is_idle = True
        finally:
            if not is_idle:
                self.close()

    def close(self) -> int:
        process, self._process, self._greeted = self._process, None, False
        return launcher.end(process) if process else 0

    def _send(self, task: Task, time_limit: float) -> None:
        self.start()
        self._check_interruption()
        if not self._greeted and isinstance(death := self._receive(), _Death):
            raise SandboxError(
                f"The parser's process ended as it started, with status {death.status}. "
                "Check the machine's memory, and that scrapeline is wholly installed."
            )
        self._greeted = True
        self._write((task, self._number_of(task.target), time_limit))

    def _write(self, value: object) -> None:
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):  # `_receive` finds out how it died.
            pickle.dump(value, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    def _number_of(self, target: Target) -> int:
        """Tells the process which targets are the same object, as their pickles cannot."""
        entry = self._numbered.pop(id(target), None) or (next(self._numbers), target)
        self._numbered[id(target)] = entry
        if len(self._numbered) > MOST_NAMESPACES:
            del self._numbered[next(iter(self._numbered))]
        return entry[0]

    def _check_interruption(self) -> None:
        if self._is_interrupted:
            raise SandboxInterrupted("The parser's process was stopped.")

    def _receive(self) -> Reply | PartWanted | _Death | None:
        assert self._process and self._process.stdout
        process, pipe = self._process, self._process.stdout
        head = pipe.read(FRAME.size)
        if len(head) == FRAME.size and head.startswith(MARK):
            size = FRAME.unpack(head)[1]
            if len(payload := pipe.read(size)) == size:
                reply: Reply | PartWanted | None = pickle.loads(payload)
                return Parsed.of_plain(reply) if type(reply) is tuple else reply
            head = b""
        self._check_interruption()
        last_words = (head + pipe.read()).decode(errors="replace")
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        return _Death(last_words, self.close())


def _explain(death: _Death, time_limit: float, key: str = "") -> str:
    if death.last_words:
        return f"The parser took over {time_limit:g} s{key}.\n{death.last_words}"
    if death.status in (-signal.SIGABRT, -signal.SIGTRAP):
        return (
            "A library ended the parser's process. That mostly means that the file unpacks to more than "
            "limits.parser_memory."
        )
    return f"The parser ended its own process, with status {death.status}."
