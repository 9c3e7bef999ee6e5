"""What `breakpoint()` does in a parser: under `try` it opens the debugger, and anywhere else it is passed over."""

import io
import os
import sys
import termios
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

_DEBUGGER_STARTS = ("builtins.breakpoint", "pdb.Pdb")


def pass_over_breakpoints() -> None:
    def warn(*_: object, **__: object) -> None:
        warnings.warn(
            "breakpoint() is passed over. It stops under `scrapeline try`, once the page's type is known.",
            stacklevel=2,
        )

    sys.breakpointhook = warn


def stop_at_breakpoints(keyboard: int, stop_the_clock: Callable[[], None]) -> None:
    """For the rest of this process's life. Until a debugger starts, the time limit holds as ever."""
    os.dup2(keyboard, sys.stdin.fileno())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    sys.breakpointhook = sys.__breakpointhook__
    sys.addaudithook(lambda event, _: stop_the_clock() if event in _DEBUGGER_STARTS else None)


@contextmanager
def lent_keyboard() -> Iterator[int | None]:
    """A descriptor of this process's input, if it has any. A terminal gets back the modes that it had."""
    with ExitStack() as stack:
        keyboard = None
        with suppress(AttributeError, OSError, termios.error):
            stack.callback(os.close, keyboard := os.dup(sys.stdin.fileno()))
            # A debugger that is killed at its prompt leaves the echo off.
            stack.callback(_restore, keyboard, termios.tcgetattr(keyboard))
        yield keyboard


def _restore(terminal: int, modes: list[Any]) -> None:
    # Only if they differ, since a job in the background is stopped for setting them.
    with suppress(termios.error):
        if termios.tcgetattr(terminal) != modes:
            termios.tcsetattr(terminal, termios.TCSANOW, modes)
