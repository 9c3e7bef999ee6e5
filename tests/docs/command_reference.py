"""docs/reference/commands.md, made from the argument parser. argparse's own layout differs between Pythons."""

import argparse

from scrapeline.cli.arguments import build
from scrapeline.cli.arguments.tasks import COMMANDS_BY_TASK
from tests.docs.markdown import table

INTRODUCTION = """\
# Commands

<!-- Written by scripts/reference. Change shared/scrapeline/cli/arguments/, and run that. -->

`scrapeline COMMAND --help` prints the same. [Failures](failures.md#exit-status) explains the exit status.
With `--json`, standard output holds only JSON, and remarks go to standard error.

These options go before or after any command. [Deploying](../how-to/deploy.md) explains environments.
"""
EVERYWHERE = ("project", "env")


def page():
    root = build()
    commands = {name: parser for name, parser in parsers(root) if parser.get_default("handler")}
    by_task = {
        task: [name for first in firsts for name in commands if name.split()[0] == first]
        for task, firsts in COMMANDS_BY_TASK.items()
    }
    overview = [(task, ", ".join(map(_link, names))) for task, names in by_task.items()]
    parts = [
        INTRODUCTION.rstrip(),
        _arguments([action for action in root._actions if action.dest in EVERYWHERE]),
        table(("Task", "Commands"), overview),
    ]
    for task, names in by_task.items():
        parts.append(f"## {task}")
        for name in names:
            parser = commands[name]
            own = [action for action in parser._actions if action.dest not in ("help", *EVERYWHERE)]
            parts += [f"### {name}", _summary(parser), _arguments(own)]
            parts.append(f"```sh\n{parser.epilog.removeprefix('Example: ')}\n```")
    return "\n\n".join(filter(None, parts)) + "\n"


def parsers(parser, words=()):
    """This one and all below it, by the words that lead to each."""
    yield " ".join(words), parser
    for group in (action for action in parser._actions if isinstance(action, argparse._SubParsersAction)):
        for name, child in group.choices.items():
            yield from parsers(child, (*words, name))


def _link(name):
    return f"[`{name}`](#{name.replace(' ', '-')})"


def _summary(parser):
    return parser.description.replace("\n", " ")


def _arguments(actions):
    return table(("Argument", "Meaning"), [(f"`{_spelling(a)}`", _meaning(a)) for a in actions])


def _spelling(action):
    value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
    if not action.option_strings:
        return {"*": f"[{value} ...]", "+": f"{value} ...", "?": f"[{value}]"}.get(action.nargs, value)
    return ", ".join(action.option_strings) + ("" if action.nargs == 0 else f" {value}")


def _meaning(action):
    return action.help[0].upper() + action.help[1:]
