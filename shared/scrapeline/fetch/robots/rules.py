"""What a robots.txt allows us, by RFC 9309."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from protego import Protego

PRODUCT = "scrapeline"
LARGEST_FILE = 512 * 1024
"""The RFC asks for at least 500 KiB to be read."""
LONGEST_CRAWL_DELAY = 3600.0

# Some editors leave a part of a byte-order mark.
_BYTE_ORDER_MARK = re.compile(rb"\A\xef(\xbb\xbf?)?")
_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t]*[: \t][ \t]*(\*(?!\w)|[a-z_-]*).*", re.IGNORECASE)
_RULE_LINE = re.compile(r"[ \t]*(allow|di[sa]+l+[oa]w)\b", re.IGNORECASE)
_US = "us"


class Robots:
    def __init__(self, content: bytes = b"", product: str = PRODUCT) -> None:
        if len(content) >= LARGEST_FILE:
            content = content[: content.rfind(b"\n") + 1]  # Half a rule could allow more than the whole.
        lines = _BYTE_ORDER_MARK.sub(b"", content).splitlines()
        self._rules = Protego.parse(
            "\n".join(_groups((line.decode(errors="replace") for line in lines), product))
        )
        self._is_empty = not content

    def allows(self, url: str) -> bool:
        return self._is_empty or self._rules.can_fetch(url, _US)

    @cached_property
    def crawl_delay(self) -> float:
        delay = self._rules.crawl_delay(_US) or 0.0
        return min(delay, LONGEST_CRAWL_DELAY) if math.isfinite(delay) and delay > 0 else 0.0


def _groups(lines: Iterable[str], product: str) -> Iterator[str]:
    """Rewrites the lines so that Protego groups them as the RFC does, where it is more lenient.

    An agent is a whole product token, so a group for `scrape` is not ours. And only a rule ends a list of
    agents, so a line such as `Crawl-delay` between two of them is put after both.
    """
    between_agents: list[str] | None = None
    for line in lines:
        if agent := _AGENT_LINE.match(line):
            token = agent[1].lower()
            between_agents = between_agents or []
            yield "User-agent: " + ("*" if token == "*" else _US if token == product.lower() else "others")
        elif between_agents is not None and not _RULE_LINE.match(line):
            between_agents.append(line)
        else:
            yield from between_agents or ()
            yield line
            between_agents = None
    yield from between_agents or ()
