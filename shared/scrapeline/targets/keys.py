"""What each key of a target file means, for editors and for docs/reference/targets.md.

A key's meaning is the docstring of its field, in Markdown, with links as they work from that page. A default that
is no plain value is put in words at its end, as "Default: one record a page."
"""

import ast
import inspect
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from scrapeline.targets.families import FAMILY_KEYS
from scrapeline.targets.target import Target
from scrapeline.targets.units import DAY, HOUR, MINUTE

_UNITS = (("d", DAY), ("h", HOUR), ("min", MINUTE), ("s", 1))


class Key(NamedTuple):
    name: str
    meaning: str
    default: object = None
    """The default, as a target file would write it."""
    default_in_words: str = ""
    is_required: bool = False
    is_inherited: bool = False


def keys_of(model: type[BaseModel]) -> list[Key]:
    # A target's name is that of its file.
    keys = [_key(model, name) for name in model.model_fields if (model, name) != (Target, "name")]
    return [*keys, *(Key(*each) for each in FAMILY_KEYS.items())] if model is Target else keys


def _key(model: type[BaseModel], name: str) -> Key:
    owner = next(owner for owner in model.__mro__ if name in inspect.get_annotations(owner))
    meaning, _, in_words = _docstrings(owner).get(name, "").partition(" Default: ")
    field = model.model_fields[name]
    return Key(
        name=field.alias or name,
        meaning=meaning,
        default=_written_default(field),
        default_in_words=in_words.removesuffix("."),
        is_required=field.is_required() and not in_words,
        is_inherited=owner is not model,
    )


def _written_default(field: FieldInfo) -> object:
    value = field.default
    if isinstance(value, tuple):
        return list(value) or None
    if not isinstance(value, int | float):
        return value if isinstance(value, str) else None
    for mark in field.metadata:
        match validator_name(mark):
            case "parse_duration":
                return next(f"{value / length:g}{unit}" for unit, length in _UNITS if value % length == 0)
            case "parse_size":
                return f"{value / 10**6:g}MB"
            case "parse_rate":
                return f"{value:g}/s"
            case "parse_share" | "_parse_share":
                return f"{value:.0%}"
            case "_parse_factor":
                return round(value)
    return value


def validator_name(mark: object) -> str:
    """The name of the validator function in one of a field's annotations, or ""."""
    return getattr(getattr(mark, "func", None), "__name__", "")


@cache
def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    # pydantic can do this too, but it would do so at every start.
    found = {}
    with suppress(OSError):  # Installed without its source.
        definition = ast.parse(inspect.getsource(model)).body[0]
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = " ".join(text.split())
    return found
