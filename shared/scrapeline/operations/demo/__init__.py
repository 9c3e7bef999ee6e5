"""The site on loopback that `demo`, the tutorial and the examples crawl, and the history of `demo --console`."""

from scrapeline.operations.demo.history import make_history, secret_variables
from scrapeline.operations.demo.sections import API_KEY, PASSWORD, USER
from scrapeline.operations.demo.showroom import Showroom
from scrapeline.operations.demo.site import BROKEN, FLAKY, UNPRICED, serve, target_file
from scrapeline.operations.demo.stock import LAST_DAY

__all__ = [
    "API_KEY",
    "BROKEN",
    "FLAKY",
    "LAST_DAY",
    "PASSWORD",
    "UNPRICED",
    "USER",
    "Showroom",
    "make_history",
    "secret_variables",
    "serve",
    "target_file",
]
