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
from scrapeline.extract.api import Page, Request, Run
from scrapeline.extract.array_values import is_frame, is_series, native
from scrapeline.extract.files import File
from scrapeline.extract.forms import FormFields
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.plain_values import context_text, plain, sendable, without_nan
from scrapeline.extract.records import RawRecord, quote
from scrapeline.extract.results import ParserFault
from scrapeline.targets import MAX_URL_LENGTH, Priority, Target
from scrapeline.targets.code import FOLDER, Code
from scrapeline.targets.errors import suggest
from scrapeline.targets.problems import describe
from scrapeline.targets.requests import RequestKeys

MOST_OUTPUTS = 200_000
_REQUEST_KEYS = ("method", "headers", "params", "form", "json", "body")

Resolve = Callable[[str], str | None]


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
    """What a function yields, or returns as a list or alone. A DataFrame stands for its rows."""
    given = load(code)(argument)
    if inspect.isasyncgen(given) or inspect.iscoroutine(given):
        raise ParserFault(f"{code} is async. Write it with a plain def.")
    # A Series is one record if it is a row, and a list if it comes from `apply` or is a column of URLs.
    is_list = is_series(given) and (isinstance(argument, Run) or all(map(_is_output, given)))
    given = list(given) if is_list else native(given)
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | BaseModel)
    for output in given if several else [given]:
        if is_frame(output):
            yield from native(output)
        elif (output := native(output)) is not None:
            yield output


def _is_output(value: object) -> bool:
    """A `Request` is a dataclass."""
    return native(value) is None or isinstance(value, Mapping | BaseModel) or dataclasses.is_dataclass(value)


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
            records.append(record_of(output, code, page.urljoin))
    return records


def has_context(request: Request) -> bool:
    return bool(native(request.context))


def add_request(
    request: Request,
    links: LinkSet,
    target: Target,
    *,
    resolve: Resolve,
    page: str,
    priority: Priority = "normal",
) -> None:
    page, priority = request.page or page, request.priority or priority
    written, context = native(request.url), native(request.context)
    shown = f"Request({str(request.url)[:200]!r})"
    if not isinstance(page, str):
        raise ParserFault(f"{shown}: page is a {type(page).__name__}; give the name of a page type, as text")
    if not isinstance(context, Mapping | None):
        raise ParserFault(f"{shown}: context is a {type(request.context).__name__}; give a dict")
    if page not in target.pages:
        raise ParserFault(f'{shown}: there is no page type "{page}"; {suggest(page, target.pages)}')
    if priority not in ("high", "normal"):
        raise ParserFault(f'{shown}: priority is {priority!r}; give "high" or "normal"')
    if not isinstance(written, str | None):
        raise ParserFault(f"{shown}: the URL is a {type(request.url).__name__}, not text. Is .get() missing?")
    given = {key: value for key in _REQUEST_KEYS if (value := sendable(getattr(request, key))) is not None}
    if isinstance(request.form, FormFields):
        given["form"] = {}
    try:
        keys = RequestKeys.model_validate(given)
    except ValidationError as error:
        raise ParserFault(f"{shown}: {'; '.join(describe(error))}") from None
    payload = keys.payload()
    if payload and isinstance(request.form, FormFields):
        payload = dataclasses.replace(payload, form=request.form.pairs, form_format=request.form.format)
    if payload and (unknown := payload.secret_names - target.secret_names):
        raise ParserFault(f'{shown}: the target names no such secret; add secrets = ["{min(unknown)}"] to it')
    url = None if written is None else resolve(written)
    links.add(
        written, url and keys.address(url), page, priority, payload=payload, context=context_text(context)
    )


def validated(record: RawRecord, model: type[BaseModel], resolve: Resolve) -> RawRecord:
    """Validates a record with the project's model. If that fails, each refused field becomes null."""
    if record.problems:
        return record
    try:
        return _plain_record(_fitted(record.values, model), "the record", resolve)
    except ValidationError as error:
        for problem in error.errors():
            place = ".".join(map(str, problem["loc"])) or "the record"
            refused = plain(problem["input"], place, lambda file, _: repr(file))
            found = "" if problem["type"] == "missing" else f", not {quote(refused)}"
            record.problems.append(json_text.encodable(f"{place}: {problem['msg']}{found}"))
            if problem["loc"]:
                record.values[str(problem["loc"][0])] = None
        return record


def _fitted(values: dict[str, Any], model: type[BaseModel]) -> BaseModel:
    """NaN is a float where the model takes one. Elsewhere it is pandas' word for a missing value."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        refused = {name for problem in error.errors() for name in problem["loc"][:1] or values}
        second = {name: without_nan(value) if name in refused else value for name, value in values.items()}
        if second == values:
            raise
    return model.model_validate(second)


def record_of(output: Any, code: Code, resolve: Resolve) -> RawRecord:
    if isinstance(output, tuple) and hasattr(output, "_asdict"):
        output = output._asdict()
    if not (isinstance(output, Mapping | BaseModel) or dataclasses.is_dataclass(output)):
        raise ParserFault(
            f"{code} yields a {type(output).__name__}. Yield a dict for a record, or a Request."
        )
    record = _plain_record(output, "", resolve)
    if "_meta" in record.values:
        raise ParserFault(f"{code}: _meta holds a record's evidence in exports; give the field another name.")
    return record


def _plain_record(values: object, name: str, resolve: Resolve) -> RawRecord:
    """Its files get absolute URLs. One that cannot be downloaded is a problem, as for a field of type `file`."""
    problems = []

    def absolute(file: File, place: str) -> File | None:
        if not isinstance(written := native(file.url), str | None):
            raise ParserFault(
                f"{place}: a File's URL is a {type(written).__name__}, not text. Is .get() missing?"
            )
        if not (written and written.strip()):
            return None
        url = (resolve(written) or "").partition("#")[0]
        if url.startswith(("http:", "https:")) and len(url) <= MAX_URL_LENGTH:
            return File(url)
        problems.append(json_text.encodable(f"{place}: {quote(written)} is not an http(s) URL to download"))
        return None

    return RawRecord(plain(values, name, absolute), problems)
