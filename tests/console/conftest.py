"""The demo's history is made once, and copied for each test that changes it. All tests share one Chromium."""

from contextlib import ExitStack

import pytest

from scrapeline.operations.workspace import open_workspace
from tests.support.console import (
    Visitor,
    console_of,
    console_of_a_copy,
    launched_chromium,
    running_demo,
    watched_tab,
)


@pytest.fixture(scope="package")
def history():
    with running_demo() as made:
        yield made


@pytest.fixture
def demo(history, tmp_path):
    """The console of a copy of the history: its `url`, `link`, `workspace` and `folder`, and the site's `origin`."""
    with console_of_a_copy(history, tmp_path / "tea-shop") as console:
        yield console


@pytest.fixture
def own(workspace):
    """The console of the `workspace` fixture's project, for a test that needs a site of its own."""
    with open_workspace(workspace.folder) as opened, console_of(opened) as console:
        yield console


@pytest.fixture(scope="package")
def chromium():
    """Not for the whole session, since Playwright keeps an event loop running in this thread."""
    with launched_chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(chromium):
    with ExitStack() as tabs:
        yield lambda console, **options: tabs.enter_context(watched_tab(chromium, console, **options))


@pytest.fixture
def tab(demo, open_tab):
    """A tab on `demo`, signed in as Ada. `tab.goto` takes a path."""
    return open_tab(demo)


@pytest.fixture
def visitor(demo):
    with Visitor(demo) as signed_in:
        yield signed_in
