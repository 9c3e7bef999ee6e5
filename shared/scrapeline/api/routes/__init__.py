"""The routes, in a file for each group of commands."""

from scrapeline.api.routes import targets

ROUTES = [*targets.routes]
