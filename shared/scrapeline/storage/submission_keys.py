"""Idempotency keys. Each names the submission that was made with it, so that a repeated request makes no second one."""

import hashlib
from dataclasses import dataclass

from scrapeline.ports.documents import DocumentKind


@dataclass
class SubmissionKey:
    submission: str
    request: str
    """A digest of what was asked for."""


SUBMISSION_KEYS = DocumentKind("submission-key", SubmissionKey)


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]
