"""A first target, from one page: by examples of its values, or with `auto`."""

import ipaddress
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from scrapeline.extract import auto
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart
from scrapeline.extract.records import RecordReader
from scrapeline.extract.urls import hostname_of
from scrapeline.extras import MissingExtra
from scrapeline.operations.authoring.samples import SampleSource, checked_url, get_sample
from scrapeline.operations.errors import UsageError
from scrapeline.repair.editing import as_key, as_toml
from scrapeline.repair.suggestion import Suggestion, suggest
from scrapeline.targets import PageType, Target
from scrapeline.targets.base import check_name
from scrapeline.targets.named_sources import AUTO_FIELDS

_PLACEHOLDER = "https://example.com/"


class TargetDraft(NamedTuple):
    settings: dict[str, Any]
    page: str
    suggestion: Suggestion

    @property
    def toml(self) -> str:
        each, fields = self.suggestion.each, self.suggestion.fields
        lines = [f"{key} = {as_toml(value)}" for key, value in self.settings.items()]
        if each:
            lines += ["", f"[pages.{self.page}]", f"each = {as_toml(each.written)}"]
        lines += ["", f"[pages.{self.page}.fields]"]
        lines += (
            f"{as_key(name)} = {as_toml(field.written | {'required': True})}"
            for name, field in fields.items()
        )
        return "\n".join(lines)


class AutoDraft(NamedTuple):
    settings: dict[str, Any]
    page: str
    kind: str | None
    values: dict[str, Any]
    misfits: dict[str, str]
    """Without a `kind`, why the page is not of each."""

    @property
    def toml(self) -> str:
        lines = [f"{key} = {as_toml(value)}" for key, value in self.settings.items()]
        return "\n".join([*lines, "", f"[pages.{self.page}]", f"auto = {as_toml(self.kind)}"])


def draft_target(
    project: Path,
    wanted: SampleSource,
    examples: Mapping[str, Sequence[str]],
    *,
    each: bool,
    allow_private: bool,
) -> TargetDraft:
    """Drafts a target from examples of a page's values. `wanted.page` is the name to give the page type."""
    for name, texts in examples.items():
        if name == "_meta" or not name.strip():
            raise UsageError(f'--example: "{name}" cannot name a field. Choose another name.')
        if not all(text.strip() for text in texts):
            raise UsageError(f"--example {name}= has no value. Give it as the page shows it.")
    settings, page, target, document = _sample(project, wanted, allow_private=allow_private)
    return TargetDraft(settings, page, suggest(document, examples, target, each=each))


def draft_auto_target(project: Path, wanted: SampleSource, *, allow_private: bool) -> AutoDraft:
    """Drafts a target with `auto`, if the page is of a product or an article."""
    settings, page, target, document = _sample(project, wanted, allow_private=allow_private)
    misfits: dict[str, str] = {}
    for kind in AUTO_FIELDS:
        try:
            why = auto.read(document, kind).mismatch
        except MissingExtra as missing:
            why = str(missing)
        if not why:
            fields = PageType.model_validate({"auto": kind}).fields
            return AutoDraft(
                settings, page, kind, RecordReader(fields, target).read(PagePart(document)).values, {}
            )
        misfits[kind] = why
    return AutoDraft(settings, page, None, {}, misfits)


def _sample(
    project: Path, wanted: SampleSource, *, allow_private: bool
) -> tuple[dict[str, Any], str, Target, Document]:
    """The draft's settings and page type, a target that has only those, and the page."""
    try:
        page = check_name(wanted.page or "")
    except ValueError as error:
        raise UsageError(f"--page: {error}") from None
    is_url = wanted.source.lower().startswith(("http://", "https://"))
    url = checked_url(wanted.source if is_url else wanted.url or _PLACEHOLDER)
    settings: dict[str, Any] = {"start": [url], "html": "browser"}
    if allow_private or _names_this_machine(url):
        settings["allow_private"] = True
    target = Target.model_validate({"name": "suggest", "pages": {page: {}}, **settings})
    # No real target can have this name, so the request shares no target's hosts or cookies.
    target = target.model_copy(update={"name": "_suggest"})
    with _project_or_scratch(project) as folder:
        capture = get_sample(folder, None, target, wanted).capture
    document = Document(capture, html=target.html)
    if document.binary:
        raise UsageError(f"{wanted.source} is {document.binary}. Name a page, a feed or a JSON response.")
    return settings, page, target, document


def _names_this_machine(url: str) -> bool:
    """Whether a URL is on loopback.

    The guard is against where sites lead, so one that is typed is allowed.
    """
    with suppress(ValueError):
        return ipaddress.ip_address(hostname_of(url).strip("[]")).is_loopback
    return hostname_of(url) == "localhost"


@contextmanager
def _project_or_scratch(project: Path) -> Iterator[Path]:
    """The project to fetch in: the given one, to share its pacing, or else a temporary one."""
    if (project / "targets").is_dir():
        yield project
        return
    with tempfile.TemporaryDirectory(prefix="scrapeline-") as folder:
        (Path(folder) / "targets").mkdir()
        yield Path(folder)
