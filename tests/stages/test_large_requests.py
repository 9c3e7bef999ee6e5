"""Bodies and contexts that are too large for a job's row."""

import gzip
import json
import time
from textwrap import dedent
from urllib.parse import parse_qs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapeline.extract import json_text
from scrapeline.jobs import stored
from scrapeline.targets import Payload, outline
from tests.support.scraping import crawl, everything_stored, set_secret, values
from tests.support.site import Answer, in_turn, moved

PAGES = """
[pages.index]
parser = "code:index"
[pages.plant]
parser = "code:plant"
key = "code"
"""
CODE = """
from scrapeline import Request, secret

def index(page):
    state = page.css("p::text").get()
    for code in range(3):
        form = {"code": code, "state": state, "key": secret("key")}
        yield Request("/moved", "plant", form=form, context={"code": code, "seen": [state, "é"]})

def plant(page):
    yield {"code": page.context["code"], "carried": len(page.context["seen"][0]), "sent": page.text}
"""
STATE = "".join(f"{n:x}+/" for n in range(70_000))


def parts(rig):
    return list(rig.backend.blobs.list("captures/plants/requests/"))


@pytest.fixture
def postbacks(site):
    site.pages["/"] = f"<p>{STATE}</p>"
    site.pages["/moved"] = moved("/plant", 307)
    site.pages["/plant"] = lambda visit: str(len(parse_qs(visit.body.decode())["state"][0]))


def test_requests_that_share_a_large_value_store_it_once_and_arrive_whole(rig, postbacks, monkeypatch):
    set_secret(rig, monkeypatch, "key", "open-sesame")
    crawl(rig, PAGES, code=CODE, top='secrets = ["key"]')
    assert values(rig) == [{"code": n, "carried": len(STATE), "sent": str(len(STATE))} for n in range(3)]
    assert len(parts(rig)) == 2
    assert max(len(stored.dump(job)) for job in rig.backend.jobs.scan(rig.state().run.id)) < 1500
    assert b"open-sesame" not in everything_stored(rig)


def test_a_job_whose_body_has_expired_is_dead_and_sends_nothing(local_rig, site):
    local_rig.target(start=f'{{ url = "{{site}}/", body = "{STATE}" }}')
    local_rig.start()
    local_rig.backend.blobs.expire("captures/plants/", before=time.time() + 1)
    local_rig.finish()
    job = local_rig.jobs()["/"]
    assert (job.state, "has expired" in job.detail, site.paths) == ("dead", True, [])


def test_a_large_start_is_stored_by_the_schedulers_role(aws_rig, site):
    site.pages["/"] = lambda visit: f"<h1>{len(visit.body)}</h1>"
    crawl(aws_rig, '[pages.p.fields]\nsize = { css = "h1" }', f'{{ url = "{{site}}/", body = "{STATE}" }}')
    assert values(aws_rig) == [{"size": str(len(STATE))}]


@pytest.mark.slow
def test_starts_may_carry_more_together_than_the_requests_of_one_page(local_rig, site):
    code = """
    from scrapeline import Request
    def starts(run):
        for code in range(21):
            yield Request(f"{site}/{code}", context={"state": chr(65 + code) * 5_000_000})
    """
    (local_rig.folder / "parsers").mkdir()
    (local_rig.folder / "parsers/code.py").write_text(dedent(code).replace("{site}", site.url))
    local_rig.target(start='{ python = "code:starts" }', top=f'hosts = ["{site.host}"]')
    local_rig.start()
    assert (local_rig.state().paused, len(local_rig.jobs()), len(parts(local_rig))) == (None, 21, 21)


@pytest.fixture
def carrying(workspace, site):
    """Two pages, each with a large context of its own and one that they share."""
    site.pages |= {"/a": "<h1>a</h1>", "/b": "<h1>b</h1>"}
    workspace.write(
        "parsers/code.py",
        "from scrapeline import Request\n"
        "def starts(run):\n"
        f"    return [Request('{site.url}/' + n, context=dict(own=n * 20_000, all='z' * 20_000, n=n)) for n in 'ab']",
    )
    workspace.target(
        pages='[pages.p.fields]\nname = { css = "h1" }\nown = { carried = "own", required = true }',
        start='{ python = "code:starts" }',
        top=f'hosts = ["{site.host}"]',
    )
    workspace("run", "plants")
    return {record["name"]: record for record in workspace.records()}


def test_reparse_trace_try_and_fixtures_see_the_whole_context(workspace, carrying):
    job = carrying["a"]["_meta"]["job"]
    workspace("reparse", "plants", "--dry-run")
    workspace("reparse", "plants")
    assert {record["own"] for record in workspace.records()} == {"a" * 20_000, "b" * 20_000}
    assert json.loads(workspace("trace", job, "--json").out)["job"]["context"]["own"] == "a" * 20_000
    workspace("try", "plants", job)
    workspace("fixture", "add", "plants", job)
    assert "a" * 20_000 in next(workspace.folder.glob("fixtures/plants/*/expected.json")).read_text()
    note = "(20,002 characters, left out)"
    assert {"own": note, "all": note, "n": "a"} in [job["context"] for job in workspace.jobs().values()]


def test_forget_deletes_the_parts_that_only_the_records_page_has(workspace, carrying):
    workspace("forget", carrying["a"]["_meta"]["id"])
    left = (workspace.folder / ".scrapeline/captures/plants/requests").rglob("*.gz")
    assert sorted(gzip.decompress(part.read_bytes())[1:2] for part in left) == [b"b", b"z"]


_TEXT = st.builds(lambda text, times: text * times, st.text(max_size=4), st.sampled_from([1, 2000, 9000]))
_OBJECT = st.dictionaries(
    st.text(max_size=3),
    st.recursive(
        _TEXT | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner), max_leaves=4
    ),
    max_size=4,
)


@given(_OBJECT, st.lists(st.tuples(_TEXT, _TEXT), max_size=12), st.booleans())
def test_any_request_comes_back_from_its_outline_as_it_was(data, form, is_json):
    context = json_text.dumps(data)
    payload = Payload("POST", json=context) if is_json else Payload("POST", form=tuple(form))
    *kept, shape, its_parts = outline.Outliner().outline(payload, context)
    assert shape.filled(*kept, its_parts.__getitem__) == (payload, context)
    assert isinstance(json.loads(shape.abridged_context() if shape.context else kept[1]), dict)


def test_a_retry_and_a_replay_send_the_whole_body_again(workspace, site):
    site.pages["/"] = in_turn(Answer(status=500), Answer(status=400), "<h1>Tea</h1>")
    workspace.target(
        pages='[pages.p.fields]\nname = { css = "h1" }', start=f'{{ url = "{{site}}/", body = "{STATE}" }}'
    )
    workspace.run(expect=3)
    workspace("dlq", "replay", "plants")
    assert [seen.body.decode() == STATE for seen in site.log if seen.path == "/"] == [True] * 3
    assert workspace.jobs()["/"]["state"] == "done"
