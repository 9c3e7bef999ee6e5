"""One cookie jar for all of a target's workers, and one login at a time.

Each login begins a new generation of the jar. A worker that meets an expired page asks for a later
generation than the one it sent, so however many meet one together, only the first logs in.
"""

import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields

from scrapeline.extract.captures import Capture
from scrapeline.fetch.cookies import Jar, sets_cookies
from scrapeline.fetch.encryption import JarCipher
from scrapeline.fetch.errors import LoginFailed
from scrapeline.fetch.pacing import Pacer, WaitLimit
from scrapeline.fetch.redaction import Redactor
from scrapeline.ports import Documents
from scrapeline.ports.documents import DocumentKind

_USELESS_LOGINS_TO_PAUSE = 3
_SHORTEST_SECRET_COOKIE = 16
_LARGEST_JAR = 200_000
_NEEDED_BY_PARSERS = re.compile("csrf|xsrf", re.IGNORECASE)


@dataclass
class StoredSession:
    occasion: float = 0.0
    """When the run was opened or resumed (`FetchTask.session_epoch`).

    A later one starts with an empty jar.
    """
    generation: int = 0
    jar: str = ""
    secret_cookies: list[str] = field(default_factory=list)
    """The names of the cookies that the login set, whose values are redacted."""
    logging_in: tuple[str, float] | None = None
    """The worker that is logging in, and when its lease ends."""
    has_worked: bool = False
    useless_logins: int = 0
    """Consecutive logins after which the page still asked for a login."""
    failure: str = ""


SESSIONS = DocumentKind("session", StoredSession)


class SharedSession:
    def __init__(self, documents: Documents, pacer: Pacer, secrets: Iterable[str]) -> None:
        self._pacer, self._cipher = pacer, JarCipher(pacer.target, secrets)
        self._stored = SESSIONS.register(documents)
        self._lock, self._queue = threading.Lock(), threading.Lock()
        self._known, self._jar, self._read_at = StoredSession(), Jar(), 0.0
        self.redactor = Redactor([])

    def current(self, epoch: float, since: float = 0.0) -> tuple[int, Jar]:
        """The generation, which is 0 before the first login, and the jar, which the caller must not change.

        It has all that any worker had kept by `since`.
        """
        with self._lock:
            if (
                self._known.occasion < epoch
                or self._read_at < min(since, self._pacer.clock.now())
                or self._pacer.clock.now() > self._read_at + self._pacer.cadence.refresh
            ):
                self._change(epoch, lambda stored: None)
            return self._known.generation, self._jar

    def keep(self, epoch: float, generation: int, response: Capture) -> None:
        """Stores a response's cookies, unless its request used an earlier generation and would undo a login."""

        def add(stored: StoredSession) -> None:
            if stored.generation != generation:
                return
            stored.useless_logins = 0
            former = self._cipher.decrypt(stored.jar)
            jar = Jar(former)
            jar.keep(response)
            if jar.is_worth_saving_over(Jar(former)) and len(saved := jar.saved()) <= _LARGEST_JAR:
                stored.jar = self._cipher.encrypt(saved)

        if sets_cookies(response) or self._known.useless_logins:
            with self._lock:
                self._change(epoch, add)

    def wait_or_claim(self, epoch: float, expired: int, wait_limit: WaitLimit, until: float) -> bool:
        """Waits for a generation after `expired`. Returns False then, or True if the caller must log in."""
        pacer, claimed = self._pacer, False

        def claim(stored: StoredSession) -> None:
            nonlocal claimed
            worker, lease = stored.logging_in or ("", 0.0)
            is_free = lease <= pacer.clock.now() or not pacer.is_alive(worker)
            if claimed := is_free and stored.generation <= expired and not stored.failure:
                stored.logging_in = pacer.worker, until

        # One thread asks the store, and the others wait behind it.
        with self._queue:
            while self._known.occasion < epoch or self._known.generation <= expired:
                wait_limit.check()
                with self._lock:
                    self._change(epoch, claim)
                if claimed:
                    return True
                if self._known.failure:
                    raise LoginFailed(self._known.failure)
                if self._known.generation <= expired:
                    pacer.clock.sleep(pacer.cadence.poll)
        return False

    def give_up_claim(self, epoch: float, failure: str = "") -> None:
        def release(stored: StoredSession) -> None:
            if stored.logging_in and stored.logging_in[0] == self._pacer.worker:
                stored.logging_in, stored.failure = None, failure

        with self._lock:
            self._change(epoch, release)

    def logged_in(self, epoch: float, jar: Jar, secret_cookies: list[str], *, worked: bool | None) -> None:
        """Shares a new login's jar.

        `worked` is whether the page then stopped asking for a login, or None if unknown.
        """

        def begin(stored: StoredSession) -> None:
            stored.generation, stored.jar = stored.generation + 1, self._cipher.encrypt(jar.saved())
            stored.logging_in, stored.secret_cookies = None, secret_cookies
            if worked is not None:
                stored.has_worked = stored.has_worked or worked
                stored.useless_logins = 0 if worked else stored.useless_logins + 1
            if stored.useless_logins >= (_USELESS_LOGINS_TO_PAUSE if stored.has_worked else 1):
                stored.generation -= 1
                stored.failure = "pages still ask for a login afterwards"

        with self._lock:
            self._change(epoch, begin)
            if self._known.failure:
                raise LoginFailed(self._known.failure)

    def _change(self, epoch: float, change: Callable[[StoredSession], None]) -> None:
        def reset_if_outdated(stored: StoredSession) -> StoredSession:
            if stored.occasion < epoch:
                for attribute in fields(stored):
                    setattr(stored, attribute.name, getattr(StoredSession(epoch), attribute.name))
            change(stored)
            return stored

        stored = self._stored.update(self._pacer.target, reset_if_outdated)
        if stored.jar != self._known.jar:
            former, self._jar = self._jar, Jar(self._cipher.decrypt(stored.jar))
            # A response to a request made with the former cookies may still be on its way.
            self.redactor = Redactor(_secrets_of(former, stored) | _secrets_of(self._jar, stored))
        self._known, self._read_at = stored, self._pacer.clock.now()


def _secrets_of(jar: Jar, stored: StoredSession) -> set[str]:
    """The values to redact: the token, and the login's long cookies.

    Redacting every cookie, such as `region=California`, would damage the data.
    """
    values = {
        value.strip('"') for (name, _, _), value in jar.values().items() if name in stored.secret_cookies
    }
    return {value for value in values if len(value) >= _SHORTEST_SECRET_COOKIE} | ({jar.token} - {""})


def secret_cookie_names(jar: Jar) -> list[str]:
    return sorted({name for name, _, _ in jar.values() if not _NEEDED_BY_PARSERS.search(name)})
