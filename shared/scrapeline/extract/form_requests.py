"""The work behind `Request.from_form`: from a parser's arguments to a filled form, and from that to a request."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import parsel
from pydantic import ValidationError

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.forms import FilledForm, FormFields, FormReader
from scrapeline.extract.plain_values import sendable
from scrapeline.extract.results import Mismatch, ParserFault
from scrapeline.targets.problems import describe
from scrapeline.targets.requests import RequestKeys
from scrapeline.targets.secrets import secrets_in

Selected = str | parsel.Selector | parsel.SelectorList[parsel.Selector]
"""CSS, or what `page.css` or `page.xpath` has found."""


def filled_form(
    forms: FormReader, css: Selected | None, values: Mapping[str, Any] | None, click: Selected | bool
) -> FilledForm:
    form = None if css is None else forms.find(_element_or_css(css, "css"))
    if isinstance(click, bool):
        return forms.fill(forms.find("form") if form is None else form, _given(values), click)
    form, clicked = forms.clicked(_element_or_css(click, "click"), form)
    return forms.fill(form, _given(values), clicked)


def as_sent(form: FilledForm) -> tuple[str, FormFields | None, Mapping[str, Any]]:
    """The URL, the body, and the parameters that are secrets, and so cannot stand in the URL."""
    if form.method != "GET":
        return form.url, FormFields(form.fields, form.format), {}
    secret = tuple(pair for pair in form.fields if secrets_in(pair[1]))
    query = form.format.query(tuple(pair for pair in form.fields if pair not in secret))
    return f"{re.split('[?#]', form.url)[0]}?{query}", None, FormFields(secret, form.format)


def _element_or_css(selected: object, argument: str) -> str | Element:
    if isinstance(selected, str):
        return selected
    if isinstance(selected, parsel.SelectorList):
        if not selected:
            raise Mismatch(f"from_form: the selector given as {argument} matches nothing on its page")
        selected = selected[0]
    if isinstance(selected, parsel.Selector) and isinstance(selected.root, Element):
        return selected.root
    raise ParserFault(f"Request.from_form: give {argument} as CSS, or as an element from page.css().")


def _given(written: Mapping[str, Any] | None) -> dict[str, Sequence[str] | bool]:
    values = sendable({} if written is None else written)
    try:
        texts = RequestKeys.model_validate({"form": values}).form or {}
    except ValidationError as error:
        raise ParserFault(f"Request.from_form: {'; '.join(describe(error))}") from None
    return {name: values[name] if isinstance(values[name], bool) else texts[name] for name in texts}
