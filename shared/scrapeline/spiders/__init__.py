"""Runs a Scrapy spider with scrapeline as its engine. Scrapy supplies the classes, and no reactor runs.

A callback is a page type, a `Request` is a job (`requests`), and a capture becomes a `Response` (`pages`).
The names here need no Scrapy. The other modules import it and run the project's code, so only the sandbox's
process may import those.
"""

from scrapeline.spiders.description import Component, SpiderDescription
from scrapeline.spiders.finding import SpiderFinding, SpiderReview
from scrapeline.spiders.support import META_KEYS, SETTINGS, Support, Treatment, treatment_of

__all__ = [
    "META_KEYS",
    "SETTINGS",
    "Component",
    "SpiderDescription",
    "SpiderFinding",
    "SpiderReview",
    "Support",
    "Treatment",
    "treatment_of",
]
