"""The requests that a page leads to: links, next pages and sitemaps."""

from scrapeline.extract.links.following import Follower
from scrapeline.extract.links.pagination import fingerprint, next_request
from scrapeline.extract.links.sitemaps import SitemapExtractor

__all__ = ["Follower", "SitemapExtractor", "fingerprint", "next_request"]
