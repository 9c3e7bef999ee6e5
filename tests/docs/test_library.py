"""The client's guide is run as it is written, against the demo's shop."""

import os
import subprocess
import sys
from decimal import Decimal

import pytest
from uv import find_uv_bin

from scrapeline.operations.demo import site as demo_site
from tests.docs.markdown import DOCS, blocks

AIRFLOW = "apache-airflow==3.3.2"
*EXAMPLES, DAG = (text for language, text in blocks(DOCS / "how-to/library.md") if language == "python")


@pytest.fixture
def shop(workspace, monkeypatch):
    with demo_site.serve() as origin:
        workspace.write("targets/teas.toml", demo_site.target_file(origin))
        monkeypatch.chdir(workspace.folder)
        yield origin


@pytest.mark.slow
def test_the_examples_run_a_target_submit_a_url_and_correct_a_record(shop, workspace):
    names = {}
    for example in EXAMPLES:
        exec(example.replace("http://127.0.0.1:8765", shop), names)
    with names["client"] as client:
        prices = {record["name"]: record["price"] for record in client.records("teas")}
    assert (prices["Matcha"], names["found"].records[0]["name"]) == (Decimal("6.50"), "Assam")
    assert names["prices"].num_rows == len(names["new"]) == names["result"].valid_records
    assert (workspace.folder / "teas.csv").read_text("utf-8").startswith("sku,name,price")


@pytest.mark.slow
def test_the_airflow_dag_exports_a_published_run_and_fails_on_a_paused_target(shop, workspace, tmp_path):
    # Airflow pins many packages, so it gets an environment of its own.
    uv, python = find_uv_bin(), tmp_path / "venv/bin/python"
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, tmp_path / "venv"], check=True)
    install = [uv, "pip", "install", "-q", "--no-config", "--python", python, AIRFLOW, "-e", DOCS.parent]
    subprocess.run(install, check=True)
    workspace.write("dags/teas.py", DAG)
    variables = os.environ | {
        "AIRFLOW_HOME": str(workspace.folder),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_VAR_PROJECT": str(workspace.folder),
        "AIRFLOW_VAR_EXPORTS": str(tmp_path),
    }
    program = (
        "from airflow.utils.db import initdb; initdb()\n"
        "import scrapeline; from dags.teas import teas\n"
        "first = teas().test(); scrapeline.connect().pause('teas'); second = teas().test()\n"
        "assert (first.state, second.state) == ('success', 'failed')\n"
    )
    done = subprocess.run([python, "-c", program], env=variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert "because the target is paused" in done.stdout + done.stderr
    assert "Assam" in (tmp_path / "teas.csv").read_text("utf-8")
    assert workspace("actions", "teas", "--json").rows[0]["by"] == "Airflow"
