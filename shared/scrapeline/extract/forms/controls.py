"""Finds the controls that belong to a form, by the HTML standard.

A tree cannot tell: a form that is opened in one table cell owns all the controls up to its end tag, wherever
they lie. So this follows the tags as a browser's parser does.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapeline.extract.documents.references import unescape
from scrapeline.extract.documents.tags import Token, all_tokens

_CONTROLS = frozenset({"button", "input", "select", "textarea"})
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
)
_END_WITH_A_FORM = frozenset({"dd", "dt", "li", "p"})
_TABLE_FRAME = frozenset({"table", "tbody", "tfoot", "thead", "tr"})
_TABLE_PARTS = _TABLE_FRAME | {"caption", "td", "th"}


@dataclass
class Option:
    attributes: dict[str, str]
    is_disabled: bool
    texts: list[str] = field(default_factory=list)


@dataclass
class Control:
    tag: str
    attributes: dict[str, str]
    is_disabled: bool
    text: str
    position: int
    """The offset where the name in its tag ends."""
    options: list[Option] = field(default_factory=list)


class _Open(NamedTuple):
    """An element that has not ended, with what its content inherits."""

    name: str
    in_form: bool = False
    is_disabled: bool = False
    is_inert: bool = False


def controls_of(page: str, form_at: int, form_id: str | None) -> list[Control]:
    """A form's controls, in the page's order. `form_at` is the offset where the name in its tag ends."""
    reader = _Reader(form_at, form_id)
    for token in all_tokens(page):
        if not reader.read_in_select(token) and token.name:
            (reader.end if token.name.startswith("/") else reader.start)(token)
    return reader.controls


class _Reader:
    def __init__(self, form_at: int, form_id: str | None) -> None:
        self._form_at, self._form_id = form_at, form_id
        self.controls: list[Control] = []
        self._open = [_Open("")]
        self._depths: defaultdict[str, list[int]] = defaultdict(list)
        self._latest_form: int | None = None
        """The standard's form element pointer."""
        self._fieldsets_with_legends: set[int] = set()
        self._select: Control | None = None
        self._option: Option | None = None
        self._in_disabled_group = False

    def start(self, token: Token) -> None:
        name, element = token.name, self._open[-1]._replace(name=token.name)
        if token.after_name == self._form_at:
            element = element._replace(in_form=True, is_inert=False)
        elif name == "form":
            if self._latest_form is not None or element.is_inert:
                return
            element = element._replace(in_form=False)
        if name == "form":
            self._latest_form = token.after_name
            if self._open[-1].name in _TABLE_FRAME:
                return  # Between rows, it ends at once.
        elif name in _CONTROLS:
            self._add(token, element)
        elif name in ("template", "datalist"):
            element = element._replace(is_inert=True)
        elif name == "fieldset":
            self._fieldsets_with_legends.discard(len(self._open))
            element = element._replace(is_disabled=element.is_disabled or "disabled" in token.attributes())
        elif name == "legend" and self._open[-1].name == "fieldset":
            if (fieldset := len(self._open) - 1) not in self._fieldsets_with_legends:
                element = element._replace(is_disabled=self._open[-2].is_disabled)
            self._fieldsets_with_legends.add(fieldset)
        if name not in _VOID and name != "select":
            self._depths[name].append(len(self._open))
            self._open.append(element)

    def end(self, token: Token) -> None:
        name = token.name[1:]
        if name == "form" and not self._open[-1].is_inert:
            self._latest_form = None
        depth = self._depth_of(name)
        if (
            not depth
            or name in ("body", "html")
            or (depth < self._depth_of("table") and name not in _TABLE_PARTS)
        ):
            return
        if name != "form":
            self._close(depth)
            return
        while self._open[-1].name in _END_WITH_A_FORM:
            self._close(len(self._open) - 1)
        # What is still open stays inside the form, and the form ends when that does.
        self._open[depth] = self._open[depth - 1]._replace(name="form")
        if depth == len(self._open) - 1:
            self._close(depth)

    def read_in_select(self, token: Token) -> bool:
        """Whether the token was part of a `<select>`."""
        if token.name.lstrip("/") in _TABLE_PARTS or token.name in ("/select", "/form", "input", "textarea"):
            self._select = None
        if self._select is None:
            return False
        if token.name == "option":
            attributes = token.attributes()
            self._option = Option(attributes, self._in_disabled_group or "disabled" in attributes)
            self._select.options.append(self._option)
        elif token.name in ("optgroup", "/optgroup"):
            self._option, self._in_disabled_group = None, "disabled" in token.attributes()
        elif token.name == "/option":
            self._option = None
        elif self._option and not token.name:
            self._option.texts.append(unescape(token.text))
        return True

    def _add(self, token: Token, element: _Open) -> None:
        attributes = token.attributes()
        is_disabled = element.is_disabled or "disabled" in attributes
        control = Control(token.name, attributes, is_disabled, unescape(token.text), token.after_name)
        if "form" in attributes:
            is_owned = attributes["form"] == self._form_id
        else:
            is_owned = element.in_form if self._latest_form is None else self._latest_form == self._form_at
        if is_owned and not element.is_inert:
            self.controls.append(control)
        if token.name == "select":
            self._select, self._option, self._in_disabled_group = control, None, False

    def _depth_of(self, name: str) -> int:
        return self._depths[name][-1] if self._depths[name] else 0

    def _close(self, depth: int) -> None:
        while len(self._open) > depth:
            self._depths[self._open.pop().name].pop()
