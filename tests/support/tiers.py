"""Which tests `--quick` leaves out, and the order in which the files are started."""

from pathlib import Path

import pytest
from xdist.scheduler import LoadFileScheduling

_TESTS = Path(__file__).parents[1]
# These start first, so that no worker is left alone with one at the end.
_SLOW_PATHS = [
    _TESTS / name
    for name in (
        "infra/test_rehearsed_kills.py",
        "infra",
        "test_packaging.py",
        "simulation",
        "console",
        "renderer",
        "datasets/gate/test_rates.py",
    )
]
_SLOW_MARKS = {"slow", "hypothesis"}
_SLOW_FIXTURES = {"moto_url", "renderer", "browser"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds, so --quick leaves it out")


class _ByFileOrFolder(LoadFileScheduling):
    def _split_scope(self, nodeid):
        """The console's tests go to one worker, which makes their history and starts their browser once."""
        return "tests/console" if nodeid.startswith("tests/console/") else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return _ByFileOrFolder(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_ignore_collect(config, collection_path):
    return (config.getoption("--quick") and collection_path in _SLOW_PATHS) or None


@pytest.hookimpl(trylast=True)  # After Hypothesis has marked its tests.
def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: [not item.path.is_relative_to(path) for path in _SLOW_PATHS])
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if _is_slow(item)])
        items[:] = [item for item in items if not _is_slow(item)]


def _is_slow(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    over_aws = any(name in parameters for name in ("aws", "aws_rig"))
    marks = {mark.name for mark in item.iter_markers()}
    return over_aws or _SLOW_MARKS & marks or _SLOW_FIXTURES & set(item.fixturenames)
