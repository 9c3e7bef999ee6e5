"""docs/reference/commands.md, made from the argument parser. argparse's own layout differs between Pythons."""

import argparse

from scrapeline.cli.arguments import build
from scrapeline.cli.arguments.tasks import COMMANDS_BY_TASK
from tests.docs.markdown import table

INTRODUCTION = """\
# Commands

<!-- Written by scripts/reference. Change shared/scrapeline/cli/arguments/, and run that. -->

This page lists every command and its arguments, as `scrapeline COMMAND --help` does. A command acts on the
project in the current folder, or on one of its [environments](environments.md) on AWS:

```sh
scrapeline run books
scrapeline status books --env prod --json
```

`TARGET` is the name of a file in `targets/`, without `.toml`. With `--json`, a command writes one JSON object
a line to standard output, and its remarks to standard error. The [exit status](failures.md#exit-status) is 3
if a run needs attention. These two options go before or after any command:
"""
EVERYWHERE = ("project", "env")
# The introduction explains these, so that each command's table need not.
SAID_ONCE = ("the name of a file in targets/, without .toml", "one JSON object a line")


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
            told = [action for action in own if action.help not in SAID_ONCE]
            parts += [f"### {name}", _summary(parser), _usage(name, own), _arguments(told)]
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


def _usage(name, actions):
    options = [action for action in actions if action.option_strings]
    words = [_spelling(action) for action in actions if action not in options]
    words += [f"[{_spelling(option)}]" for option in options if option.help in SAID_ONCE]
    words += ["[OPTIONS]"] if any(option.help not in SAID_ONCE for option in options) else []
    return f"Usage: `{' '.join([name, *words])}`"


def _arguments(actions):
    return table(("Argument", "Meaning"), [(f"`{_spelling(a)}`", _meaning(a)) for a in actions])


def _spelling(action):
    value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
    if not action.option_strings:
        return {"*": f"[{value} ...]", "+": f"{value} ...", "?": f"[{value}]"}.get(action.nargs, value)
    return ", ".join(action.option_strings) + ("" if action.nargs == 0 else f" {value}")


def _meaning(action):
    return action.help[0].upper() + action.help[1:]
