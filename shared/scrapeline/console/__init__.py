"""The web server of `scrapeline console`: its pages at /, and the API under /api/."""
