"""Finds what a spider does that is ignored or unsupported here, for `check` and `import scrapy`.

It reads the settings (`settings`) and the source (`code`), and makes the spider. It opens no pipeline, and calls
neither `start` nor a callback, since those may write or make requests.
"""

from scrapeline.spiders.review.reviewing import review, spiders_in

__all__ = ["review", "spiders_in"]
