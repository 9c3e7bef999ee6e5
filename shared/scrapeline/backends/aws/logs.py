"""Reads what the functions and the render service have written to CloudWatch Logs."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from botocore.exceptions import ClientError

from scrapeline.backends.aws.clients import Clients, error_code, explained
from scrapeline.backends.aws.names import API_NAMES, FUNCTION_NAMES, RENDER, Names
from scrapeline.monitoring.log_lines import ERROR, INFO, LogLine

_FAILURE_TERMS = ("ERROR", "Status: timeout", "Status: error")
_PLAIN_TERM = re.compile(r"[\w :.-]+", re.ASCII)
_BOOKKEEPING = re.compile(r"(START|END|REPORT) RequestId: |INIT_(START|REPORT) ")
# An exception has a line of its own, so only these endings are known by the invocation's report alone.
_ENDINGS = {
    "Status: timeout": "The invocation timed out",
    "Runtime.OutOfMemory": "The invocation ran out of memory",
    "Runtime.ExitError": "The invocation's process ended",
}
_LIMITS = re.compile(r"\t((?:Duration|Memory Size): [^\t]+)")
_OF_EVERY_LINE = ("level", "message", "timestamp", "location", "service", "xray_trace_id", "stack_trace")
METRICS = "metrics"
"""The message of a line that only carries metrics."""


class Logs:
    def __init__(self, clients: Clients, names: Names, *, has_api: bool = False) -> None:
        self._clients, self._names = clients, names
        self.sources = (*FUNCTION_NAMES, RENDER, *(API_NAMES if has_api else ()))

    def read(self, source: str, since: float, *, all_of: Sequence[str] = ()) -> Iterator[LogLine]:
        """The source's lines since then, oldest first, without those that only carry metrics.

        The terms spare AWS from sending most other lines. The caller must still check what it gets.
        """
        lines = self._filter(source, since, _pattern("", all_of))
        return (line for line in lines if line.message != METRICS)

    def failures(self, source: str, since: float, *, or_naming: Sequence[str] = ()) -> Iterator[LogLine]:
        """The source's errors, and with `or_naming` also the lines that may be about those targets."""
        for line in self._filter(source, since, _pattern("?", [*_FAILURE_TERMS, *or_naming])):
            if line.level == ERROR or (line.target in or_naming and line.message != METRICS):
                yield line

    def has_metric(self, source: str, since: float, metric: str) -> bool:
        return any(metric in line.fields for line in self._filter(source, since, _pattern("", [metric])))

    def _filter(self, source: str, since: float, pattern: str) -> Iterator[LogLine]:
        with explained():
            pages = self._clients.client("logs").get_paginator("filter_log_events")
            try:
                for page in pages.paginate(
                    logGroupName=self._names.log_group(source),
                    startTime=max(int(since * 1000), 0),
                    filterPattern=pattern,
                ):
                    for line in filter(None, (_line_of(source, event) for event in page["events"])):
                        yield from line.by_job()
            except ClientError as error:
                # The render service has no group unless a target renders.
                if not (source == RENDER and error_code(error) == "ResourceNotFoundException"):
                    raise


def _pattern(operator: str, terms: Sequence[str]) -> str:
    """A filter pattern. If a term could be read as its syntax, it is the pattern that lets every line pass."""
    are_plain = all(_PLAIN_TERM.fullmatch(term) for term in terms)
    return " ".join(f'{operator}"{term}"' for term in terms) if are_plain else ""


def _line_of(source: str, event: Mapping[str, Any]) -> LogLine | None:
    """None for Lambda's notes on an invocation that went well."""
    text, origin = event["message"].rstrip(), (event["timestamp"] / 1000, event["eventId"], source)
    if (written := _structured(text)) is not None:
        fields = {key: value for key, value in written.items() if key not in _OF_EVERY_LINE}
        message = METRICS if "_aws" in written else str(written["message"])
        return LogLine(*origin, str(written.get("level", INFO)), message, fields)
    if _BOOKKEEPING.match(text):
        ending = next((words for sign, words in _ENDINGS.items() if sign in text), None)
        if ending and text.startswith("REPORT"):
            return LogLine(*origin, ERROR, f"{ending} ({', '.join(_LIMITS.findall(text))}).", {})
        return None
    if text.startswith("[ERROR]"):
        # Lambda joins a traceback's lines with carriage returns, which keeps them in one event.
        error, found, trace = (
            text.removeprefix("[ERROR]").strip().replace("\r", "\n").partition("\nTraceback")
        )
        return LogLine(*origin, ERROR, error, {"exception": f"Traceback{trace}"} if found else {})
    return LogLine(*origin, INFO, text, {}) if text else None


def _structured(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(written := json.loads(text), dict) and written.keys() & {"message", "_aws"}:
            return written
    return None
