"""The API's how-to, typed into a shell."""

import os
import subprocess

import pytest

from scrapeline.operations.demo import serve, target_file
from scrapeline.operations.workspace import open_workspace
from tests.docs.markdown import DOCS, blocks
from tests.support.api import TOKEN, served_api


@pytest.mark.slow
def test_the_examples_print_what_the_page_shows(workspace):
    page = [
        (language, text)
        for language, text in blocks(DOCS / "how-to/api.md")
        if "scrapeline console" not in text
    ]
    script, shown = ("".join(text for language, text in page if language == kind) for kind in ("sh", "text"))
    with serve() as shop, open_workspace(workspace.folder) as opened, served_api(opened) as api:
        workspace.write("targets/teas.toml", target_file(shop))
        ran = subprocess.run(
            [
                "sh",
                "-euc",
                script.replace("http://127.0.0.1:8420", api.url).replace("http://127.0.0.1:8765", shop),
            ],
            cwd=workspace.folder,
            env=os.environ | {"SCRAPELINE_TOKEN": TOKEN, "no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
    assert (ran.stdout, ran.returncode) == (shown, 0), ran.stderr
