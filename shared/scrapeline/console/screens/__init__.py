"""The console's screens. Each turns a visit into calls of operations, and fills in a template."""

from scrapeline.console.screens import controls, dead_letters, held, overview, repair, runs, summary

SCREENS = [
    overview.screen,
    summary.screen,
    controls.screen,
    runs.screen,
    held.screen,
    repair.screen,
    dead_letters.screen,
]
