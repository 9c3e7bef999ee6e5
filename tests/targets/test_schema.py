"""The schema agrees with the loader: an editor marks no sound file, and marks the usual slips."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from scrapeline.targets import FetchSettings, Limits, RetrySettings
from scrapeline.targets.gate import GateSettings
from scrapeline.targets.keys import keys_of
from scrapeline.targets.schema import target_schema
from scrapeline.targets.stewardship import About

ROOT = Path(__file__).parents[2]
SCHEMA = target_schema()
KEYS = {
    f"{name}.{key}": rule
    for name, table in {"Target": SCHEMA, **SCHEMA["definitions"]}.items()
    for key, rule in table["properties"].items()
}
SOUND = [
    'retention = "30d"\nabout.robots_reviewed = 2030-01-31\ngate = { shrink = "10%", fill_drop = false }',
    'fetch = { rate = "10 / Min", max_size = "1.5MiB", hours = ["22:00-06:00"], proxy = { secret = "p" } }',
    'fetch.proxy = { group = "dc", urls = ["http://proxy.test:3128", { secret = "p" }] }',
    'variables = { n = 2, r = "2/s" }\nfetch = { burst = "${n}", rate = "${r}" }',
    'session.login = { url = "https://a.test/in", method = "post", form = { a = [1, "b"], c.secret = "c" } }',
    'webhook = { url = "https://a.test/hook", signing_key.secret = "k", events = "held" }',
]
SLIPS = [
    'shedule = "0 3 * * *"',
    "fetch.rate = 2",
    'fetch.timeout = "30"',
    "retry.attempts = 0",
    'allow_private = "yes"',
    'pages.item.fields.a = { css = "a", type = "money" }',
    'pages.item.fields.a = { css = "a", xpath = "//a" }',
    'pages.item.follow = [{ css = "a" }]',
    'pages.item.fields.a.fields.b = { css = "a", requird = true }',
]


def marks(text):
    as_editors_see_it = json.loads(json.dumps(tomllib.loads(text), default=str))
    return [error.message for error in Draft7Validator(SCHEMA).iter_errors(as_editors_see_it)]


def test_it_is_a_valid_schema():
    assert list(Draft7Validator(Draft7Validator.META_SCHEMA).iter_errors(SCHEMA)) == []


def test_every_key_has_a_description():
    undescribed = [key for key, rule in KEYS.items() if not rule["description"]]
    assert undescribed == [], "Give each a docstring."


def test_a_default_that_is_shown_loads_as_the_real_one():
    for model in (FetchSettings, RetrySettings, Limits, GateSettings, About):
        shown = {key.name: key.default for key in keys_of(model) if key.default is not None}
        assert shown and model.model_validate(shown).model_dump() == model().model_dump()
    assert KEYS["FetchSettings.timeout"]["default"] == "30s"
    assert KEYS["PageType.refetch_share"]["default"] == "20%"


def test_only_keys_that_take_any_value_are_left_unchecked():
    unchecked = {
        key.partition(".")[2] for key, rule in KEYS.items() if set(rule) <= {"description", "default"}
    }
    assert unchecked == {"default", "min", "max", "json"}, "Add the new validator to targets/schema.py."


def test_no_example_in_the_repository_is_marked():
    texts = [
        file.read_text("utf-8") for at in ("targets", "examples/targets") for file in (ROOT / at).iterdir()
    ]
    for page in ("reference/targets", "tutorial/tutorial", "how-to/porting"):
        blocks = re.findall(r"```toml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL)
        texts += (block for block in blocks if "[pages." in block)
    assert len(texts) > 10
    assert {text: found for text in texts if (found := marks(text))} == {}


@pytest.mark.parametrize("lines", [*SOUND, *SLIPS])
def test_an_editor_and_check_agree(workspace, lines):
    text = f'start = "https://a.test/"\npages.page.fields.title.css = "h1"\n{lines}'
    workspace.write("targets/a.toml", text)
    workspace("check", expect=2 if lines in SLIPS else 0)
    assert bool(marks(text)) == (lines in SLIPS)
