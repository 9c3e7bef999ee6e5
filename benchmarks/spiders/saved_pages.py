"""Runs a project's own tests, and notes each response that they give to a method of a spider, with their clock."""

import datetime
from functools import wraps
from inspect import getmembers_static, isfunction

import pytest
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.project import get_project_settings

from benchmarks.spiders.checkouts import answer_with

_TYPES = {HtmlResponse: "text/html; charset=utf-8", TextResponse: "text/plain; charset=utf-8"}


def saved_pages(_: object) -> dict[str, list[dict]]:
    loader = get_spider_loader(get_project_settings())
    pages: dict[str, list[dict]] = {name: [] for name in loader.list()}
    for name in pages:
        spider = loader.load(name)
        for method, function in getmembers_static(spider, isfunction):
            if not function.__module__.startswith("scrapy."):
                setattr(spider, method, _noting(function, pages[name]))
    pytest.main(["-q", "-p", "no:cacheprovider", "--continue-on-collection-errors", "tests"])
    return pages


def _noting(function, pages: list[dict]):
    @wraps(function)
    def noted(self, *args, **kwargs):
        if args and isinstance(response := args[0], Response):
            page = {
                "method": function.__name__,
                "url": response.url,
                "type": _TYPES.get(type(response), "application/octet-stream"),
                "body": response.body.decode("latin-1"),
            }
            if not any(page.items() <= each.items() for each in pages):
                pages.append(page | {"now": datetime.datetime.now(datetime.UTC).isoformat()})
        return function(self, *args, **kwargs)

    return noted


if __name__ == "__main__":
    answer_with(saved_pages)
