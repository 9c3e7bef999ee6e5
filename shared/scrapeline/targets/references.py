"""Checks the parts of a target file that refer to one another.

This reads the raw TOML rather than the models, so that a wrong reference is reported
together with the file's other problems, and not only after those are fixed.
"""

from collections.abc import Iterator
from typing import Any

from scrapeline.targets.errors import suggest
from scrapeline.targets.named_sources import AUTO_FIELDS
from scrapeline.targets.start import check_host, check_url, host_of


def broken_references(data: dict[str, Any]) -> Iterator[str]:
    pages = _table(data.get("pages"))
    if pages:
        yield from _unknown_pages("start", data.get("start"), pages)
    for name, page in pages.items():
        yield from _unknown_pages(f"pages.{name}.follow", _table(page).get("follow"), pages)
        yield from _unknown_key_fields(f"pages.{name}.key", _table(page))
    yield from _starts_outside_hosts(data)


def _unknown_pages(place: str, entries: object, pages: dict[str, Any]) -> Iterator[str]:
    for index, entry in enumerate(_items(entries)):
        page = _table(entry).get("page")
        if isinstance(page, str) and page not in pages:
            yield f'{place}[{index}].page: there is no page type "{page}"; {suggest(page, pages)}'


def _unknown_key_fields(place: str, page: dict[str, Any]) -> Iterator[str]:
    fields = AUTO_FIELDS.get(str(page.get("auto")), {}) | _table(page.get("fields"))
    for name in _items(None if "parser" in page else page.get("key")):
        if isinstance(name, str) and name not in fields:
            yield f'{place}: there is no field "{name}"; {suggest(name, fields)}'


def _starts_outside_hosts(data: dict[str, Any]) -> Iterator[str]:
    entries = [*_items(data.get("start")), _table(data.get("session")).get("login")]
    written = [e.get("url", e.get("sitemap")) if isinstance(e, dict) else e for e in entries]
    try:
        hosts = {check_host(str(host)) for host in _items(data.get("hosts"))}
        needed = {host_of(check_url(url)) for url in written if isinstance(url, str)}
    except ValueError:
        return  # The models report it.
    if hosts:
        for host in sorted(needed - hosts):
            yield f'hosts: a start or login URL is on "{host}", which is not listed; add it'


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
