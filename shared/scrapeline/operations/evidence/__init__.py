"""Where a record came from, and what happened to a job: `jobs` and `trace`."""

from scrapeline.operations.evidence.marking import MarkedCapture, Marker
from scrapeline.operations.evidence.pictures import pdf, screenshot
from scrapeline.operations.evidence.reproduction import Reproduction, reproduce
from scrapeline.operations.evidence.tracing import Selectors, Trace, latest_jobs, trace

__all__ = [
    "MarkedCapture",
    "Marker",
    "Reproduction",
    "Selectors",
    "Trace",
    "latest_jobs",
    "pdf",
    "reproduce",
    "screenshot",
    "trace",
]
