"""Reads a form and fills it in, to be sent as a browser would send it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.browser_tree import parse_as_browser
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element, parse_html
from scrapeline.extract.documents.tags import all_tokens
from scrapeline.extract.forms.charsets import charset_of, codec_of
from scrapeline.extract.forms.controls import Control, controls_of
from scrapeline.extract.forms.postbacks import TARGET, postback_of
from scrapeline.extract.results import Mismatch, ParserFault
from scrapeline.extract.urls import origin_of
from scrapeline.targets.form_format import MULTIPART, PLAIN, URL_ENCODED, FormFormat
from scrapeline.targets.pages import HtmlTree
from scrapeline.targets.requests import Pairs
from scrapeline.targets.secrets import template
from scrapeline.targets.selectors import compile_css

_MOST_TOKENS = 200_000
_POSITION = "data-scrapeline-position"
_NEWLINE = re.compile(r"\r\n?|\n")
_CLICKABLE = ("a", "button", "input", "select")
_SPACE = " \t\n\r\f"
_VALUE_IF_NONE = {"checkbox": "on", "radio": "on", "color": "#000000", "range": "50", "submit": "Submit"}

Given = Mapping[str, Sequence[str] | bool]


class FilledForm(NamedTuple):
    url: str
    method: str
    fields: Pairs
    format: FormFormat


class FormReader:
    """The forms of one page. It keeps what it has read, since a parser may send one form hundreds of times."""

    def __init__(self, document: Document, *, default_method: str = "GET") -> None:
        self._document, self._default_method = document, default_method
        self._controls: dict[Element, list[Control]] = {}

    def select(self, wanted: str | Element) -> list[Element]:
        """What a CSS selector matches in this reader's tree, or its twin of an element of the document's."""
        if isinstance(wanted, str):
            return list(compile_css(wanted)(self._root))
        twin = self._root
        with suppress(IndexError):
            for outer, inner in pairwise(reversed([wanted, *wanted.iterancestors()])):
                twin = twin[outer.index(inner)]
        if (twin.tag, [pair for pair in twin.items() if pair[0] != _POSITION]) != (
            wanted.tag,
            wanted.items(),
        ):
            raise ParserFault(
                "from_form: that element is of another page, or of a changed tree. Give CSS instead."
            )
        return [twin]

    def find(self, wanted: str | Element) -> Element:
        """The form that a selector names, surrounds or lies in."""
        for found in self.select(wanted):
            named = [form for form in self._root.iter("form") if form.get("id", 0) == found.get("form")]
            for element in (*named, *found.iter("form"), *found.iterancestors("form"), found):
                if _POSITION in element.attrib:
                    return element
        raise Mismatch(f'from_form "{wanted}" matches nothing on its page')

    def clicked(self, wanted: str | Element, form: Element | None) -> tuple[Element, Element]:
        """The form, which is worked out if it is None, and the button or link in it."""
        found = [_clickable(element) for element in self.select(wanted)]
        if not found:
            raise Mismatch(f'from_form: click "{wanted}" matches nothing on its page')
        forms = [form] if form is not None else list(self._root.iter("form")) or [self.find("form")]
        for element, each in product(found, forms):
            if self._control(each, element) or each in element.iterancestors():
                return each, element
        return forms[0], found[0]  # A postback's link may lie anywhere.

    def fill(self, form: Element, given: Given, click: Element | bool = True) -> FilledForm:
        """`given` values replace the page's of the same name. `click` is True for the button that Enter presses."""
        document = self._document
        controls, values = _with_ticks(self._controls_of(form), given)
        if isinstance(click, bool):
            button = _pressed(controls, values) if click else None
            postback = postback_of(button.attributes) if button else None
        else:
            button, postback = self._control(form, click), postback_of(dict(click.attrib))
            if not (postback and postback.fields):
                _check_sends(button, click)
            elif button and button.attributes.get("name") not in given:
                controls = _after_click(controls, button)
        if postback and postback.fields:
            button, values = None, {**postback.fields, **values}

        def setting(name: str) -> str:
            return (button.attributes if button else {}).get(f"form{name}", form.get(name, "")).strip(_SPACE)

        written = (postback and postback.action) or setting("action")
        action = document.resolve(written) if written else document.url
        if not (action and action.startswith(("http:", "https:"))) or setting("method").lower() == "dialog":
            raise Mismatch("the form is sent by a script, and to no URL")
        accepted = filter(None, map(codec_of, form.get("accept-charset", "").replace(",", " ").split()))
        codec = next(accepted, document.encoding)
        codec = "utf-8" if codec.startswith("utf") else codec
        enctype = enctype if (enctype := setting("enctype").lower()) in (MULTIPART, PLAIN) else URL_ENCODED
        files = {each.attributes.get("name", "") for each in controls if _kind(each) == "file"}
        method = method if (method := setting("method").upper()) in ("GET", "POST") else self._default_method
        fields = tuple(_fields(controls, button, values, charset_of(codec)))
        return FilledForm(
            action.partition("#")[0],
            method,
            fields,
            FormFormat(codec, enctype, tuple(sorted(files.difference(values)))),
        )

    @cached_property
    def _root(self) -> Element:
        """The page's tree, with each element marked with its offset in the text."""
        page, pieces, at = self._document.text, [], 0
        for count, token in enumerate(all_tokens(page)):
            if count == _MOST_TOKENS:
                raise Mismatch(f"the form's page has over {_MOST_TOKENS:,} tags and texts")
            if token.name and not token.name.startswith("/"):
                pieces += [page[at : token.after_name], f' {_POSITION}="{token.after_name}"']
                at = token.after_name
        parse = parse_as_browser if self._document.html == "browser" else parse_html
        return parse("".join([*pieces, page[at:]]))

    def _controls_of(self, form: Element) -> list[Control]:
        if form not in self._controls:
            position = int(form.attrib[_POSITION])
            self._controls[form] = controls_of(self._document.text, position, form.get("id") or None)
        return self._controls[form]

    def _control(self, form: Element, element: Element) -> Control | None:
        position = int(element.get(_POSITION, -1))
        return next((control for control in self._controls_of(form) if control.position == position), None)


def read_form(capture: Capture, css: str, given: Given, html: HtmlTree = "libxml2") -> FilledForm:
    """Reads a login's form. Where it names no method, a GET would put the password into a URL."""
    reader = FormReader(Document(capture, html=html), default_method="POST")
    return reader.fill(reader.find(css), given)


def headers_of_form(page_url: str, url: str, method: str) -> dict[str, str]:
    """Referer and Origin, as browsers send them: other origins get only the origin, and http nothing."""
    origin = origin_of(page_url)
    if origin.startswith("https:") and url.startswith("http:"):
        return {} if method == "GET" else {"Origin": "null"}
    referer = page_url if origin == origin_of(url) else f"{origin}/"
    return {"Referer": referer} | ({} if method == "GET" else {"Origin": origin})


def _clickable(element: Element) -> Element:
    """A click on a text, an icon or a cell goes to the button, link or row around it."""
    around = (element, *element.iterancestors())
    return next((each for each in around if each.tag in _CLICKABLE or "onclick" in each.attrib), element)


def _check_sends(button: Control | None, clicked: Element) -> None:
    if button is None or _kind(button) not in ("submit", "image"):
        raise Mismatch(
            f"from_form: the <{clicked.tag!s}> to click is no submit button of the form, and makes no postback. "
            "Give what its script sets as form, with click=False"
        )
    if button.is_disabled:
        raise Mismatch(
            "from_form: the button to click is disabled; to pass over it, select with :not([disabled])"
        )


def _with_ticks(controls: list[Control], given: Given) -> tuple[list[Control], dict[str, Sequence[str]]]:
    """True and False tick and clear a checkbox. A hidden field of its name, as Rails and ASP.NET MVC write, stays."""
    ticked, ticks = list(controls), set()
    for place, control in enumerate(controls):
        name = control.attributes.get("name", "")
        if isinstance(tick := given.get(name), bool) and _kind(control) == "checkbox":
            ticked[place] = _checked(control, tick)
            ticks.add(name)
    return ticked, {
        name: [str(value).lower()] if isinstance(value, bool) else value
        for name, value in given.items()
        if name not in ticks
    }


def _after_click(controls: list[Control], clicked: Control) -> list[Control]:
    """A checkbox or a radio button has changed by the time that its script runs."""

    def changed(each: Control) -> Control:
        if _kind(clicked) == _kind(each) == "radio":
            is_of_the_group = each.attributes.get("name") == clicked.attributes.get("name")
            return _checked(each, each is clicked) if is_of_the_group else each
        if each is clicked and _kind(each) == "checkbox":
            return _checked(each, "checked" not in each.attributes)
        return each

    return list(map(changed, controls))


def _checked(control: Control, is_checked: bool) -> Control:
    """It is enabled too, since a value that is given is sent whatever the page says."""
    others = {name: value for name, value in control.attributes.items() if name != "checked"}
    return replace(control, attributes=others | ({"checked": ""} if is_checked else {}), is_disabled=False)


def _kind(control: Control) -> str:
    written = control.attributes.get("type", "").lower()
    if control.tag == "button":
        return written if written in ("reset", "button") else "submit"
    return written or "text" if control.tag == "input" else control.tag


def _pressed(controls: list[Control], given: Mapping[str, Sequence[str]]) -> Control | None:
    """The button that the given values name, or else the first, as Enter presses."""
    buttons = [control for control in controls if _kind(control) in ("submit", "image")]
    named = [button for button in buttons if given.get(button.attributes.get("name", ""))]
    exact = [button for button in named if button.attributes.get("value") in given[button.attributes["name"]]]
    # ASP.NET heeds a button and ignores the postback that comes with it.
    enabled = [] if any(given.get(TARGET, ())) else [button for button in buttons if not button.is_disabled]
    return next(iter(exact or named or enabled), None)


def _fields(
    controls: list[Control], button: Control | None, given: Mapping[str, Sequence[str]], charset: str
) -> Iterator[tuple[str, str]]:
    waiting = dict(given)
    chosen = {
        control.attributes.get("name"): control
        for control in controls
        if _kind(control) == "radio" and "checked" in control.attributes
    }
    for control in controls:
        name, kind = control.attributes.get("name", ""), _kind(control)
        is_passed_over = (
            control.is_disabled
            or kind in ("reset", "button")
            or (kind in ("submit", "image") and control is not button)
            or (kind == "radio" and control is not chosen.get(name))
            or (kind == "checkbox" and "checked" not in control.attributes)
        )
        for key, value in () if is_passed_over else _entries(control, name, charset):
            if key in given:
                yield from ((key, each) for each in waiting.pop(key, ()))
            else:
                yield _NEWLINE.sub("\r\n", key), template(_with_crlf(value))
        if name in waiting:
            yield from ((name, each) for each in waiting.pop(name))
    yield from ((name, value) for name, values in waiting.items() for value in values)


def _with_crlf(value: str) -> str:
    # A search with the pattern is slow for a hidden field of a megabyte.
    return _NEWLINE.sub("\r\n", value) if "\n" in value or "\r" in value else value


def _entries(control: Control, name: str, charset: str) -> Iterator[tuple[str, str]]:
    if _kind(control) == "image":
        yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
    elif name:
        yield from ((name, value) for value in _values(control, charset))
        if direction := control.attributes.get("dirname"):
            yield direction, "rtl" if control.attributes.get("dir", "").lower() == "rtl" else "ltr"


def _values(control: Control, charset: str) -> list[str]:
    kind, attributes = _kind(control), control.attributes
    value = attributes.get("value", _VALUE_IF_NONE.get(kind, "") if control.tag == "input" else "")
    match kind:
        case "select":
            return _selected(control)
        case "textarea":
            return [_NEWLINE.sub("\n", control.text).removeprefix("\n")]
        case "file":
            return [""]
        case "hidden" if attributes["name"].lower() == "_charset_":
            return [charset]
        case "hidden" | "submit" | "checkbox" | "radio":
            return [value]
    return [_NEWLINE.sub("", value.strip(_SPACE) if kind in ("email", "url") else value)]


def _selected(select: Control) -> list[str]:
    chosen = [option for option in select.options if "selected" in option.attributes]
    if "multiple" not in select.attributes:
        is_a_drop_down = not re.match(r"0*(?:[2-9]|1[0-9])", select.attributes.get("size", ""))
        chosen = (
            chosen[-1:] or [each for each in select.options if is_a_drop_down and not each.is_disabled][:1]
        )
    return [
        option.attributes.get("value", re.sub(f"[{_SPACE}]+", " ", "".join(option.texts)).strip(" "))
        for option in chosen
        if not option.is_disabled
    ]
