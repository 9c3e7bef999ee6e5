"""The request for the next page, where a site has no link to it: by number, offset or cursor."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, select_json, select_values
from scrapeline.extract.documents.text import readable_text
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Item, Link, ParserFault, RequestInfo
from scrapeline.targets import Payload
from scrapeline.targets.fields import Source
from scrapeline.targets.pages import Paginate
from scrapeline.targets.requests import json_template, with_params
from scrapeline.targets.secrets import template


def fingerprint(items: Sequence[Item], links: Sequence[Link]) -> str:
    """A hash of a page's items and links. Many sites answer every page past the end with the last one."""
    content = "\n".join((*(item.values for item in items), *(link.identity for link in links)))
    return hashlib.sha256(content.encode()).hexdigest()[:12]


def next_request(
    rule: Paginate, document: Document, request_info: RequestInfo
) -> tuple[str, Payload | None] | None:
    if rule.more and not _has_more(rule.more, document):
        return None
    cursor = rule.cursor and _first(rule.cursor, document)
    if rule.cursor and (cursor is None or cursor is False or cursor == ""):
        return None

    def text_after(current: str | None) -> str:
        if not rule.cursor:
            return str(_count_on(rule, current))
        return template(cursor if isinstance(cursor, str) else dumps(cursor))

    payload = request_info.payload
    # Many sites redirect ?page=2 to /page/2/, which has no parameter to increment.
    lost_in_redirect = rule.param in _query(request_info.url) and rule.param not in _query(document.url)
    url = request_info.url if lost_in_redirect or (payload and payload.method != "GET") else document.url
    query = _query(url)
    if payload and payload.form is not None and rule.param not in query:
        value = text_after(dict(payload.form).get(rule.param))
        others = (pair for pair in payload.form if pair[0] != rule.param)
        return url, replace(payload, form=(*others, (rule.param, value)))
    if payload and payload.json and rule.param not in query:
        return url, replace(payload, json=_next_json(payload.json, rule, document))
    return with_params(url, ((rule.param, text_after(query.get(rule.param))),)), payload


def _query(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def _text(source: Source, document: Document, element: Element) -> str:
    return readable_text(element, visible=source.visible and not document.is_xml)


def _first(source: Source, document: Document) -> Any:
    return next(select_values(source, PagePart(document), partial(_text, source, document)), None)


def _has_more(source: Source, document: Document) -> bool:
    # A button counts by being there, even if it has only an icon.
    values = select_values(
        source, PagePart(document), lambda button: _text(source, document, button) or "yes"
    )
    found = next(values, None)
    return bool(found) and str(found).strip().lower() not in ("false", "no", "0")


def _next_json(sent: str, rule: Paginate, document: Document) -> str:
    body = holder = json.loads(sent)
    *path, name = rule.param.split(".")
    try:
        for step in path:
            holder = holder.setdefault(step, {})
        current = holder.get(name)
    except AttributeError:
        raise ParserFault(f"paginate.param: the request's JSON has no object to hold {rule.param}") from None
    holder[name] = _json_cursor(rule.cursor, document) if rule.cursor else _count_on(rule, current)
    return json.dumps(body, ensure_ascii=False)


def _json_cursor(source: Source, document: Document) -> Any:
    """The cursor in its JSON form, since a search engine's is a list of sort values."""
    is_whole = source.json_path and not source.regex
    whole = next(filter(None, select_json(source, PagePart(document))), None) if is_whole else None
    return json.loads(json_template(whole or _first(source, document)))


def _count_on(rule: Paginate, current: object) -> int | str:
    if current is None or current == "":
        return (int(rule.step == 1) if rule.first is None else rule.first) + rule.step
    try:
        following = int(str(current)) + rule.step
    except ValueError:
        raise ParserFault(
            f"paginate.param: {rule.param} is {str(current)[:50]!r}, which is no number to count on from; "
            "add cursor, to read the next value from the page"
        ) from None
    return str(following) if isinstance(current, str) else following
