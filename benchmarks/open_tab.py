"""Counts and prices the calls to AWS that one open tab of the console causes in an hour, on moto.

python -m benchmarks.open_tab [--targets N]

The tab asks as often as its page says. The clock is skipped from one poll to the next.
"""

import argparse
import io
import json
import os
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from scrapeline.console.frame.board import AWS_RHYTHM
from scrapeline.jobs.counts import Usage
from scrapeline.monitoring.costs import priced
from scrapeline.operations.workspace import open_workspace
from scrapeline.targets.prices import Prices
from tests.support.account import played_account
from tests.support.console import Visitor, console_of
from tests.support.direct_moto import serve_directly
from tests.support.nursery import grow
from tests.support.rigs import AwsRig
from tests.support.site import Site

_FAKE_ACCOUNT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
_GB_MS_A_CALL = 100
"""Assumed, for a function that is called with no work to see that it starts."""


def deploy(rig, names):
    """Each target has had two runs."""
    grow(rig.site, 2)
    for name in names:
        rig.target(name)
    for name in names * 2:
        rig.start(name)
        rig.finish(name)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as project:
        for name in names:
            project.write(rig.folder / f"targets/{name}.toml", f"targets/{name}.toml")
    rig.clients.s3.put_object(Bucket=rig.resources.bucket, Key="all.zip", Body=archive.getvalue())
    return rig.announce(project={"bucket": rig.resources.bucket, "key": "all.zip"})


def an_hour(account, visitor, meter, path):
    """Watches for as long as the console keeps a target's health, after which all repeats."""
    poll = visitor.open(path).tree.get_element_by_id("poll")
    account.calls.clear()
    meter.take()
    waited = 0
    while waited < AWS_RHYTHM.kept:
        waited += float(poll.get("data-every"))
        account.wait(float(poll.get("data-every")))
        answer = visitor.open(poll.get("data-poll"), headers={"Scrapeline-Poll": "first"})
        poll = answer.tree.get_element_by_id("poll")
    calls, used = Counter(account.calls), Counter(meter.take())
    used.update({Usage.INVOCATIONS: calls["Invoke"], Usage.LAMBDA_GB_MS: calls["Invoke"] * _GB_MS_A_CALL})
    times = 3600 / waited
    return {
        "requests": round(calls.total() * times),
        "read_units": round(used[Usage.READ_UNITS] * times),
        "dollars": round(sum(priced(used, Prices()).values()) * times, 6),
        "calls": {call: round(number * times) for call, number in calls.most_common()},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=20)
    names = ["plants", *(f"plants-{n}" for n in range(1, parser.parse_args().targets))]
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    with (
        serve_directly() as url,
        patch.dict(os.environ, _FAKE_ACCOUNT, AWS_ENDPOINT_URL=url),
        patch("tests.support.rigs.TARGETS", names),
        tempfile.TemporaryDirectory() as folder,
        Site() as site,
        AwsRig(Path(folder), site) as rig,
        pytest.MonkeyPatch.context() as monkeypatch,
    ):
        env = deploy(rig, names)
        monkeypatch.setattr("scrapeline.operations.workspace.time", SimpleNamespace(monotonic=rig.clock.now))
        monkeypatch.setattr("scrapeline.backends.aws.clients.Meter", lambda: rig.clients.meter)
        with (
            played_account(rig, monkeypatch) as account,
            open_workspace(rig.folder, env) as workspace,
            console_of(workspace) as console,
            Visitor(console) as visitor,
        ):
            for state in ("idle", "a run open"):
                if state != "idle":
                    rig.start()
                for path in ("/", "/targets/plants"):
                    figures = an_hour(account, visitor, rig.clients.meter, path)
                    print(json.dumps({"page": path, "state": state} | figures), flush=True)


if __name__ == "__main__":
    main()
