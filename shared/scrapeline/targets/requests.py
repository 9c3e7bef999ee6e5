"""What a request has beyond its URL: as users write it, and as a job stores it."""

import json
import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, quote_plus, unquote_plus, urlencode

import pydantic
from pydantic import AfterValidator, BeforeValidator, PlainValidator, model_validator

from scrapeline.targets.base import Model
from scrapeline.targets.form_format import FormFormat, escaped
from scrapeline.targets.form_format import Pairs as Pairs
from scrapeline.targets.secrets import Secret, secrets_in, template

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\xa0-\xff]*")
_LONG_VALUE = 4_000


@dataclass(frozen=True, slots=True)
class Payload:
    """A request's method, headers and body. Any value may hold placeholders for secrets."""

    method: str = "GET"
    headers: Pairs = ()
    secret_params: Pairs = ()
    """Other query parameters are part of the URL."""
    form: Pairs | None = None
    json: str | None = None
    text: str | None = None
    form_format: FormFormat | None = None
    """Of a form that was read from a page. Any other is URL-encoded, in UTF-8."""
    is_binary: bool = False
    """Each character of `text` stands for one byte."""

    @property
    def body(self) -> str:
        if self.form is None:
            return self.json or self.text or ""
        return "&".join(f"{quote_plus(name)}={_escaped(value)}" for name, value in self.form)

    @property
    def texts(self) -> list[str]:
        """All that it holds, before any escaping."""
        pairs = (*self.headers, *self.secret_params, *(self.form or ()))
        return [*(text for pair in pairs for text in pair), self.json or "", self.text or ""]

    @property
    def secret_names(self) -> set[str]:
        pairs = (*self.headers, *self.secret_params, *(self.form or ()))
        return secrets_in("".join((*(value for _, value in pairs), self.json or "")))


_escaped_once = lru_cache(maxsize=4)(escaped)


def _escaped(value: str) -> str:
    """Escaping is slow, and a page's requests may all repeat one hidden field of a megabyte."""
    return _escaped_once(value) if len(value) > _LONG_VALUE else quote_plus(value)


def with_params(url: str, params: Pairs) -> str:
    """Sets query parameters, replacing any of the same name. The rest of the URL stays as it was written."""
    if not params:
        return url
    path, _, query = url.partition("#")[0].partition("?")
    waiting: dict[str, list[str]] = {}
    for pair in params:
        waiting.setdefault(pair[0], []).append(urlencode([pair], quote_via=quote))
    written: list[str] = []
    for old in filter(None, query.split("&")):
        name = unquote_plus(old.partition("=")[0])
        written += waiting.get(name, [old])
        if name in waiting:
            waiting[name] = []
    return f"{path}?{'&'.join([*written, *(new for group in waiting.values() for new in group)])}"


def _check_header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError(f'"{name}" is not a header name; use letters, digits and -, with no colon')
    if name.lower() in ("content-length", "transfer-encoding"):
        raise ValueError("is worked out for each request; remove it")
    return name


def _in_target_file(info: pydantic.ValidationInfo) -> bool:
    """Whether `{ secret = … }` names a secret.

    Only in a target file, since a dict in Python may be scraped data.
    """
    return info.context is not None


def _secret(written: object, info: pydantic.ValidationInfo) -> Secret:
    if isinstance(written, dict) and not _in_target_file(info):
        raise ValueError('cannot be a dict; send nested data as json, and a secret as secret("NAME")')
    return Secret.model_validate(written)


def _header_value(written: object, info: pydantic.ValidationInfo) -> str | Secret:
    if isinstance(written, dict | Secret):
        return _secret(written, info)
    if not isinstance(written, str):
        raise ValueError('must be text in quotes, or { secret = "NAME" }')
    if not _HEADER_VALUE.fullmatch(written):
        raise ValueError("a header cannot hold line breaks or characters beyond Latin-1; percent-encode them")
    return written.strip()


def _form_values(written: object, info: pydantic.ValidationInfo) -> tuple[str, ...]:
    """The values of one form field. A list repeats the name, and None leaves it out."""
    match written:
        case list() | tuple():
            return tuple(value for item in written for value in _form_values(item, info))
        case dict() | Secret():
            return (template(_secret(written, info)),)
        case bool():
            return (str(written).lower(),)
        case date():
            return (written.isoformat(),)
        case str() | int() | float() | Decimal():
            return (template(str(written)),)
        case None:
            return ()
    raise ValueError('must be text, a number, a list of those, or { secret = "NAME" }')


def json_template(value: object, *, tables_name_secrets: bool = False) -> str:
    def plain(item: object) -> object:
        match item:
            case {"secret": _, **others} if tables_name_secrets and not others:
                return template(Secret.model_validate(item))
            case str() | Secret():
                return template(item)
            case dict():
                return {template(str(key)): plain(inner) for key, inner in item.items()}
            case list() | tuple():
                return [plain(inner) for inner in item]
            case Decimal():
                return float(item)
            case date():
                return item.isoformat()
        return item

    try:
        return json.dumps(plain(value), ensure_ascii=False, allow_nan=False)
    except TypeError as error:
        raise ValueError(f"cannot be sent as JSON ({error})") from None


def _json_body(written: object, info: pydantic.ValidationInfo) -> str | None:
    return None if written is None else json_template(written, tables_name_secrets=_in_target_file(info))


def _upper(written: object) -> object:
    return written.upper() if isinstance(written, str) else written


Headers = dict[
    Annotated[str, AfterValidator(_check_header_name)], Annotated[str | Secret, PlainValidator(_header_value)]
]
Form = dict[str, Annotated[tuple[str, ...], PlainValidator(_form_values)]]


def pairs_of(form: Form) -> Pairs:
    return tuple((name, value) for name, values in form.items() for value in values)


class RequestKeys(Model):
    """The keys of a request, shared by start entries, the login and `scrapeline.Request`."""

    method: Annotated[Literal["GET", "POST", "PUT", "PATCH"] | None, BeforeValidator(_upper)] = None
    """`"GET"`, `"POST"`, `"PUT"` or `"PATCH"`. Default: `"POST"` with a body, else `"GET"`."""
    headers: Headers = pydantic.Field(default_factory=dict)
    """Headers, whose values are text or secrets. They win over those of `[fetch]`."""
    params: Form = pydantic.Field(default_factory=dict)
    """Query parameters: text, numbers, secrets, or lists that repeat the name."""
    form: Form | None = None
    """A URL-encoded body, written like `params`."""
    json_body: Annotated[Any, PlainValidator(_json_body)] = pydantic.Field(default=None, alias="json")
    """A JSON body, with secrets at any depth."""
    body: str | None = None
    """Any other body, as text in UTF-8. Give its `Content-Type` in `headers`."""

    @property
    def _bodies(self) -> int:
        return sum(body is not None for body in (self.form, self.json_body, self.body))

    @model_validator(mode="after")
    def _check_one_body(self) -> Self:
        if self._bodies > 1:
            raise ValueError("a request has one body; give only one of form, json and body")
        if self._bodies and self.method == "GET":
            raise ValueError('a GET has no body; use params, or method = "POST"')
        return self

    def address(self, url: str) -> str:
        """The URL with those of its parameters that are not secrets."""
        if not self.params:
            return url
        return with_params(url, tuple(pair for pair in pairs_of(self.params) if not secrets_in(pair[1])))

    def payload(self) -> Payload | None:
        """The request's method, headers and body. None for a plain GET."""
        payload = Payload(
            method=self.method or ("POST" if self._bodies else "GET"),
            headers=tuple((name, template(value)) for name, value in self.headers.items()),
            secret_params=tuple(pair for pair in pairs_of(self.params) if secrets_in(pair[1])),
            form=None if self.form is None else pairs_of(self.form),
            json=self.json_body,
            text=self.body and template(self.body),
        )
        return None if payload == Payload() else payload
