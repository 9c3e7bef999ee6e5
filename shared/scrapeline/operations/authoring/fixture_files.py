"""A fixture on disk: the folder `fixtures/TARGET/NAME/`, with a page, how it was got, and what it should give."""

import hashlib
import json
import mimetypes
import os
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from scrapeline.extract import json_text
from scrapeline.extract.captures import Capture
from scrapeline.extract.results import Extraction, Link, RequestInfo
from scrapeline.operations.errors import UsageError
from scrapeline.operations.text import json_line
from scrapeline.targets import Payload
from scrapeline.targets.text_files import UNDECODED, open_text

FOLDER = "fixtures"
CAPTURE, EXPECTED = "capture.json", "expected.json"
QUARANTINED = {"quarantined": True}
"""The `_meta` of an expected record that is not valid."""
_LONGEST_SHOWN = 200_000
"""A longer body or context is compared by its hash, since each of a page's links may repeat it."""

M = TypeVar("M", bound=BaseModel)


class SamplePage(NamedTuple):
    asked: RequestInfo
    capture: Capture
    guessed: bool = False
    """Whether its page type was guessed, because nothing named one."""


class BadFixture(UsageError):
    pass


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _CaptureFile(_File):
    """All that a parser can see but the body. The time is kept so that "yesterday" stays the same day."""

    page: str
    url: str
    requested_url: str
    fetched_at: AwareDatetime
    downloaded_at: AwareDatetime | None = None
    status: int
    context: dict[str, Any]
    payload: Payload | None
    page_before: str
    headers: list[tuple[str, str]]


class Expected(_File):
    records: list[dict[str, Any]]
    links: list[dict[str, Any]] | None = None
    """None means that the links are not checked."""

    @classmethod
    def of(cls, extraction: Extraction) -> Self:
        records = [
            json_text.loads(item.values) | ({"_meta": QUARANTINED} if item.problems else {})
            for item in extraction.items
        ]
        return cls(records=records, links=[link_view(link) for link in extraction.links])


def link_view(link: Link) -> dict[str, Any]:
    view: dict[str, Any] = {"page": link.page, "url": link.url}
    payload, context = link.whole()
    if payload and payload.method != "GET":
        is_long = sum(map(len, payload.texts)) > _LONGEST_SHOWN
        view |= {"method": payload.method, "body": _digest(payload.body) if is_long else payload.body}
    if len(context) > _LONGEST_SHOWN:
        return view | {"context": _digest(context)}
    return view | ({"context": json_text.loads(context)} if context else {})


def _digest(text: str) -> str:
    return f"({len(text):,} characters, SHA-256 {hashlib.sha256(text.encode()).hexdigest()[:16]})"


@dataclass(frozen=True)
class Fixture:
    folder: Path

    @classmethod
    def holding(cls, path: Path) -> Self | None:
        """The fixture whose folder, or whose page, this is."""
        folder = path.parent if path.stem == "page" and path.is_file() else path
        return cls(folder) if (folder / CAPTURE).is_file() else None

    @property
    def name(self) -> str:
        return self.folder.name

    def __str__(self) -> str:
        return "/".join(self.folder.parts[-3:])

    def sample(self) -> SamplePage:
        fix = "Restore it, or delete the folder and add the fixture again."
        got = self._read(CAPTURE, _CaptureFile, fix)
        if len(pages := list(self.folder.glob("page.*"))) > 1:
            pages = [page for page in pages if page.suffix == _suffix(got.headers)]
        if not pages:
            raise BadFixture(f"{self}/page{_suffix(got.headers)}: it is missing. {fix}")
        context = json_text.dumps(got.context) if got.context else ""
        return SamplePage(
            RequestInfo(got.page, got.requested_url, got.payload, context, got.page_before),
            Capture(
                got.url,
                got.status,
                tuple(got.headers),
                pages[0].read_bytes(),
                got.fetched_at.timestamp(),
                downloaded_at=got.downloaded_at.timestamp() if got.downloaded_at else None,
            ),
        )

    def expected(self) -> Expected:
        return self._read(
            EXPECTED, Expected, "Correct it, or have `fixture update` write it once it is gone."
        )

    def create(self, sample: SamplePage, expected: Expected) -> None:
        """Writes the fixture's folder atomically, so that `check` never meets half of one."""
        asked, capture = sample.asked, sample.capture
        capture_file = _CaptureFile(
            page=asked.page,
            url=capture.url,
            requested_url=asked.url,
            fetched_at=datetime.fromtimestamp(capture.fetched_at, UTC),
            downloaded_at=datetime.fromtimestamp(capture.downloaded_at or capture.fetched_at, UTC),
            status=capture.status,
            context=json_text.loads(asked.context or "{}"),
            payload=asked.payload,
            page_before=asked.page_before,
            headers=list(capture.headers),
        )
        draft = self.folder.with_name(f".{self.name}.{os.getpid()}")
        try:
            draft.mkdir(parents=True)
            (draft / f"page{_suffix(capture_file.headers)}").write_bytes(capture.body)
            _write(draft / CAPTURE, capture_file.model_dump())
            Fixture(draft).expect(expected)
            draft.rename(self.folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        if not (attributes := self.folder.parents[1] / ".gitattributes").exists():
            attributes.write_text("# Pages are kept byte for byte.\npage.* -text\n", encoding="utf-8")

    def expect(self, expected: Expected) -> None:
        draft = self.folder / f".{EXPECTED}"
        _write(draft, {key: value for key, value in expected if value is not None})
        draft.replace(self.folder / EXPECTED)

    def _read(self, name: str, model: type[M], fix: str) -> M:
        try:
            with open_text(self.folder / name) as file:
                text = file.read()
            if UNDECODED.search(text):
                raise ValueError("the text is not UTF-8")
            return model.model_validate(
                json.loads(text, parse_float=Decimal, object_pairs_hook=_each_key_once)
            )
        except OSError as error:
            cause = f"it cannot be read ({error.strerror})"
        except json.JSONDecodeError as error:
            cause = f"line {error.lineno}: not valid JSON ({error.msg})"
        except ValidationError as error:
            cause = "; ".join(
                f"{'.'.join(map(str, e['loc'])) or 'the file'}: {e['msg']}" for e in error.errors()
            )
        except (ValueError, RecursionError) as error:
            cause = str(error)
        raise BadFixture(f"{self}/{name}: {cause}. {fix}")


def fixtures_of(project: Path, target: str) -> list[Fixture]:
    return [Fixture(folder) for folder in _folders_in(project / FOLDER / target)]


def targets_with_fixtures(project: Path) -> list[str]:
    return [folder.name for folder in _folders_in(project / FOLDER) if _folders_in(folder)]


def _folders_in(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("*") if path.is_dir() and not path.name.startswith((".", "_")))


def _suffix(headers: list[tuple[str, str]]) -> str:
    kind = next((value.lower() for name, value in headers if name.lower() == "content-type"), "html")
    known = next((f".{word}" for word in ("html", "json", "xml") if word in kind), None)
    return known or mimetypes.guess_extension(kind.partition(";")[0].strip()) or ".bin"


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f'an object has the key "{max(keys, key=keys.count)}" twice')
    return found


def _write(path: Path, content: dict[str, Any]) -> None:
    """Writes JSON with a line for each record's field and each link, so that a diff shows what changed."""
    entries = (
        f'  "{key}": {_laid_out(value, 2 if key == "records" else 1, "  ")}' for key, value in content.items()
    )
    path.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8", newline="\n")


def _laid_out(value: Any, levels: int, indent: str) -> str:
    if not (levels and value and isinstance(value, dict | list)):
        return json_line(json_text.dumps(value))
    inner = indent + "  "
    if isinstance(value, list):
        items, brackets = [_laid_out(item, levels - 1, inner) for item in value], "[]"
    else:
        items = [
            f"{json_text.dumps(key)}: {_laid_out(item, levels - 1, inner)}" for key, item in value.items()
        ]
        brackets = "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{brackets[1]}"
