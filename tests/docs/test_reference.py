"""The reference is made from the code, and leaves nothing out."""

import shlex

import pytest

from scrapeline.cli.arguments import build
from tests.docs import command_reference, key_reference, reference
from tests.docs.markdown import DOCS, read


def test_the_generated_pages_are_up_to_date():
    for path, text in reference.pages().items():
        assert read(path) == text, "It is stale. Run scripts/reference."


def test_every_table_of_a_target_file_has_its_keys_listed():
    listed = " ".join(key_reference.TABLE.findall(read(DOCS / "reference/targets.md"))).split()
    told_in_words = ["Hours", "RetryOverride", "Secret"]
    assert sorted([*listed, *told_in_words]) == sorted(model.__name__ for model in key_reference.models())


def test_each_commands_help_ends_with_an_example_of_that_command():
    root = build()
    for name, parser in command_reference.parsers(root):
        example = parser.format_help().splitlines()[-1]
        assert example.startswith(f"Example: scrapeline {name}"), name
        assert root.parse_args(shlex.split(example.partition(" >")[0].partition(" <")[0])[2:]).handler


@pytest.mark.parametrize("flag", ["--limt", "--lim"])
def test_a_misspelt_or_shortened_flag_is_refused_with_the_commands_own_usage(workspace, flag):
    assert "scrapeline run: error" in workspace("run", "plants", flag, "3", expect=2).err
