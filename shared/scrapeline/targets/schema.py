"""A JSON Schema of target files, for editors.

pydantic's own schema describes values after validation, such as a duration in seconds. This one follows the
same models, but gives what is written in the file. It is of draft 7, which TOML editors read.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, BeforeValidator, PlainValidator
from pydantic.fields import FieldInfo

from scrapeline.targets.fetch import ProxyGroup
from scrapeline.targets.fields import LANGUAGES, Selector
from scrapeline.targets.keys import Key, keys_of, validator_name
from scrapeline.targets.notify import Webhook
from scrapeline.targets.secrets import Secret
from scrapeline.targets.start import Start
from scrapeline.targets.stewardship import Retention
from scrapeline.targets.target import Target
from scrapeline.targets.units import BYTES, SECONDS

Schema = dict[str, Any]

_VARIABLE = r"\$\{[\w-]+\}"
_NUMBER = r"\d+(\.\d+)?"
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_FAMILY_TYPES = {"extends": str, "variables": dict[str, Any]}
# A file may leave these to the one that it extends, or to those that extend it.
_NOTHING_REQUIRED = (Target, Webhook)
_ONE_AT_MOST: dict[type[BaseModel], tuple[str, ...]] = {
    Selector: LANGUAGES,
    Start: ("url", "file", "sitemap", "python"),
}


def target_schema() -> Schema:
    builder = _Builder()
    root = builder.table(Target)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A scrapeline target",
        **root,
        "definitions": dict(sorted(builder.definitions.items())),
    }


def _help(key: Key) -> Schema:
    text = key.meaning + (f" Default: {key.default_in_words}." if key.default_in_words else "")
    without_links = re.sub(r"\[([^\]]+)\]\([^)]+\)", r"\1", text)
    return {"description": without_links} | ({} if key.default is None else {"default": key.default})


def _typed(kind: str, **rules: Any) -> Schema:
    """A schema for a type, or a variable in its place.

    `pattern` binds only strings, so no `anyOf` is needed.
    """
    return {"type": [kind, "string"], "pattern": f"^{_VARIABLE}$", **rules}


def _text(pattern: str, *examples: str) -> Schema:
    return {"type": "string", "pattern": rf"^\s*({pattern})\s*$|{_VARIABLE}", "examples": list(examples)}


def _either(*choices: Schema) -> Schema:
    return choices[0] if len(choices) == 1 else {"anyOf": list(choices)}


def _one_or_list(item: Schema, **rules: Any) -> Schema:
    return _either({"type": "array", "items": item, **rules}, item)


def _in_any_case(words: Iterable[str]) -> str:
    """A pattern for the words in any case, since JSON Schema's patterns have no flags."""
    return "|".join("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)


_URL = _text(rf"({_in_any_case(['http'])})[sS]?:.+", "https://example.com/")
_DURATION = _text(rf"{_NUMBER}\s*({_in_any_case(SECONDS)})", "30s", "5min", "2h", "1d")
_SWITCHED_OFF = {"const": False}


class _Builder:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def table(self, model: type[BaseModel]) -> Schema:
        hints, required = get_type_hints(model, include_extras=True), []
        types = _FAMILY_TYPES | {
            field.alias or name: hints[name] for name, field in model.model_fields.items()
        }
        properties: dict[str, Schema] = {}
        for key in keys_of(model):
            written = self._value(types[key.name])
            # In draft 7, whatever stands beside a reference is ignored.
            properties[key.name] = ({"allOf": [written]} if "$ref" in written else written) | _help(key)
            if key.is_required and model not in _NOTHING_REQUIRED:
                required.append(key.name)
        table: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
        if required:
            table["required"] = required
        for keys in (keys for base, keys in _ONE_AT_MOST.items() if issubclass(model, base)):
            table["dependencies"] = {
                key: {"not": {"anyOf": [{"required": [other]} for other in keys if other != key]}}
                for key in keys
            }
        return table

    def _value(self, annotation: Any, marks: Sequence[Any] = ()) -> Schema:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            inner = (part for mark in arguments[1:] for part in _unpacked(mark))
            return self._value(arguments[0], [*inner, *marks])
        not_empty = any(getattr(mark, "min_length", 0) for mark in marks)
        for mark in marks:
            name = validator_name(mark)
            if name == "_as_tuple":
                return _one_or_list(self._value(arguments[0]), **({"minItems": 1} if not_empty else {}))
            if written := self._written_for(name):
                return written
            if isinstance(mark, BeforeValidator | PlainValidator):
                return {}  # What it accepts is unknown, and an editor must not mark a sound file.
        if origin in (Union, UnionType):
            return _either(*(self._value(choice, marks) for choice in arguments if choice is not NoneType))
        if origin is Literal:
            return _choice(arguments)
        if origin is dict:
            return _typed("object", additionalProperties=self._value(arguments[1]))
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return self._model(annotation)
        if annotation is date:
            return _text(r"\d{4}-\d\d-\d\d")  # Editors give a TOML date to the schema as text.
        if annotation is str:
            return {"type": "string"}
        bounds = {word: getattr(m, key) for m in marks for key, word in _BOUNDS.items() if hasattr(m, key)}
        return _typed(_TYPES[annotation], **bounds) if annotation in _TYPES else {}

    def _model(self, model: type[BaseModel]) -> Schema:
        if model.__name__ not in self.definitions:
            self.definitions[model.__name__] = {}  # A field may hold fields.
            self.definitions[model.__name__] = self.table(model) | _typed("object")
        table = {"$ref": f"#/definitions/{model.__name__}"}
        short = _URL if model is Start else _DURATION if model is Retention else None
        return _either(table, short) if short else table

    def _written_for(self, validator: str) -> Schema | None:
        """What the validator of this name accepts, where the type that it gives does not tell."""
        match validator:
            case "parse_duration":
                return _DURATION
            case "parse_dollars":
                return _either(_text(rf"\$?{_NUMBER}", "$2.50"), _typed("number", exclusiveMinimum=0))
            case "parse_size":
                return _text(rf"{_NUMBER}\s*({_in_any_case(BYTES)})", "10MB", "512KiB")
            case "parse_rate":
                rate = rf"{_NUMBER}\s*/\s*({_NUMBER})?\s*({_in_any_case(SECONDS)})"
                return _text(f"{rate}|{_in_any_case(['unlimited'])}", "1/s", "10/min", "1/5s", "unlimited")
            case "_parse_hours":
                return _text(r"\d\d?:\d\d\s*[-–]\s*\d\d?:\d\d", "22:00-06:00")
            case "parse_share":
                return _text(rf"{_NUMBER}\s*%", "20%")
            case "_parse_share":
                return _either(_text(rf"{_NUMBER}\s*%", "30%"), _SWITCHED_OFF)
            case "_parse_factor":
                return _either(_typed("number", minimum=2), _SWITCHED_OFF)
            case "check_url" | "_as_sitemap":
                return _URL
            case "_name_or_number":
                return _either({"type": "string"}, _typed("integer", minimum=1))
            case "_locate":
                return _text(r"[^\s:]+:[^\s:]+", "shops:parse")
            case "_locate_spider":
                return {"type": "string"}
            case "_upper":
                return _choice([case(m) for case in (str, str.lower, str.title) for m in _methods()])
            case "_header_value":
                return _either({"type": "string"}, self._model(Secret))
            case "_form_values":
                return _one_or_list(_either({"type": ["string", "number", "boolean"]}, self._model(Secret)))
            case "_secret_url" | "_secret_database":
                return self._model(Secret)
            case "_proxy_url" | "_url_or_secret":
                return _either(_URL, self._model(Secret))
            case "_as_proxy_group":
                return _either(_one_or_list(_either(_URL, self._model(Secret))), self._model(ProxyGroup))
        return None


def _choice(values: Iterable[Any]) -> Schema:
    return _either({"enum": list(values)}, {"type": "string", "pattern": _VARIABLE})


def _methods() -> tuple[str, ...]:
    return get_args(get_args(Start.model_fields["method"].annotation)[0])


def _unpacked(mark: Any) -> list[Any]:
    return mark.metadata if isinstance(mark, FieldInfo) else [mark]
