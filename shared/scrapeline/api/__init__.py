"""The HTTP API. Each route turns a request into a call of an operation, and answers with a view."""

from scrapeline.api.access import Access, BearerToken
from scrapeline.api.app import create_api
from scrapeline.api.call import ApiLimits
from scrapeline.api.downloads import export_download
from scrapeline.api.problems import ApiError, api_error, problem
from scrapeline.api.routing import PREFIX, RouteKind

__all__ = [
    "PREFIX",
    "Access",
    "ApiError",
    "ApiLimits",
    "BearerToken",
    "RouteKind",
    "api_error",
    "create_api",
    "export_download",
    "problem",
]
