import re

import pytest

from scrapeline.cli.arguments import build, parse
from scrapeline.cli.arguments.tasks import COMMANDS_BY_TASK
from tests.docs.command_reference import parsers

COMMANDS = [name for name, _ in parsers(build()) if name and " " not in name]


def printed(capsys, *words):
    with pytest.raises(SystemExit):
        parse(words)
    return "".join(capsys.readouterr())


def test_every_command_is_under_exactly_one_task():
    assert sorted(name for names in COMMANDS_BY_TASK.values() for name in names) == sorted(COMMANDS)


def test_help_lists_each_command_once_with_the_first_steps_first(capsys):
    shown = printed(capsys, "--help")

    listed = re.findall(r"^  (\w[\w-]*)  +\w", shown, re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)
    assert (listed[0], listed[-1]) == ("demo", "cdk-app")
    assert "First steps:\n  demo          crawl a small built-in shop" in shown
    assert max(map(len, shown.splitlines())) < 80


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_the_same_whether_or_not_it_is_the_first_word(capsys, name):
    shown = printed(capsys, name, "--help")

    assert shown.startswith(f"usage: scrapeline {name} ")
    assert shown == printed(capsys, "--env", "run", name, "--help")


def test_an_unknown_command_is_answered_with_all_that_exist(capsys):
    assert set(COMMANDS) <= set(re.findall(r"[\w-]+", printed(capsys, "crawl")))
