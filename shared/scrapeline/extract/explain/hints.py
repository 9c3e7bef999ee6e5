"""The usual causes of a selector that finds nothing. Each hint is checked against the page at hand."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, select
from scrapeline.extract.documents.text import readable_text
from scrapeline.extract.explain.sources import Miss
from scrapeline.extract.records import quote
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables import read_rows, wanted_by
from scrapeline.targets.errors import nearest
from scrapeline.targets.fields import Field, Parts, Selector

_TBODY = {
    "css": re.compile(r"\s*>?\s*(?<![\w.#-])tbody\s*>?\s*"),
    "xpath": re.compile(r"/tbody(\[1\])?(?=/)"),
}
_CLASS_OR_ID = re.compile(r"([.#])([\w-]+)")
_MOUNT_POINTS = "//*[@id='root' or @id='app' or @id='__next' or @id='__nuxt'] | //app-root"
_LEAST_TEXT = 100
_LEAST_TEXT_BESIDE_A_FRAME = 1000
_MOST_NAMES = 12
_ABOUT_THE_SITE = {"BreadcrumbList", "ListItem", "Organization", "SiteNavigationElement", "WebSite"}


def hints_for(miss: Miss, field: str = "") -> Iterator[str]:
    selector, document = miss.selector, miss.part.document
    if selector.css or selector.xpath:
        if document.text.lstrip().startswith(("{", "[")):
            yield 'The response is JSON, so select from it with json = "PATH".'
            return
        if not miss.matched:
            yield from _without_tbody(miss)
            yield from _similar_names(miss)
            yield from _elsewhere(miss)
        yield from _in_embedded_data(field, document)
    elif miss.matched:
        return
    elif selector.jsonld:
        yield from _item_contents(selector.jsonld, document.json_ld.by_type, "JSON-LD")
    elif selector.microdata:
        yield from _item_contents(selector.microdata, document.microdata.by_type, "microdata")
    elif selector.response:
        yield f"The response has these headers: {_names(dict(document.capture.headers))}."
    elif selector.carried and not document.context:
        yield "It comes with the link to this page. Give it with --context NAME=VALUE."
    elif selector.json_path and not selector.script:
        with suppress(Mismatch):
            yield from _json_keys(
                selector.json_path, document.json if miss.part.data is None else miss.part.data
            )


def page_hints(document: Document) -> Iterator[str]:
    """For a page on which markup is missing: why a browser may show more than was sent."""
    if document.is_xml or document.text.lstrip().startswith(("{", "[")):
        return
    if sign := _sign_of_rendering(document.root):
        yield (
            f"The page seems to be filled in by scripts: {sign}. Look for the JSON request behind it "
            'in a browser\'s network panel, or set render = "always" on the page type.'
        )
    # Most pages have frames, for advertising; only one with little else is likely to keep its content there.
    is_bare = len(readable_text(document.root)) < _LEAST_TEXT_BESIDE_A_FRAME
    for frame in document.root.xpath("//iframe[@src][not(ancestor::noscript)]")[:1] if is_bare else ():
        yield f'A frame is a page of its own. If the content is in {frame.get("src")[:200]}, follow css = "iframe".'


def about_rows(each: Parts, fields: Mapping[str, Field], document: Document) -> Iterator[str]:
    """What of a file was taken for no record, so that its author can see whether that is right."""
    left_out = read_rows(document, each, wanted_by(fields), may_be_absent=True).passed_over
    yield from (f"each: {note}" for note in left_out[:_MOST_NAMES])
    if len(left_out) > _MOST_NAMES:
        yield f"each: {len(left_out) - _MOST_NAMES:,} more are passed over."


def unanchored(selector: Selector) -> Iterator[str]:
    """Warns of an absolute XPath under `each` or a group.

    It does match, so nothing else shows the mistake.
    """
    if selector.xpath and selector.xpath.startswith("//"):
        yield f'xpath "{selector.xpath}" searches the whole page for every record. Start it with .// instead.'


def _matches(miss: Miss, language: str, path: str) -> bool:
    with suppress(ValueError, Mismatch):
        return bool(select(miss.selector.model_copy(update={language: path}), miss.part))
    return False


def _without_tbody(miss: Miss) -> Iterator[str]:
    language, written = "css" if miss.selector.css else "xpath", miss.selector.path or ""
    shorter = _TBODY[language].sub(" " if language == "css" else "", written).strip()
    if shorter != written and _matches(miss, language, shorter):
        yield f'Only a browser adds <tbody> to this table. Write {language} = "{shorter}".'


def _similar_names(miss: Miss) -> Iterator[str]:
    css, root = miss.selector.css or "", miss.part.document.root
    for found in _CLASS_OR_ID.finditer(css):
        attribute = "class" if found[1] == "." else "id"
        names = {name for value in root.xpath(f"//@{attribute}") for name in value.split()}
        if found[2] not in names and (meant := nearest(found[2], sorted(names))):
            corrected = f"{css[: found.start(2)]}{meant}{css[found.end(2) :]}"
            if _matches(miss, "css", corrected):
                yield f'The page has no {attribute} "{found[2]}", but css = "{corrected}" matches.'


def _elsewhere(miss: Miss) -> Iterator[str]:
    if miss.part.element is not None and select(miss.selector, PagePart(miss.part.document)):
        yield "It matches only outside this record. Under each or a group, a selector is relative to the match."


def _in_embedded_data(field: str, document: Document) -> Iterator[str]:
    if not (name := field.rpartition(".")[2]):
        return
    items = {kind: item for kind, item in document.json_ld.by_type.items() if kind not in _ABOUT_THE_SITE}
    if found := _find(name, items):
        yield f"The page's JSON-LD has {quote(found[1])} at jsonld = '{found[0]}'."
        return
    for script in document.root.iter("script"):
        if "ld+json" in script.get("type", "") or name.casefold() not in (script.text or "").casefold():
            continue
        for data in document.json_in(script, None):
            if found := _find(name, data):
                css = f"#{script.get('id')}" if script.get("id", "").isidentifier() else "script"
                yield f"A script has {quote(found[1])} at script = \"{css}\", json = '{found[0]}'."
                return


def _find(name: str, data: Any) -> tuple[str, Any] | None:
    """The shortest JMESPath to a plain value under a key of this name, and that value."""
    waiting = deque([("", data)])
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, list):
            waiting.extend((f"{path}[{index}]", item) for index, item in enumerate(value[:1]))
        for key, item in value.items() if isinstance(value, dict) else ():
            step = key if key.isascii() and key.isidentifier() else json.dumps(key)
            if isinstance(item, dict | list):
                waiting.append((f"{path}.{step}", item))
            elif item not in (None, "") and key.casefold() == name.casefold():
                return f"{path}.{step}".removeprefix("."), item
    return None


def _item_contents(path: str, types: dict[str, Any], syntax: str) -> Iterator[str]:
    if not types:
        yield f"The page has no {syntax}."
    elif path.partition(".")[0] in types:
        yield from _json_keys(path, types)
    else:
        yield f"The page's {syntax} has these types: {_names(types)}."


def _json_keys(path: str, data: Any) -> Iterator[str]:
    """Lists the keys that exist at the step where a plain JSON path stops matching."""
    walked: list[str] = []
    for step in path.split("."):
        if not (isinstance(data, dict) and step.isidentifier()):
            return
        if step not in data:
            place = f"in {'.'.join(walked)}" if walked else "here"
            yield f'There is no "{step}" {place}, only: {_names(data)}.'
            return
        data, walked = data[step], [*walked, step]


def _names(data: Mapping[str, Any]) -> str:
    return ", ".join([*data][:_MOST_NAMES] + ["..."] * (len(data) > _MOST_NAMES)) or "an empty object"


def _sign_of_rendering(root: Element) -> str | None:
    if all("json" in script.get("type", "") for script in root.iter("script")):
        return None
    if any(not readable_text(mount) for mount in root.xpath(_MOUNT_POINTS)):
        return "the element that an app would fill is empty"
    if any("javascript" in readable_text(notice).lower() for notice in root.iter("noscript")):
        return "it asks for JavaScript"
    return "it has almost no text" if len(readable_text(root)) < _LEAST_TEXT else None
