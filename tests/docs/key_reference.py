"""The tables of docs/reference/targets.md, made from the models. Each stands under a comment that names its models."""

import json
import re
from itertools import groupby

from scrapeline.targets.base import Model
from scrapeline.targets.keys import keys_of
from tests.docs.markdown import table

TABLE = re.compile(r"^<!-- keys of ([\w ]+) -->\n(?:\n(?:\|.*\n)+)?", re.MULTILINE)


def models(base=Model):
    for model in base.__subclasses__():
        if model.__module__.startswith("scrapeline.targets."):
            yield model
            yield from models(model)


def with_tables(page):
    return TABLE.sub(lambda found: f"<!-- keys of {found[1]} -->\n\n{_table(found[1].split())}\n", page)


def _table(names):
    by_name = {model.__name__: model for model in models()}
    keys = [key for name in names for key in keys_of(by_name[name]) if not key.is_inherited]
    rows = [
        (", ".join(f"`{key.name}`" for key in alike), *cells)
        for cells, alike in groupby(keys, lambda key: (_default(key), key.meaning.removesuffix(".")))
    ]
    return table(("Key", "Default", "Meaning"), rows)


def _default(key):
    if key.default is not None:
        return f"`{json.dumps(key.default)}`"
    return "required" if key.is_required else key.default_in_words
