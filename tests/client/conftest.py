import pytest

import scrapeline


@pytest.fixture
def client(workspace, nursery):
    workspace.target()
    with scrapeline.connect(workspace.folder, by="Ada") as opened:
        yield opened


@pytest.fixture
def client_anywhere(anywhere, nursery):
    """The client, over each back end."""
    anywhere.target()
    with scrapeline.connect(anywhere.folder, by="Ada") as opened:
        yield opened
