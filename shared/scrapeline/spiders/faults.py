"""Tells of an error in a spider's project, without the engine's own frames."""

import traceback

from scrapeline.extract.results import ParserFault

_ENGINES = ("/scrapeline/spiders/", "/scrapy/", "/twisted/", "/asyncio/", "/importlib/", "<frozen importlib")


def account_of(error: Exception) -> str:
    if isinstance(error, ParserFault):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame for frame in report.stack if not any(part in frame.filename for part in _ENGINES)
    ]
    return "".join(report.format())
