"""scrapeline from Python. `connect` gives a `Client`, whose methods do what the commands do."""

from scrapeline.client.client import Client, connect
from scrapeline.client.results import (
    RepairResult,
    ReparsePreview,
    ReparseResult,
    ReviewResult,
    RunResult,
    SubmissionResult,
)

__all__ = [
    "Client",
    "RepairResult",
    "ReparsePreview",
    "ReparseResult",
    "ReviewResult",
    "RunResult",
    "SubmissionResult",
    "connect",
]
