"""Compiles the selector languages. Loading a target and parsing a page use the same functions.

A language's library is imported when a target first uses that language.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from lxml import etree
from pydantic import AfterValidator

from scrapeline.targets.errors import suggest
from scrapeline.targets.xpath_names import by_written_name, rewrite_names

if TYPE_CHECKING:
    from jmespath.parser import ParsedResult

_SPECIAL_SPACE = re.compile(r"(?<!\\)[^\S\x00-\x7f]")
XPATH_NAMESPACES = {"re": "http://exslt.org/regular-expressions"}
_PREFIXED_NAME = re.compile(r"(?:.*[\s>])?(\w+):(\w+)")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_XPATH_CALL = re.compile(r"([A-Za-z_][\w-]*(?::[\w-]+)?)\s*\(")
_XPATH_OPERATORS = {"and", "or", "div", "mod"}
_XPATH_FUNCTIONS = re.findall(
    r"\S+",
    """boolean ceiling comment concat contains count false floor id lang last local-name name namespace-uri
    node normalize-space not number position processing-instruction round starts-with string string-length
    substring substring-after substring-before sum text translate true re:test re:match re:replace""",
)


@cache
def css_as_xpath(css: str, *, xml: bool = False) -> str:
    """Translates CSS to XPath. Names are case-sensitive in XML, and not in HTML."""
    from cssselect import HTMLTranslator, SelectorError

    if re.search(r"::(text|attr)\b", css):
        raise ValueError('::text and ::attr() are not CSS; leave them out, and add attr = "NAME" if needed')
    try:
        return HTMLTranslator(xhtml=xml).css_to_xpath(css)
    except SelectorError as error:
        prefixed = _PREFIXED_NAME.fullmatch(css) if "is unknown" in str(error) else None
        fix = f'write a name with a prefix as "{prefixed[1]}|{prefixed[2]}"' if prefixed else "use xpath"
        raise ValueError(f'"{css}" is not a CSS selector ({error}); correct it, or {fix}') from None


@cache
def compile_css(css: str, *, xml: bool = False) -> etree.XPath:
    return compile_xpath(css_as_xpath(css, xml=xml))


@cache
def compile_xpath(xpath: str) -> etree.XPath:
    _check_xpath_names(xpath)
    try:
        plain = rewrite_names(xpath, by_written_name)
        compiled = etree.XPath(plain, namespaces=XPATH_NAMESPACES, smart_strings=False)
        compiled(etree.Element("html"))
    except (etree.XPathError, re.error) as error:
        raise ValueError(f'"{xpath}" is not XPath 1.0 ({error}); check its brackets and quotes') from None
    return compiled


def _check_xpath_names(xpath: str) -> None:
    # libxml2 looks a name up only when a page makes it evaluate that step, which would be mid-run.
    code = _QUOTED.sub("''", xpath)
    for name in _XPATH_CALL.findall(code):
        if name not in _XPATH_FUNCTIONS and name not in _XPATH_OPERATORS:
            raise ValueError(f"XPath 1.0 has no function {name}(); {suggest(name, _XPATH_FUNCTIONS)}")
    if "$" in code:
        raise ValueError(f'"{xpath}" uses an XPath variable, and none is defined; write its value')


@cache
def compile_jmespath(path: str) -> "ParsedResult":
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        compiled = jmespath.compile(path)
    except JMESPathError:
        raise ValueError(
            f'"{path}" is not JMESPath; write it like items[0].name, '
            'with double quotes around a name such as "@id" or "unit-price"'
        ) from None
    _check_jmespath_functions(compiled.parsed)
    return compiled


def _check_jmespath_functions(node: Mapping[str, Any]) -> None:
    if node["type"] == "function_expression":
        _check_jmespath_call(node["value"], len(node["children"]))
    for child in node["children"]:
        if isinstance(child, dict):
            _check_jmespath_functions(child)


def _check_jmespath_call(name: str, arguments: int) -> None:
    from jmespath.functions import Functions

    known: Mapping[str, Any] = Functions.FUNCTION_TABLE
    if name not in known:
        raise ValueError(f"JMESPath has no function {name}(); {suggest(name, known)}")
    signature = known[name]["signature"]
    if arguments < len(signature) or (arguments > len(signature) and not signature[-1].get("variadic")):
        raise ValueError(f"{name}() is given {arguments}; give it {len(signature)} argument(s)")


@cache
def compile_regex(regex: str) -> re.Pattern[str]:
    if "\b" in regex:
        raise ValueError(r"in double quotes \b is a backspace; put the expression in 'single quotes'")
    try:
        return re.compile(regex)
    except (re.error, OverflowError) as error:
        raise ValueError(
            f"'{regex}' is not a regular expression ({error}); put \\ before a character meant literally"
        ) from None


def _compiles(compile_source: Callable[[str], object]) -> AfterValidator:
    # Models keep the source, because compiled XPath cannot be pickled.
    def check(source: str) -> str:
        compile_source(source)
        return source

    return AfterValidator(check)


def _check_spaces(css: str) -> str:
    # Pasted from a page or a chat, such a space is part of a name in CSS, and so nothing would match.
    if special := _SPECIAL_SPACE.search(_QUOTED.sub("", css)):
        raise ValueError(f'"{css}" has a special space, U+{ord(special[0]):04X}; retype its spaces')
    return css


Css = Annotated[str, AfterValidator(_check_spaces), _compiles(compile_css)]
XPath = Annotated[str, _compiles(compile_xpath)]
JmesPath = Annotated[str, _compiles(compile_jmespath)]
Regex = Annotated[str, _compiles(compile_regex)]
