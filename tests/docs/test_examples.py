"""The examples in the reference give what they say."""

import json
import re

import pytest

from scrapeline.datasets.rows import META_FIELDS
from scrapeline.operations.demo import site as demo_site
from tests.docs.markdown import DOCS, blocks, read

# A field, and a comment that says what it makes of a text.
GIVES = re.compile(r'^(\w+) = .*# "(.*)" gives (.*)$', re.MULTILINE)


@pytest.mark.parametrize("name", ["numbers", "dates", "pages"])
def test_the_opening_examples_fields_give_the_values_in_their_comments(workspace, name):
    (_, target), *_ = blocks(DOCS / f"reference/{name}.md")
    claims = GIVES.findall(target)
    workspace.write("targets/shop.toml", f'start = "https://shop.example/"\n{target}')
    workspace.write("item.html", "".join(f'<div class="{field}">{text}</div>' for field, text, _ in claims))
    [tried] = workspace("try", "shop", str(workspace.folder / "item.html"), "--json").rows
    values = [field["value"] for field in tried["records"][0]["fields"]]
    assert values == [json.loads(value) for *_, value in claims] != []


def test_every_key_of_a_records_evidence_is_explained():
    table = read(DOCS / "reference/datasets.md").partition("| Key of `_meta` |")[2].partition("\n\n")[0]
    explained = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE)))
    assert sorted(explained) == sorted(META_FIELDS)


@pytest.mark.slow
def test_the_tea_shops_first_run_leaves_the_dead_job_that_is_shown(workspace):
    (_, command), (_, shown), *_ = blocks(DOCS / "reference/failures.md")
    with demo_site.serve() as origin:
        workspace.write("targets/teas.toml", demo_site.target_file(origin))
        workspace.run(name="teas", expect=3)
    _, after_the_id = shown.replace("http://127.0.0.1:8765", origin).split(maxsplit=1)
    assert after_the_id in workspace(*command.split()[1:]).out
