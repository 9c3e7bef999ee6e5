"""`demo --console`. The `history` fixture starts it, and checks that it ends cleanly."""

import pytest
import requests

from scrapeline.cli import main
from tests.support.console import Visitor


def test_its_link_opens_a_project_with_a_history_and_the_site_stays_up(history):
    with Visitor(history) as visitor:
        assert {"Held", "Needs attention", "Healthy"} == set(visitor.open("/").texts(".badge"))
        changes = visitor.open("/targets/teas/runs").texts("tbody td:last-child")
    assert len(changes) == 6
    assert {"new", "changed", "removed"} <= set(" ".join(changes).replace(",", "").split())
    assert "Leaf &amp; Kettle" in requests.get(f"{history.origin}/loose-leaf/", timeout=60).text


@pytest.mark.parametrize("flags", ["--console --serve 0", "--console --redesigned", "--port 0"])
def test_flags_that_do_not_go_together_are_refused(flags, capsys):
    assert main(["demo", *flags.split()]) == 2
    assert "--console" in capsys.readouterr().err
