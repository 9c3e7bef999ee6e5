"""The console's screens. Each turns a visit into calls of operations, and fills in a template."""

from scrapeline.console.screens import overview

SCREENS = [
    overview.screen,
]
