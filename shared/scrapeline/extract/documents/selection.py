"""Applies a selector to a page, or to one part of it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from jmespath.exceptions import JMESPathError
from lxml import etree

from scrapeline.extract.captures import Capture
from scrapeline.extract.cells import TableRow, TypedCell
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.json_ld import StructuredData
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.microdata import PropertyText
from scrapeline.extract.documents.pdf_tree import is_for_a_pdf
from scrapeline.extract.documents.text import collapse
from scrapeline.extract.documents.xml_tree import XmlTree
from scrapeline.extract.documents.xpaths import all_matches, steps_to_first_match
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Mismatch
from scrapeline.targets.fields import LANGUAGES, Parts, Selector, Source
from scrapeline.targets.selectors import compile_jmespath, compile_regex, css_as_xpath

_PREFIXED_ATTRIBUTE = etree.XPath("@*[name() = $name]", smart_strings=False)
_NAMES_A_TEMPLATE = re.compile(r"(?:^|[\s>+~,])template(?![\w-])", re.IGNORECASE)


class PagePart(NamedTuple):
    """The part of a page that selectors are relative to. A field that is None means the whole page."""

    document: Document
    element: Element | None = None
    data: Any = None
    data_from: StructuredData | None = None
    """The JSON-LD or microdata that `data` is a part of."""
    matched: tuple[str, tuple[Element, ...]] | None = None
    """A CSS selector and its matches in this part, for a caller that has them already."""
    row: TableRow | None = None


def describe(selector: Selector) -> str:
    """The selector as the target file has it, for a message."""
    if selector.column:
        return f"column {dumps(selector.column)}"
    if isinstance(selector, Parts) and selector.rows and not selector.path:
        return "rows"
    written = selector.model_dump(by_alias=True, include={*LANGUAGES, "json_path"})
    return "".join(f'{language} "{path}"' for language, path in written.items() if path)


def select(selector: Selector, part: PagePart) -> list[Any]:
    """The matches in the page's order: elements, strings, JSON values or a row's cell."""
    if selector.column:
        return _select_cell(selector, part)
    if selector.response:
        return _select_response(selector.response, part.document.capture)
    if selector.auto:
        return []  # `extract.auto` is built on this folder, so a field's reader asks it.
    try:
        if part.document.is_pdf and selector.reads_markup:
            return _select_in_pdf(selector, part)
        if selector.reads_markup:
            part.document.refuse_binary()
        if selector.css or selector.xpath:
            return _select_markup(selector, part)
        return [*map(_as_match, _flatten(select_json(selector, part)))] if selector.path else []
    except (etree.XPathError, re.error, RecursionError) as error:
        if isinstance(error, etree.XPathError) and any("MEMORY" in e.type_name for e in error.error_log):
            raise MemoryError from None
        raise Mismatch(f"{describe(selector)} cannot be applied to this page ({error})") from None


def select_lazily(selector: Selector, part: PagePart) -> Iterator[Any]:
    """As `select`, for a caller that mostly stops at the first match. The search of a page then stops there too."""
    document, given = part.document, 0
    is_whole_page = part.element is None and not (part.matched or document.binary)
    if is_whole_page and (xpath := css_as_xpath(selector.css) if selector.css else selector.xpath):
        steps = () if document.xml else steps_to_first_match(xpath)
        with suppress(etree.XPathError, re.error, RecursionError):  # `select` words these.
            found = [document.root] if steps else []
            for step in steps:
                if not (found := step(found[0])):
                    if step is steps[0]:
                        return
                    break
            if _as_matches(found) and not (selector.css and found[0] in document.inert):
                given = 1
        if given:
            yield found[0]
    yield from select(selector, part)[given:]


def select_parts(selector: Selector, part: PagePart) -> list[PagePart]:
    """The matches, as parts for further selectors to be relative to."""
    if selector.css or selector.xpath:
        return [part._replace(element=match) for match in select(selector, part) if etree.iselement(match)]
    matches = select(selector, part)
    return [part._replace(data=match, data_from=_structured_data(selector, part)) for match in matches]


def select_values(
    source: Source,
    part: PagePart,
    read: Callable[[Element], str | None],
    *,
    are_links: bool = False,
    among: Iterable[Any] | None = None,
) -> Iterator[Any]:
    """The values of the matches, or of those `among` them.

    `read` gives an element's, unless the source names an attribute.
    """
    regex = compile_regex(source.regex) if source.regex else None
    rebases = are_links and (source.css or source.xpath) and part.document.is_xml
    attr = source.attr
    for match in select(source, part) if among is None else among:
        if isinstance(match, str):
            value: Any = str(match)  # In XML it is of lxml's own subclass.
        elif isinstance(match, Element):
            value = _attribute(match, attr) if attr else read(match)
        else:
            value = match
        if value is None:
            continue
        if not (regex or rebases):
            yield value
            continue
        for found in _cut(regex, value) if regex else (value,):
            if rebases and isinstance(found, str):
                yield part.document.rebased(found, _holder(match, part))
            else:
                yield found


def _cut(regex: re.Pattern[str], value: Any) -> Iterator[Any]:
    if isinstance(value, TypedCell):
        if value.fault:  # It is invalid, which a regex that finds nothing must not turn into missing.
            yield value
            return
        value = value.text
    for found in regex.finditer(collapse(value) if isinstance(value, str) else dumps(value)):
        yield next((group for group in found.groups() if group is not None), found[0])


def _select_cell(selector: Selector, part: PagePart) -> list[Any]:
    cell = part.row.cell(selector.column) if part.row and selector.column else None
    if isinstance(cell, Element) and isinstance(selector, Source) and selector.attr:
        return [*cell.iter(etree.Element)]  # The attribute is often on a link or an image in the cell.
    return [] if cell is None else [cell]


def _holder(match: Any, part: PagePart) -> Element:
    """The element that an XML match is, or is in. For a string that XPath computed, the part's own."""
    if isinstance(match, Element):
        return match
    holder: Element | None = match.getparent() if hasattr(match, "getparent") else None
    if holder is not None and match.is_tail:
        holder = holder.getparent()
    return _element_of(part) if holder is None else holder


def _attribute(element: Element, name: str) -> str | None:
    # The HTML parser lower-cases names, and people copy them from the page's source.
    value = element.get(name) or element.get(name.lower(), element.get(name))
    if value is not None:
        return value
    if ":" in name:
        return next(iter(_PREFIXED_ATTRIBUTE(element, name=name)), None)
    return next((value for key, value in element.items() if key.lower() == name.lower()), None)


def _select_in_pdf(selector: Selector, part: PagePart) -> list[Any]:
    if not is_for_a_pdf(selector):
        return []
    return _select_markup(
        selector, part._replace(element=part.document.pdf_root) if part.element is None else part
    )


def _select_markup(selector: Selector, part: PagePart) -> list[Any]:
    if xml := part.document.xml:
        return _select_xml(selector, xml, _element_of(part))
    if selector.css:
        return select_css(selector.css, part)
    return _as_matches(all_matches(selector.xpath or "")(_element_of(part)))


def _select_xml(selector: Selector, xml: XmlTree, element: Element) -> list[Any]:
    """Selects in XML. A bare name matches prefixed elements only if unprefixed ones give nothing."""
    attr = selector.attr if isinstance(selector, Source) else None
    matches: list[Any] = []
    for result in xml.results(selector.xpath or css_as_xpath(selector.css or "", xml=True), element):
        matches = _as_matches(result)
        if any(_gives_something(match, attr) for match in matches):
            break
    return matches


def _gives_something(match: Any, attr: str | None) -> bool:
    if isinstance(match, Element):
        return attr is None or _attribute(match, attr) is not None
    return bool(match)


def _as_matches(result: Any) -> list[Any]:
    if isinstance(result, float):
        return [int(result) if result.is_integer() else result]
    matches = result if isinstance(result, list) else [result]
    # Indentation between tags is a text node too, but not one that anybody means.
    return [match for match in matches if not isinstance(match, str) or match.strip()]


def select_css(css: str, part: PagePart) -> list[Element]:
    if part.matched and part.matched[0] == css:
        return [*part.matched[1]]
    if xml := part.document.xml:
        return next(filter(None, xml.results(css_as_xpath(css, xml=True), _element_of(part))), [])
    matches: list[Element] = all_matches(css_as_xpath(css))(_element_of(part))
    inert = part.document.inert
    if inert and not (_NAMES_A_TEMPLATE.search(css) or _is_in_a_template(part)):
        return [match for match in matches if match not in inert]
    return matches


def _is_in_a_template(part: PagePart) -> bool:
    return part.element is not None and (
        part.element.tag == "template" or part.element in part.document.inert
    )


def _element_of(part: PagePart) -> Element:
    return part.document.root if part.element is None else part.element


def select_json(selector: Selector, part: PagePart) -> list[Any]:
    """The path's result in each value that it is applied to. A list stays whole."""
    document, structured = part.document, _structured_data(selector, part)
    if selector.script:
        scripts = select_css(selector.script, part)
        values = [value for script in scripts for value in document.json_in(script, selector.after)]
    elif selector.carried:
        values = [document.carried]
    elif structured and (selector.jsonld or selector.microdata):
        values = [structured.by_type]
    else:
        values = [document.json if part.data is None else part.data]

    path = compile_jmespath(selector.path or "")
    results = []
    for value in values:
        try:
            result = structured.search(path, value) if structured else path.search(value)
        except (JMESPathError, TypeError):
            continue  # A function or a comparison met an absent value, so nothing matches.
        results.append(result)
    return results


def _structured_data(selector: Selector, part: PagePart) -> StructuredData | None:
    """The items that the selector's path is searched among, by their rules."""
    if selector.jsonld or selector.microdata:
        return part.document.json_ld if selector.jsonld else part.document.microdata
    return None if selector.script else part.data_from


def _as_match(value: Any) -> Any:
    """A property with markup in it is read as any element is, so that hidden text and raised cents count."""
    has_markup = isinstance(value, PropertyText) and not value.attribute and len(value.element)
    return value.element if has_markup else value


def _select_response(name: str, capture: Capture) -> list[Any]:
    if name == "fetched_at":
        return [datetime.fromtimestamp(capture.fetched_at, UTC).isoformat(timespec="seconds")]
    if name in ("url", "status"):
        return [getattr(capture, name)]
    return [value for key, value in capture.headers if f"headers.{key.lower()}" == name.lower()]


def _flatten(results: list[Any]) -> list[Any]:
    """Turns results into matches: a list gives one for each item, and null gives none."""
    matches = (item for result in results for item in (result if isinstance(result, list) else [result]))
    return [match for match in matches if match is not None]
