"""One way in which a spider does not work as it does in Scrapy."""

from typing import NamedTuple

from scrapeline.spiders.support import Support


class SpiderFinding(NamedTuple):
    support: Support
    subject: str
    """A setting, a component or a piece of code. It never quotes a setting's value, which may be a secret."""
    advice: str


class SpiderReview(NamedTuple):
    name: str
    findings: tuple[SpiderFinding, ...] = ()
    error: str = ""
    """Why the spider cannot run at all."""
