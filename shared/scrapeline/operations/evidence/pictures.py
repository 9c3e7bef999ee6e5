"""The screenshot and the PDF of a rendered page."""

from scrapeline.extract.captures import warc
from scrapeline.operations.errors import Unavailable
from scrapeline.operations.evidence.tracing import Trace
from scrapeline.operations.workspace import Workspace
from scrapeline.ports import MissingBlob
from scrapeline.targets.render import PictureKind


def screenshot(workspace: Workspace, found: Trace) -> bytes:
    """The PNG that `keep` stored, or that of a failed render. Raises `Unavailable`, which says why there is none."""
    unasked = (
        'One is kept if the page type has keep = ["screenshot"] when the page is fetched. So is one of a last '
        "attempt that failed in the browser, after the page had loaded, if the page holds no secret."
    )
    return _picture(workspace, found, "screenshot", "screenshot", unasked)


def pdf(workspace: Workspace, found: Trace) -> bytes:
    """The PDF that `keep` stored. Raises `Unavailable`, which says why there is none."""
    unasked = (
        'One is kept if the page type has keep = ["pdf"] when the page is fetched, and the fetch succeeds.'
    )
    return _picture(workspace, found, "pdf", "PDF", unasked)


def _picture(workspace: Workspace, found: Trace, kind: PictureKind, name: str, unasked: str) -> bytes:
    if (stored_at := found.pictures.get(kind)) is None:
        raise Unavailable(
            f"There is no {name}. {found.picture_note(kind) or found.why_no_capture or unasked}"
        )
    try:
        if content := warc.decode_picture(workspace.pipeline.backend.blobs.get(*stored_at)):
            return content
    except warc.DamagedCapture as damage:
        raise Unavailable(str(damage)) from None
    except MissingBlob:
        pass
    raise Unavailable(f"The {name} is gone with its capture. {found.why_no_capture}".strip())
