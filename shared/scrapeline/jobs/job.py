"""A job: one request in one run, with everything that has happened to it."""

from typing import NamedTuple

from msgspec import field

from scrapeline.jobs.ids import is_submission
from scrapeline.jobs.states import Failure, State
from scrapeline.jobs.stored import StoredRow
from scrapeline.targets import Payload, Priority
from scrapeline.targets.handling import Handling
from scrapeline.targets.outline import RequestOutline
from scrapeline.targets.start import host_of


class Transition(NamedTuple):
    state: State
    at: float
    note: str = ""
    """The failure class that caused it, or a word on why."""


class CaptureRef(NamedTuple):
    """Where one gzipped WARC record lies in a stored object."""

    key: str
    offset: int
    length: int

    def __str__(self) -> str:
        return f"{self.key}#{self.offset}+{self.length}"


def captures_prefix(target: str) -> str:
    return f"captures/{target}/"


def files_prefix(target: str) -> str:
    return f"files/{target}/"


class Detour(NamedTuple):
    """How far a chain of redirects had come when its worker had to hand the job back."""

    url: str
    hops: int
    with_body: bool = False
    cookies: str = ""
    """The cookies set along the chain, encrypted.

    Empty for a target with a session, which has its own jar.
    """


class Validators(NamedTuple):
    """The ETag and Last-Modified of a capture, for the next run's conditional request."""

    etag: str
    last_modified: str
    final_url: str
    """Empty unless there was a redirect."""


class BodyNote(NamedTuple):
    """What the next run needs in order to see that a page's body has not changed."""

    digest: str
    since: float
    """When the page first had this body."""
    shared_length: int = 0
    """The size of the object that holds it, if the capture is a revisit record."""


class Earlier(NamedTuple):
    """The last job that had the capture of an adaptive page. It may be of a run long ago."""

    job: str
    stands: bool = False
    """Its capture takes the place of a request, and is parsed only for its links."""


class StoredSoFar(NamedTuple):
    """How far a parser came with a page that has more records and links than one invocation can store."""

    parser_version: str
    record: str
    """Those up to this id are stored."""


class Job(StoredRow, frozen=True, kw_only=True):
    id: str
    run: str
    target: str
    page: str
    url: str
    payload: Payload | None = None
    context: str = ""
    """A JSON object that the parent page passes to this page's parser, or ""."""
    outline: RequestOutline | None = None
    """Of a large payload, which then has only its method, or of a large context, which is then empty."""
    handling: Handling | None = None
    lastmod: float | None = None
    page_before: str = ""
    earlier: Earlier | None = None
    priority: Priority = "normal"
    depth: int = 0
    parent: str | None = None
    """The job whose page linked here; a start URL has none."""
    scheduled_at: float
    trace_id: str
    """Shared by a start URL and everything found from it."""
    proxy_group: str | None = None
    parser_version: str

    state: State
    token: str
    """Changes with every write.

    A write succeeds only if it names the current token, so this also guards the lease.
    """
    cohort: str = ""
    """On AWS, the jobs with which it was parked, for as long as they share their writes."""
    due: float
    """When the job should next move: the end of its lease, of its backoff, or of its wait."""
    transitions: tuple[Transition, ...]

    attempts: int = 0
    max_attempts: int
    crashes: int = 0
    """How many workers died with this job claimed. After the first, it is handled outside any batch."""
    failure: Failure | None = None
    detail: str = ""

    worker: str | None = None
    """The last worker to fetch it."""
    detour: Detour | None = None
    browser: bool = False
    """The page needs a browser, so its messages go to the render queue."""
    capture: CaptureRef | None = None
    body: BodyNote | None = None
    """Only from a page's second run on, and only if it is large enough to be shared."""
    screenshot: CaptureRef | None = None
    """A picture of the last attempt, if that failed in the browser."""
    picture_bytes: int = 0
    """The stored size of what `keep` asked for. The capture itself says where that lies."""
    validators: Validators | None = None
    parsing_by: str | None = None
    """The worker that is parsing this job alone.

    Set only after a crash, so that another can be blamed on this job.
    """
    store_errors: int = 0
    """How often the store has failed while this job was parsed."""
    stored_so_far: StoredSoFar | None = None
    generation: int = 0
    """Incremented when the capture is parsed again, so that the new records replace the old."""
    offline: bool = False
    """The capture is being parsed again only for its records, so its links make no new jobs."""

    records: int = 0
    invalid_records: int = 0
    rejected_records: int = 0
    merged_rows: int = 0
    """Those of its `records` that have no key, and are equal to an earlier one of the page."""
    links_to: tuple[str, ...] = ()
    """The page types of its links."""
    checksum: int | None = None
    """Of its records and links, if its page type is adaptive."""
    sole_record: int = 0
    """The `record_code` of its record, if its page type is adaptive and it has only one."""
    known_links: int = 0
    """Links to pages that the dataset has, and that need no new fetch."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Counts of the links that did not become jobs, by host or by reason."""
    notes: tuple[str, ...] = ()
    stats: dict[str, int] = field(default_factory=dict)
    """These two are as its parser gave them: see `Extraction`."""

    @property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def stored_bytes(self) -> int:
        """The size of its capture, with the body even if that is shared."""
        return self.capture.length + (self.body.shared_length if self.body else 0) if self.capture else 0

    @property
    def is_spared(self) -> bool:
        return self.earlier is not None and self.earlier.stands

    @property
    def is_submitted(self) -> bool:
        return is_submission(self.run)

    @property
    def gist(self) -> str:
        return gist_of(self.detail)[:300]


def gist_of(detail: str) -> str:
    """A failure's detail in brief. A traceback names its error last."""
    text = detail.strip()
    return text.rpartition("\n")[2] if text.startswith("Traceback") else text


class Change(NamedTuple):
    """A conditional write, which succeeds only if the stored job is still `before`."""

    before: Job
    after: Job
