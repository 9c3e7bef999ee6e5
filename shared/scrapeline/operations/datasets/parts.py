"""Reads the parts of a dataset for someone who is looking through it, and will soon want them again."""

import threading
from collections import OrderedDict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from scrapeline.datasets.manifest import Part
from scrapeline.operations.workspace import Workspace
from scrapeline.storage.revisions import RECORDS, Revisions

MOST_CACHED_BYTES = 128_000_000
_READ_AHEAD = 3

# In memory only, so that no copy of a record is left on a disk where `forget` cannot reach it.
_cached: OrderedDict[tuple[object, ...], bytes] = OrderedDict()
_lock = threading.Lock()


class PartReader:
    """Make one for each question, and give it the parts of a manifest that was read for that question."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        pipeline = workspace.pipeline
        self._blobs, self.state = pipeline.backend.blobs, pipeline.states.get(name)
        self.revisions = Revisions(self._blobs, name)

    def content(self, revision: str, part: Part, kind: str = RECORDS) -> bytes:
        """Its lines, each with its line break."""
        if not (count := getattr(part, kind)):
            return b""
        key = self.revisions.key(revision, kind, part)
        # Only `forget` rewrites a part. It raises the target's count first, and lowers the part's last.
        version = (self._blobs.uri(key), self.state.forgotten, count)
        with _lock:
            packed = _cached.get(version)
        content = self.revisions.unpack(key, packed := packed or self.revisions.packed(key))
        with _lock:
            _cached[version] = packed
            _cached.move_to_end(version)
            while sum(map(len, _cached.values())) > MOST_CACHED_BYTES:
                _cached.popitem(last=False)
        return content

    def contents(self, revision: str, parts: Sequence[Part]) -> Iterator[bytes]:
        """A caller who wants more than the first is taken to want all, so those are read ahead."""
        if parts:
            yield self.content(revision, parts[0])
        with ThreadPoolExecutor(_READ_AHEAD) as pool:
            coming: deque[Future[bytes]] = deque()
            for part in parts[1:]:
                coming.append(pool.submit(self.content, revision, part))
                if len(coming) == _READ_AHEAD:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()

    def line_with(self, revision: str, part: Part | None, id: str, kind: str = RECORDS) -> str | None:
        """The line of one record, or of its change."""
        content = self.content(revision, part, kind) if part else b""
        # A value may hold any text, but only the record's own id stands in this place.
        mark = f'"id": "{id}"'.encode()
        at = content.find(mark)
        while at >= 0:
            start, end = content.rfind(b"\n", 0, at) + 1, content.index(b"\n", at)
            if id_of(content[start:end]) == id:
                return content[start:end].decode()
            at = content.find(mark, end)
        return None


def id_of(line: bytes) -> str:
    """Of the record in a line, read without parsing it. `_meta` comes last, and begins with the id."""
    start = line.rindex(b'"_meta": {"id": "') + 17
    return line[start : line.index(b'"', start)].decode()
