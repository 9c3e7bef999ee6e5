"""Ids. Each begins with a hash of its owner (a job's run, a record's target), so the id alone finds the row."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import blake2b
from random import Random

OWNER_LENGTH = 14
ID_LENGTH = 32
OF_ANY_PAGE = "seen "
"""Begins a record's key that holds across page types."""

# A token must be unique, not secret. `os.urandom` would release the GIL for each one.
_random = Random()


def _digest(text: str, length: int) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=length // 2).hexdigest()


@lru_cache(maxsize=1024)
def owner_prefix(owner: str) -> str:
    return _digest(owner, OWNER_LENGTH)


def job_id(run: str, page: str, identity: str) -> str:
    """`identity` is the canonical form of the request."""
    return owner_prefix(run) + _digest(f"{page}\n{identity}", ID_LENGTH - OWNER_LENGTH)


def request_of(job: str) -> str:
    """The part of a job's id that is the same in every run."""
    return job[OWNER_LENGTH:]


def record_id(owner: str, page: str, key: str) -> str:
    page = "" if key.startswith(OF_ANY_PAGE) else page
    return owner_prefix(owner) + _digest(f"{page}\n{key}", ID_LENGTH - OWNER_LENGTH)


def record_code(record: str) -> int:
    """Enough of a record's id to tell it among millions."""
    return int(record[-12:], 16)


def owned_by(owner: str, id: str) -> str:
    """The id that the same request has in another run, or the same record under another owner."""
    return owner_prefix(owner) + id[OWNER_LENGTH:]


def ids_in_quarantine(record: str, copies: Collection[str], jobs: Iterable[str]) -> list[tuple[str, str]]:
    """Each job, with the id that it gives the record. A submission's jobs and records have the same owner."""
    by_owner = {copy[:OWNER_LENGTH]: copy for copy in copies}
    return [(job, by_owner.get(job[:OWNER_LENGTH], record)) for job in jobs]


def is_submission(run: str) -> bool:
    return "-" in run.partition("@")[2]


def submissions_of(target: str) -> str:
    """What stands for all of a target's submissions, where they share a queue or a list. No target has this name."""
    return f"{target}+submissions"


def target_in(lane: str) -> str:
    """Undoes `submissions_of`, and leaves a target's name as it is."""
    return lane.partition("+")[0]


def is_id(text: str) -> bool:
    return len(text) == ID_LENGTH and set(text) <= set("0123456789abcdef")


def new_token() -> str:
    return f"{_random.getrandbits(48):012x}"
