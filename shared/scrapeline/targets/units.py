"""Durations, sizes, rates, shares and money, as a target file writes them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from scrapeline.targets.errors import as_written

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

SECONDS = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
}
BYTES = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_NUMBER = r"\d{1,12}(?:\.\d{1,12})?"
_QUANTITY = re.compile(rf"\s*({_NUMBER})\s*([a-z]+)\s*")
_DOLLARS = re.compile(rf"\$?({_NUMBER})")
_SHARE = re.compile(r"\s*(\d{1,3}(?:\.\d+)?)\s*%\s*")
_RATE = re.compile(rf"\s*({_NUMBER})\s*/\s*({_NUMBER})?\s*([a-z]+)\s*")


def _quantity(written: object, units: Mapping[str, float]) -> float | None:
    match = _QUANTITY.fullmatch(written.lower()) if isinstance(written, str) else None
    return float(match[1]) * units[match[2]] if match and match[2] in units else None


def parse_duration(written: object) -> float:
    if seconds := _quantity(written, SECONDS):
        return seconds
    raise ValueError(
        f'{as_written(written)} is not a duration above zero; write one like "30s", "5min", "2h" or "1d"'
    )


def parse_size(written: object) -> int:
    if size := round(_quantity(written, BYTES) or 0):
        return size
    raise ValueError(f'{as_written(written)} is not a size above zero; write one like "10MB" or "512KiB"')


def parse_rate(written: object) -> float | None:
    """Requests a second, or None for no limit."""
    text = written.strip().lower() if isinstance(written, str) else ""
    if text == "unlimited":
        return None
    if match := _RATE.fullmatch(text):
        requests, period = float(match[1]), float(match[2] or 1) * SECONDS.get(match[3], 0)
        if requests and period:
            return requests / period
    raise ValueError(
        f'{as_written(written)} is not a rate above zero; write "2/s", "10/min", "1/5s" or "unlimited"'
    )


def parse_dollars(written: object) -> float:
    text = f"{written:f}" if isinstance(written, Decimal) else str(written).strip()
    if (match := _DOLLARS.fullmatch(text)) and float(match[1]):
        return float(match[1])
    raise ValueError(
        f'{as_written(written)} is not an amount of US dollars above zero; write one like "$2.50"'
    )


def read_share(written: object) -> float | None:
    """A percentage as a fraction. None unless it is one from 0% to 100%."""
    match = _SHARE.fullmatch(written) if isinstance(written, str) else None
    return float(Decimal(match[1]) / 100) if match and float(match[1]) <= 100 else None


def parse_share(written: object) -> float:
    if share := read_share(written):
        return share
    raise ValueError(f'{as_written(written)} is not a share above 0% and up to 100%; write one like "20%"')


def at_most(limit: float, described: str) -> AfterValidator:
    """An upper bound whose message speaks in the user's units."""

    def check(value: float) -> float:
        if value > limit:
            raise ValueError(f"must be at most {described}")
        return value

    return AfterValidator(check)


Duration = Annotated[float, BeforeValidator(parse_duration)]
Dollars = Annotated[float, BeforeValidator(parse_dollars)]
Share = Annotated[float, BeforeValidator(parse_share)]
Size = Annotated[int, BeforeValidator(parse_size)]
Rate = Annotated[float | None, BeforeValidator(parse_rate)]
