"""What a back end provides. The stages are written against these protocols and nothing else.

Every call takes a batch, is safe to repeat, and raises `StoreError` when the back end cannot serve it.
"""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from scrapeline.errors import InputError, OperationalError, ScrapelineError
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.ledger import Tally
from scrapeline.jobs.message import Message
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import State


class StoreError(OperationalError):
    """The message names the cause and the fix."""


class MissingPermission(StoreError):
    """AWS denied a call. Whose policy lacks it depends on who called, so the message leaves that open."""


class MissingBlob(ScrapelineError):
    """It passed its retention, or was deleted."""


class MissingSecret(InputError):
    """The message names the secret and how to set it."""


class UnknownEnvironment(InputError):
    """No deployment of that name was found."""


class Added(NamedTuple):
    created: list[Job]
    existing: list[Job]
    """As they are stored."""
    refused: list[Job]
    """New, but over the run's limit."""


class Jobs(Protocol):
    def add(self, jobs: Sequence[Job], *, limit: int) -> Added:
        """Stores those that are new, in order, while their run has fewer than `limit`.

        The jobs are of one run, and their ids are distinct.
        """

    def get(self, ids: Collection[str], *, may_lag: bool = False) -> dict[str, Job]:
        """Unknown ids are left out. A read that may lag is half the price.

        It can miss the last second's writes, and may show a job that was made parked as parked until it is parsed.
        """

    def swap(self, changes: Sequence[Change]) -> list[Job]:
        """Applies each change whose job still has `before`'s token, and returns the jobs now stored.

        A change that finds its own token had already landed, and is returned too.
        """

    def scan(self, run: str, *, after: str = "") -> Iterator[Job]:
        """A consistent read of a run's jobs, in order of id."""

    def parked(self, run: str, *, due_by: float, limit: int, except_hosts: Collection[str] = ()) -> list[Job]:
        """High priority first, then the longest due. It may lag by a moment.

        It looks only so far past the jobs of `except_hosts`.
        """

    def dead(self, target: str, *, since: float = 0.0) -> Iterator[Job]:
        """Of all the target's runs, in order of `due`, from that time on. The newest may be missing for a moment."""

    def quarantined(self, run: str, *, since: float = 0.0) -> Iterator[Job]:
        """As `dead`, of a whole run or of `submissions_of` a target."""

    def expire(self, run: str) -> None:
        """Deletes an old run's jobs, dead letters apart, and their quarantined records."""

    def tally(self, run: str) -> Tally:
        """Counters that may drift when a worker dies. Never proof that a run has ended."""

    def correct_tally(self, run: str, states: dict[State, int], *, moves: int) -> None:
        """Replaces the counters, unless a job has moved since the tally showed `moves`."""


class Queues(Protocol):
    def send(self, messages: Sequence[Message]) -> None:
        """Each is delivered at least once, in any order, and not before its delay."""

    def sift_dead(
        self, target: str | None, finished: Callable[[list[Message]], list[Message]], *, limit: int | None
    ) -> None:
        """Shows a dead-letter queue's messages, or `limit` of them, to `finished`, and deletes those it returns.

        Without a target it is the parse queue's. Messages that cannot be read stay where they are.
        """


class Records(Protocol):
    def put(self, records: Sequence[Record]) -> None:
        """Keeps, for each id, the record of the greatest `order`. Invalid ones go to their job's quarantine."""

    def get(self, ids: Collection[str]) -> dict[str, Record]:
        """Valid records. Unknown ids are left out."""

    def scan(self, target: str, *, after: str = "") -> Iterator[Record]:
        """The valid records, in order of id."""

    def quarantined(self, job: str) -> list[Record]:
        """The invalid records that a job has yielded."""

    def drop(self, orders: Mapping[str, str]) -> None:
        """Deletes each of these valid records that still has that `order`."""

    def expire(self, submission: str) -> None:
        """Deletes an old submission's valid records, and those of its files."""

    def erase(self, target: str, record: str, jobs: Collection[str], copies: Collection[str] = ()) -> None:
        """Leaves nothing of a record: not the valid one, and not those in these jobs' quarantine.

        `copies` are its ids in submissions, which go likewise.
        """


class Blobs(Protocol):
    renewal_cost: float
    """What it costs to renew an object and read it, as the bytes that the same money would keep for a day."""

    def put(self, key: str, content: bytes) -> None:
        """Durable, and whole, when it returns."""

    def renew(self, key: str, content: bytes) -> None:
        """As `put`, for content that is probably there already. Its age, for retention, starts again."""

    def get(self, key: str, offset: int, length: int) -> bytes:
        """Raises `MissingBlob` for an unknown key, as `read` does."""

    def read(self, key: str) -> bytes:
        """All of it."""

    def list(self, folder: str) -> Iterator[str]:
        """The keys under a prefix that ends in a slash, in order."""

    def delete(self, keys: Sequence[str]) -> None:
        """An unknown key is no error."""

    def uri(self, key: str) -> str:
        """What other programs open it by: a path, or an s3:// address."""


def blob_exists(blobs: Blobs, key: str) -> bool:
    try:
        return bool(blobs.get(key, 0, 1))
    except MissingBlob:
        return False


class StoredText(NamedTuple):
    text: str
    token: str


class Documents(Protocol):
    """Small pieces of state that workers share: a target's run, a host's pace. Use them through a `DocumentKind`."""

    def read(self, group: str, name: str) -> StoredText | None:
        """A consistent read."""

    def write(self, group: str, name: str, text: str, *, replaces: str | None) -> bool:
        """False if the stored token is no longer `replaces`, which is None for a new document."""

    def scan(self, group: str) -> Iterator[tuple[str, StoredText]]:
        """A consistent read, in order of name."""

    def between(
        self, group: str, after: str, before: str, *, backwards: bool = False
    ) -> Iterator[tuple[str, StoredText]]:
        """As `scan`, for the names between these two. It reads little more than its caller takes."""

    def delete(self, group: str, name: str, *, only_if: str | None = None) -> None:
        """With `only_if`, a document that no longer has that token stays. An unknown name is no error."""


class Secrets(Protocol):
    def get(self, name: str) -> str:
        """Raises `MissingSecret` if it is unset or empty."""


class Bus(Protocol):
    def announce(self, kind: str, detail: str) -> None:
        """`detail` is a JSON object."""


@dataclass(frozen=True)
class Backend:
    jobs: Jobs
    queues: Queues
    records: Records
    blobs: Blobs
    documents: Documents
    secrets: Secrets
    bus: Bus | None = None
    """Where other services hear of events. One machine has none."""
    env: str | None = None
    """The deployed environment, which messages name in the commands that they suggest."""
    notify_secret: str | None = None
    """The secret of the channel that hears of all its targets."""


class Clock:
    """The wall clock, which is the only one that machines share."""

    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
