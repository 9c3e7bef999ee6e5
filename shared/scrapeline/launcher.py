"""Starts the sandbox's process.

It imports nothing of the package, so a command can start that process first, and the two do their imports side by side.
"""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, TypeAlias

Process: TypeAlias = "subprocess.Popen[bytes]"

_SECRETS = "SCRAPELINE_SECRET_"
"""How the variables of `targets.secrets` begin. A project's Python must not see their values."""
_SERVE = "import gc; gc.set_threshold(20_000); from scrapeline.sandbox.child import serve; serve()"

_spares: list[Process] = []


@contextmanager
def launched_ahead() -> Iterator[None]:
    """Starts the process that the next `launch` gives, and ends it if there is no such call."""
    _spares.append(launch())
    try:
        yield
    finally:
        while _spares:
            end(_spares.pop())


def launch(keyboard: int | None = None) -> Process:
    if keyboard is None:
        with suppress(IndexError):
            return _spares.pop()
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=128 * 1024,
        env={
            # NumPy would reserve memory for a thread on each core, and so pass the limit as it loads.
            "OPENBLAS_NUM_THREADS": "1",
            # A tree is thousands of small blocks that are freed together. By default glibc goes over them a
            # second time, and hands the system memory that the next page needs again.
            "GLIBC_TUNABLES": f"glibc.malloc.mxfast=0:glibc.malloc.top_pad={8 * 2**20}",
            **{name: value for name, value in os.environ.items() if not name.startswith(_SECRETS)},
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            # With a fixed seed, code that walks a set gives the same order in every process.
            "PYTHONHASHSEED": "0",
        },
        # Out of reach of Ctrl-C, which would be taken for a page's doing. It ends with its pipes.
        start_new_session=True,
        pass_fds=() if keyboard is None else (keyboard,),
    )
    _widen(process.stdin, process.stdout)
    return process


def kill(process: Process) -> None:
    """From any thread."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # With any process that a parser has started.


def end(process: Process) -> int:
    """Returns its exit status."""
    kill(process)
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    return process.wait()


def _widen(*pipes: IO[bytes] | None) -> None:
    """With room for a whole batch, the child never waits for a thread that is waiting for the GIL."""
    for pipe in filter(None, pipes):
        with suppress(AttributeError, OSError):  # Only Linux can, and only within a limit for each user.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1024 * 1024)
