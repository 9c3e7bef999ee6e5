"""One connection to a database. No call waits for ever, and no error that leaves here holds the password."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from scrapeline.errors import ScrapelineError
from scrapeline.loading.dialects import DIALECTS, Dialect
from scrapeline.loading.dialects.dialect import CONNECT_SECONDS
from scrapeline.loading.errors import LoadError
from scrapeline.loading.urls import place_of, without_passwords

ANSWER_SECONDS = 45.0
_LOOK_EVERY = 0.1


class _AnswerTimer:
    """Cuts a connection that overruns. A server that has frozen keeps no time limit, and its kernel still answers."""

    def __init__(self, dialect: type[Dialect], stop: threading.Event) -> None:
        self._dialect, self._stop, self._closed = dialect, stop, threading.Event()
        self.allow(CONNECT_SECONDS)
        self.has_cut = False

    def allow(self, seconds: float) -> None:
        self.seconds, self._until = seconds, time.monotonic() + seconds

    def watch(self, driver: Any, _: object) -> None:
        self.allow(CONNECT_SECONDS)
        threading.Thread(target=self._wait, args=(driver,), daemon=True).start()
        self._dialect.on_connect(driver)

    def close(self) -> None:
        self._closed.set()

    def _wait(self, driver: Any) -> None:
        while not self._closed.wait(_LOOK_EVERY):
            if self._stop.is_set() or time.monotonic() > self._until:
                self.has_cut = True
                with suppress(Exception):  # Each driver has its own error for a connection that is closed.
                    self._dialect.interrupt(driver)


class DatabaseConnection:
    def __init__(self, dialect: Dialect, timer: _AnswerTimer) -> None:
        self.dialect, self.connection, self._timer = dialect, dialect.connection, timer

    @contextmanager
    def transaction(self, lock: str, seconds: float) -> Iterator[None]:
        """No other with the same `lock`, which is hexadecimal, runs beside it. A call in it may take `seconds`."""
        self.allow(seconds)
        with self.dialect.transaction(lock, seconds):
            yield

    def allow(self, seconds: float) -> None:
        """Starts the time limit anew."""
        self._timer.allow(seconds)


@contextmanager
def open_database(url: sa.URL, stop: threading.Event | None = None) -> Iterator[DatabaseConnection]:
    """Any failure of the database, also in the caller's block, is raised as a `LoadError`. `stop` causes one."""
    dialect = DIALECTS[url.get_backend_name()]
    timer, trouble = _AnswerTimer(dialect, stop or threading.Event()), "cannot be reached"
    try:
        with ExitStack() as resources:
            resources.callback(timer.close)
            # Errors would otherwise quote scraped values. Closing ends any transaction, so it needs no reset.
            engine = sa.create_engine(
                **dialect.engine_arguments(url),
                poolclass=sa.NullPool,
                pool_reset_on_return=None,
                hide_parameters=True,
            )
            sa.event.listen(engine, "connect", timer.watch, insert=True)
            connection = resources.enter_context(engine.connect())
            trouble = "failed"
            yield DatabaseConnection(dialect(connection), timer)
    except ScrapelineError:
        raise
    except Exception as error:
        # A driver refuses an option of the URL with any kind of error. Later, one that is not its own is a bug.
        if trouble == "failed" and not isinstance(
            error, sa.exc.SQLAlchemyError | engine.dialect.loaded_dbapi.Error
        ):
            raise
        cause = f"it gave no answer in {timer.seconds:g} s" if timer.has_cut else _cause_of(error)
        raise LoadError(
            f"{dialect.title} at {place_of(url)} {trouble}: {without_passwords(cause, url)}."
        ) from None


def _cause_of(error: Exception) -> str:
    """Its first line only, since the others may quote a row."""
    error = getattr(error, "orig", None) or error
    text = str(error.args[1] if len(error.args) == 2 and isinstance(error.args[0], int) else error)
    cause = " ".join(text.partition("\n")[0].split()).rstrip(".") or type(error).__name__
    is_lock = any(words in cause for words in ("lock timeout", "Lock wait timeout", "is locked"))
    return (
        f"{cause}. Another session has the table in an open transaction, which must end" if is_lock else cause
    )
