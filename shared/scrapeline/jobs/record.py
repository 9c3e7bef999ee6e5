"""A record: the values that a parser found, and the evidence behind them."""

from scrapeline.jobs.ids import is_submission
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.stored import StoredRow


class Record(StoredRow, frozen=True, kw_only=True):
    id: str
    target: str
    page: str
    values: str
    """A JSON object, kept as text so that decimals keep their digits."""
    problems: tuple[str, ...] = ()
    """Why the record is invalid. Such a record is kept in quarantine, apart from the valid ones."""
    rejected: bool = False
    """A reviewer has rejected it, so it no longer waits for review."""
    files: tuple[str, ...] = ()
    """The URLs of its fields of type `file`, whose downloads are records of their own."""
    key_suffix: str = ""
    """See `Item`."""

    url: str
    fetched_at: float
    run: str
    job: str
    edition: int = 0
    generation: int = 0
    trace_id: str
    worker: str
    parser_version: str
    code_version: str
    capture: CaptureRef

    @property
    def owner(self) -> str:
        """What its id begins with: see `Run.records_owner`."""
        return self.run if is_submission(self.run) else self.target

    @property
    def order(self) -> str:
        """A sort key. Of two writes of one record, the greater wins, whichever arrives first."""
        return f"{self.run} {self.edition:06} {self.fetched_at:015.3f} {self.generation:06} {self.job}"


def files_of(target: str) -> str:
    """The owner (see `ids`) of the records that describe a target's downloaded files."""
    return f"{target}/files"
