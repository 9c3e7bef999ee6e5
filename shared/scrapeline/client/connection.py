"""What every method of the client shares: the workspace, checked arguments, and one kind of error."""

import atexit
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, wraps
from itertools import chain, islice
from pathlib import Path
from traceback import walk_stack
from typing import Concatenate, ParamSpec, TypeVar, cast

from scrapeline.client.arguments import check_arguments
from scrapeline.errors import OperationalError, ScrapelineError
from scrapeline.operations.errors import UsageError, for_the_operator
from scrapeline.operations.workspace import Workspace, enter_workspace
from scrapeline.ports import MissingPermission

P = ParamSpec("P")
R = TypeVar("R")
G = TypeVar("G", bound="Methods")

_TIME_TO_CLOSE = 5.0
"""More than a runner takes to stop, and less than another process waits for the database."""


class Connection:
    def __init__(self, folder: Path, env: str | None, by: str | None) -> None:
        self.folder, self._by, self._process = folder, by, os.getpid()
        # Not `open_workspace`, whose generator Python would close in a forked child too.
        with ExitStack() as resources:
            self.workspace = enter_workspace(resources, folder, env)
            self._resources = resources.pop_all()
        # A notebook seldom closes its client, so this runs when it is dropped, or as Python exits.
        self._finalizer = weakref.finalize(self, _close_from_anywhere, self._resources, self._process)

    def close(self) -> None:
        if _interrupts_a_call():
            self._finalizer()
        elif self._finalizer.detach():
            _close(self._resources, self._process)

    @cached_property
    def by(self) -> str:
        return self._by or self.workspace.default_actor()

    def check_open(self) -> None:
        if os.getpid() != self._process:
            raise UsageError("This client belongs to another process. Call `connect` after the fork.")
        if not self._finalizer.alive:
            raise UsageError("This client is closed. Read its lists inside the `with`, or `connect` again.")


def _interrupts_a_call() -> bool:
    """Whether `close` comes from a signal handler, while one of the client's calls still holds its locks."""
    return any(frame.f_globals is globals() for frame, _ in walk_stack(sys._getframe(2)))


def _close(resources: ExitStack, process: int) -> None:
    if os.getpid() == process:  # A forked child has none of the threads that closing waits for.
        resources.close()


def _close_from_anywhere(resources: ExitStack, process: int) -> None:
    """The collector calls this on any thread. Closing may have to wait for that one, or for a lock that it holds."""
    if os.getpid() != process:  # The fork may not have ended yet, and no thread can start until it has.
        return
    main = threading.main_thread()
    if threading.current_thread() is main and not main.is_alive():
        resources.close()  # Python is exiting, and starts no more threads.
        return
    # A daemon, since any other needs a lock of `threading` to start, which this thread may hold.
    closer = threading.Thread(target=resources.close, daemon=True)
    try:
        closer.start()
    except RuntimeError:  # Python 3.12 starts none once the main thread has ended.
        atexit.register(_close, resources, process)
        return
    closer.join(_TIME_TO_CLOSE)
    if closer.is_alive():
        atexit.register(closer.join)


class Methods:
    """A group of the client's methods."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def _workspace(self) -> Workspace:
        return self._connection.workspace

    @property
    def _by(self) -> str:
        return self._connection.by


def public(method: Callable[Concatenate[G, P], R]) -> Callable[Concatenate[G, P], R]:
    """Checks a method's arguments against their types, and makes each failure a `ScrapelineError`."""

    @wraps(method)
    def call(self: G, /, *args: P.args, **kwargs: P.kwargs) -> R:
        self._connection.check_open()
        valid_args, valid_kwargs = check_arguments(method, self, *args, **kwargs)
        with own_errors():
            result = method(*valid_args, **valid_kwargs)
            if not isinstance(result, Iterator):
                return result
            first = list(
                islice(result, 1)
            )  # So that a mistake is raised by the call, and not by its first use.
        return cast(R, _streamed(self._connection, chain(first, result)))

    return call


@contextmanager
def own_errors() -> Iterator[None]:
    try:
        yield
    except MissingPermission as error:
        raise MissingPermission(for_the_operator(error)) from error
    except ScrapelineError:
        raise
    except OSError as error:
        raise OperationalError(str(error)) from error


def _streamed(connection: Connection, items: Iterator[R]) -> Iterator[R]:
    with own_errors():
        connection.check_open()
        for item in items:
            yield item
            connection.check_open()
