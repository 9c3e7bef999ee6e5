import math

import pytest

from scrapeline.stages.deliver import lines
from tests.support.chat import chat_url, stand_in_for_services


@pytest.fixture(autouse=True)
def chat(site, monkeypatch):
    stand_in_for_services(monkeypatch, site)
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", chat_url(site))
    monkeypatch.setattr(lines, "_WAITED_OUT", -math.inf)
