"""A project with a history, for the tests that only read, and a fresh API for those that act."""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from scrapeline.operations.workspace import open_workspace
from tests.support.api import api_with, served_api
from tests.support.nursery import grow, plant, write_target
from tests.support.site import Answer, Site

LAX_GATE = "gate = { shrink = false, quarantined = false }"


def make_trouble(site):
    """Of 12 plants, 3 go to review and 3 are dead letters."""
    grow(site, 12)
    site.pages |= {f"/plants/{code}": plant(code, "ask us") for code in (6, 7, 8)}
    site.pages |= {f"/plants/{code}": Answer(status=400) for code in (9, 10, 11)}


@contextmanager
def project_with_history(folder):
    with Site() as site:
        grow(site, 12)
        write_target(folder, site, top=LAX_GATE)
        write_target(folder, site, "seeds")
        (folder / "targets/broken.toml").write_text("strat = 1")
        with open_workspace(folder) as workspace, served_api(workspace) as api:
            first = api.run()
            make_trouble(site)
            site.pages["/plants/0"] = plant(0, "€1.10")
            latest = api.run()
            submissions = [
                api.submit([f"{site.url}/plants/{code}" for code in range(size)]) for size in (1, 3)
            ]
            yield SimpleNamespace(
                api=api, site=site, workspace=workspace, runs=[first, latest], submissions=submissions
            )


@pytest.fixture(scope="package")
def history(tmp_path_factory):
    with project_with_history(tmp_path_factory.mktemp("history")) as made:
        yield made


@pytest.fixture
def own_history(tmp_path):
    with project_with_history(tmp_path / "history") as made:
        yield made


@pytest.fixture
def api(workspace, nursery):
    workspace.target()
    with open_workspace(workspace.folder) as opened, served_api(opened) as caller:
        yield caller


@pytest.fixture
def troubled(workspace, site, api):
    make_trouble(site)
    workspace.target(top=LAX_GATE)
    return api.run()


@pytest.fixture
def serve():
    """Serves a workspace with these options of `create_api`."""
    with ExitStack() as servers:
        yield lambda workspace, **options: servers.enter_context(api_with(workspace, **options))
