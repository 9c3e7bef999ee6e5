"""The process in which pages are parsed and a project's Python runs. It may hang or die; see `sandbox`."""

import faulthandler
import os
import pickle
import resource
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import BinaryIO

from scrapeline.sandbox.dataset_parts import ReadPart
from scrapeline.sandbox.debugging import pass_over_breakpoints, stop_at_breakpoints
from scrapeline.sandbox.namespaces import Namespaces
from scrapeline.sandbox.tasks import (
    ComputeStarts,
    Parsed,
    ParsePages,
    PartWanted,
    Reply,
    Task,
    Unparsed,
    extractors,
    failure,
)

LARGEST_REPLY = 100 * 10**6
_SHORT_WHILE = 0.1
FRAME = struct.Struct("!cQ")
MARK = b"\x00"
"""Opens every reply. Anything else on the pipe is the watchdog's last words."""


def serve() -> None:
    import_module("scrapeline.extract.page")
    namespaces = Namespaces(extractors)
    # Whatever a parser prints or reads must not get among the tasks and the replies.
    tasks, replies = os.fdopen(os.dup(sys.stdin.fileno()), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A process that a parser forks would hold the pipe open, and so hide this one's death.
    os.register_at_fork(after_in_child=lambda: os.dup2(sys.stdin.fileno(), replies.fileno()))
    pass_over_breakpoints()
    try:
        _reply(replies, None)
        while True:
            task, number, time_limit = pickle.load(tasks)
            namespaces.enter(number, task.target)
            _limit_memory(task.target.limits.parser_memory)
            watchdog = _Watchdog(time_limit, replies)
            if isinstance(task, ParsePages) and task.keyboard is not None:
                stop_at_breakpoints(task.keyboard, watchdog.stop)
            for answer in _answers(task, partial(_ask_for_part, tasks, replies, watchdog)):
                # Only a parser's answers are read at once. Writing any other may wait on a full pipe.
                if not isinstance(task, ParsePages):
                    watchdog.stop()
                _reply(replies, answer)
                watchdog.renew()
            watchdog.stop()
            _limit_memory(sys.maxsize)  # The next task may be another target's, and larger.
            _reply(replies, None)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)  # The parent has gone.


class _Watchdog:
    """Ends the process with a traceback. It needs no GIL, so it also ends a regex or a selector stuck in C."""

    def __init__(self, time_limit: float, file: BinaryIO) -> None:
        self._time_limit, self._file = time_limit, file
        self._serves_until = 0.0
        self.renew()

    def renew(self) -> None:
        # Each setting starts a thread, so one serves all the answers of a short while.
        if time.monotonic() > self._serves_until:
            faulthandler.dump_traceback_later(self._time_limit + _SHORT_WHILE, file=self._file, exit=True)
            self._serves_until = time.monotonic() + _SHORT_WHILE

    def stop(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._serves_until = 0.0


def _limit_memory(size: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    with suppress(ValueError, OverflowError, OSError):  # Not every system has this limit.
        resource.setrlimit(resource.RLIMIT_DATA, (size if hard < 0 else min(size, hard), hard))


def _ask_for_part(tasks: BinaryIO, replies: BinaryIO, watchdog: _Watchdog, number: int) -> list[str] | None:
    watchdog.stop()
    _reply(replies, PartWanted(number))
    lines: list[str] | None = pickle.load(tasks)
    watchdog.renew()
    return lines


def _answers(task: Task, read_part: ReadPart) -> Iterator[Reply]:
    try:
        yield from task.replies(read_part) if isinstance(task, ComputeStarts) else task.replies()
    except BaseException as error:
        yield failure(error)


def _reply(pipe: BinaryIO, answer: Reply | PartWanted | None) -> None:
    """None says that the process is ready for a task."""
    sys.stdout.flush()
    payload = _packed(answer)
    pipe.write(FRAME.pack(MARK, len(payload)))
    pipe.write(payload)
    pipe.flush()


def _packed(answer: Reply | PartWanted | None) -> bytes:
    try:
        plain = answer.plain() if isinstance(answer, Parsed) else answer
        if len(payload := pickle.dumps(plain, pickle.HIGHEST_PROTOCOL)) <= LARGEST_REPLY:
            return payload
    except MemoryError as error:
        return pickle.dumps(failure(error))
    megabytes = LARGEST_REPLY // 10**6
    return pickle.dumps(Unparsed(f"The page's records and links come to over {megabytes} MB. Select less."))
