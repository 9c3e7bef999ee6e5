"""Runs a project's own Python, and checks what it gives. Only the sandbox's process may call this."""

import dataclasses
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

from pydantic import BaseModel, ValidationError

from scrapeline.extract import json_text
from scrapeline.extract.api import Page, Request
from scrapeline.extract.links import LinkSet
from scrapeline.extract.plain_values import context_text, plain
from scrapeline.extract.records import RawRecord, quote
from scrapeline.extract.results import ParserFault
from scrapeline.targets import Priority, Target
from scrapeline.targets.code import FOLDER, Code
from scrapeline.targets.errors import suggest
from scrapeline.targets.problems import describe
from scrapeline.targets.requests import RequestKeys

MOST_OUTPUTS = 200_000
_REQUEST_KEYS = ("method", "headers", "params", "form", "json", "body")


def load(code: Code) -> Any:
    """Imports a project's function or class. Modules go under `parsers.`, so `email.py` hides no library."""
    if getattr(sys.modules.get(FOLDER), "__path__", None) != [str(code.folder)]:
        package = sys.modules[FOLDER] = ModuleType(FOLDER)
        package.__path__ = [str(code.folder)]
    if str(code.folder) not in sys.path:
        sys.path.append(str(code.folder))
    found = getattr(importlib.import_module(f"{FOLDER}.{code.module}"), code.name, None)
    if not callable(found):
        raise ParserFault(f"{code} is not a function or a class at the top level of its module.")
    return found


def load_model(code: Code) -> type[BaseModel]:
    model = load(code)
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise ParserFault(f"{code} is not a pydantic model. Derive it from pydantic.BaseModel.")
    return model


def outputs(code: Code, argument: object) -> Iterator[object]:
    """What a function yields, or returns as a list or alone."""
    given = load(code)(argument)
    if inspect.isasyncgen(given) or inspect.iscoroutine(given):
        raise ParserFault(f"{code} is async. Write it with a plain def.")
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | BaseModel)
    return (output for output in (given if several else [given]) if output is not None)


def run_parser(code: Code, page: Page, kind: str, target: Target, links: LinkSet) -> list[RawRecord]:
    records = []
    for count, output in enumerate(outputs(code, page)):
        if count >= MOST_OUTPUTS:
            raise ParserFault(
                f"{code} yields over {MOST_OUTPUTS:,} things for one page. Does it loop for ever?"
            )
        if isinstance(output, Request):
            add_request(output, links, target, resolve=page.urljoin, page=kind)
        else:
            records.append(RawRecord(_record(output, code)))
    return records


def add_request(
    request: Request,
    links: LinkSet,
    target: Target,
    *,
    resolve: Callable[[str], str | None],
    page: str,
    priority: Priority = "normal",
) -> None:
    page, priority = request.page or page, request.priority or priority
    shown = f"Request({str(request.url)[:200]!r})"
    if not isinstance(page, str):
        raise ParserFault(f"{shown}: page is a {type(page).__name__}; give the name of a page type, as text")
    if not isinstance(request.context, Mapping | None):
        raise ParserFault(f"{shown}: context is a {type(request.context).__name__}; give a dict")
    if page not in target.pages:
        raise ParserFault(f'{shown}: there is no page type "{page}"; {suggest(page, target.pages)}')
    if priority not in ("high", "normal"):
        raise ParserFault(f'{shown}: priority is {priority!r}; give "high" or "normal"')
    if not isinstance(request.url, str | None):
        raise ParserFault(f"{shown}: the URL is a {type(request.url).__name__}, not text. Is .get() missing?")
    given = {key: value for key in _REQUEST_KEYS if (value := getattr(request, key)) is not None}
    try:
        keys = RequestKeys.model_validate(given)
    except ValidationError as error:
        raise ParserFault(f"{shown}: {'; '.join(describe(error))}") from None
    payload = keys.payload()
    if payload and (unknown := payload.secret_names - target.secret_names):
        raise ParserFault(f'{shown}: the target names no such secret; add secrets = ["{min(unknown)}"] to it')
    url = None if request.url is None else resolve(request.url)
    context = context_text(request.context)
    links.add(request.url, url and keys.address(url), page, priority, payload=payload, context=context)


def validated(record: RawRecord, model: type[BaseModel], resolve: Callable[[str], str | None]) -> RawRecord:
    """Validates a record with the project's model. If that fails, each refused field becomes null."""
    if record.problems:
        return record
    try:
        return RawRecord(plain(model.model_validate(record.values), "the record"))
    except ValidationError as error:
        for problem in error.errors():
            place = ".".join(map(str, problem["loc"])) or "the record"
            found = "" if problem["type"] == "missing" else f", not {quote(plain(problem['input'], place))}"
            record.problems.append(json_text.encodable(f"{place}: {problem['msg']}{found}"))
            if problem["loc"]:
                record.values[str(problem["loc"][0])] = None
        return record


def _record(output: object, code: Code) -> dict[str, Any]:
    if not (isinstance(output, Mapping | BaseModel) or dataclasses.is_dataclass(output)):
        raise ParserFault(
            f"{code} yields a {type(output).__name__}. Yield a dict for a record, or a Request."
        )
    values: dict[str, Any] = plain(output, "")
    if "_meta" in values:
        raise ParserFault(f"{code}: _meta holds a record's evidence in exports; give the field another name.")
    return values
