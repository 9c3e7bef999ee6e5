"""The warning for an `--arg` that nothing can read."""

import pytest

from scrapeline.operations.runs import unread_args
from scrapeline.targets import Project
from tests.support.nursery import grow


def test_a_target_with_no_computed_start_reads_no_arg(workspace, site):
    grow(site, 1)
    workspace.target()
    ran = workspace("run", "plants", "--arg", "year=2030", "--json")
    assert ran.err.count("--arg year changes nothing: only a computed start") == 1
    assert len(ran.rows[0]["warnings"]) == 1


@pytest.mark.parametrize(
    ("use", "unread"),
    [
        ('run.args["year"]', ["yaer"]),
        ('run.args.get("year", "2030")', ["yaer"]),
        ('"year" in run.args and run.args["yaer"]', []),
        ("run.id", ["year", "yaer"]),
        ("dict(run.args)", []),
        ("run.args[run.id]", []),
    ],
)
def test_a_name_is_unread_only_if_the_source_rules_it_out(workspace, use, unread):
    workspace.write("parsers/helper.py", f"def url(run):\n    return {use}")
    workspace.write("parsers/own.py", "from .helper import url\ndef starts(run):\n    yield url(run)")
    workspace.target(start='{ python = "own:starts" }', top='hosts = ["example.com"]')
    warnings = unread_args(Project(workspace.folder).find("plants"), ["year", "yaer"])
    assert [warning.split()[1] for warning in warnings] == unread
    assert any('Did you mean "year"' in warning for warning in warnings) == (unread == ["yaer"])
