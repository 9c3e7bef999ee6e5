"""The real handlers crawl a site through the rehearsal, and fail to when the templates lack something.

A rehearsal takes seconds to start, so the tests of a class share one.
"""

import json
from contextlib import contextmanager
from functools import partial

import pytest

from scrapeline.infra.rehearsal.lineage import LONGEST_CHAIN
from tests.infra.projects import write
from tests.infra.rehearsing import command, edited, rehearsal, rows
from tests.infra.synthesis import synthesize_here
from tests.support.nursery import write_target
from tests.support.site import Site

PAGES = LONGEST_CHAIN + 2
OVERSIZED = "x" * 500_000  # more than an item holds, so that the record goes to the bucket

TARGET = """
start = [{{ url = "{url}/1", page = "page", priority = "high" }}]
allow_private = true
[fetch]
rate = "unlimited"
headers.X-Key = {{ secret = "key" }}
[pages.page]
follow = [{{ css = "a", page = "page" }}]
fields.title = {{ css = "h1", required = true }}
fields.text = {{ css = "p" }}
"""

LISTING = """
[pages.page]
follow = [{ css = "a", page = "page" }]
fields.number = { css = "h1", type = "int", required = true }
fields.price = { css = "p", type = "price" }
fields.text = { css = "div" }
stop_at_known = true
remove = "never"
"""


@pytest.fixture(scope="module")
def site():
    """One chain of pages, of which the last does not parse."""
    with Site() as site:
        site.pages = {f"/{n}": f'<h1>{n}</h1><a href="/{n + 1}">next</a>' for n in range(1, PAGES + 1)}
        site.pages["/2"] += f"<p>{OVERSIZED}</p>"
        site.pages[f"/{PAGES + 1}"] = "<h2>Redesigned</h2>"
        yield site


@pytest.fixture(scope="module")
def listing():
    with Site("127.0.0.2") as site:
        site.pages = {
            "/": '<h1>1</h1><a href="/2">next</a>',
            "/2": f'<h1>2</h1><p>ask</p><div>{OVERSIZED}</div><a href="/3">next</a>',
            "/3": "<h1>3</h1>",
        }
        yield site


@pytest.fixture(scope="module")
def deployed(site, listing, tmp_path_factory):
    """Gives a rehearsal of the edited templates, and the command line under the operator's policy."""
    project = write(tmp_path_factory.mktemp("project"), {"targets/chain.toml": TARGET.format(url=site.url)})
    write_target(project, listing, pages=LISTING)
    assembly = synthesize_here(project, tmp_path_factory.mktemp("cdk.out"), rehearsal="true")

    @contextmanager
    def start(edit=lambda type, id, properties: None, *options):
        folder = tmp_path_factory.mktemp("rehearsal")
        templates = edited(assembly, folder / "cdk.out", edit)
        with rehearsal(
            folder / "log", "--assembly", templates, *options, SCRAPELINE_SECRET_KEY="sesame"
        ) as cloud:
            yield cloud, partial(command, cloud, folder)

    return start


@pytest.fixture(scope="class")
def whole(deployed):
    """With no scheduled sweep, so every run, replay and cancellation here ends without waiting for one."""
    with deployed(lambda *_: None, "--sweep-every", "86400") as running:
        yield running


class TestWholeTemplates:
    def test_the_roles_and_the_operators_policy_suffice_for_a_run_and_every_command(self, whole, site):
        cloud, scrapeline = whole
        scrapeline("check")
        scrapeline("secret set key", typed="open-sesame\n")
        scrapeline("run chain", status=3)
        assert {seen.headers["X-Key"] for seen in site.log if seen.path == "/1"} == {"open-sesame"}
        records = {record["title"]: record for record in rows(scrapeline("export chain --live"))}
        assert sorted(map(int, records)) == list(range(1, PAGES + 1))
        assert records["2"]["text"] == OVERSIZED
        assert "<h1>1</h1>" in scrapeline(f"trace {records['1']['_meta']['id']} --body")
        assert len(rows(scrapeline("jobs chain --json"))) == PAGES + 1

        (dead,) = rows(scrapeline("dlq list chain --json"))
        scrapeline(f"dlq show {dead['id']}")
        scrapeline("dlq replay chain", status=3)
        scrapeline("dlq discard chain --all")
        assert (
            rows(scrapeline("reparse chain --since 2001-01-01 --json"))[-1]["publication"]["records"] == PAGES
        )
        scrapeline(f"forget {records['2']['_meta']['id']}")
        for line in ("rollback chain --to none", "publish chain --accept", "deliveries chain --retry"):
            scrapeline(line)
        assert len(rows(scrapeline("export chain"))) == PAGES - 1
        assert rows(scrapeline("datasets chain --json"))[-1]["by"].startswith("arn:aws:")
        scrapeline("run chain --no-wait")
        for line in ("pause chain", "resume chain --no-wait", "cancel chain"):
            scrapeline(line)
        assert len(rows(scrapeline("runs chain --json"))) == 2
        assert [line for line in cloud.output.splitlines() if line.startswith(("REFUSED", "FAILED"))] == []

    def test_a_submission_needs_no_scheduled_sweep_and_no_further_permission(self, whole, site):
        cloud, scrapeline = whole
        scrapeline("secret set key", typed="open-sesame\n")
        scrapeline("pause chain")
        scrapeline(f"submit chain {site.url}/3 --no-wait")
        (cancelled,) = rows(scrapeline(f"submit chain {site.url}/4 --no-wait --json"))
        scrapeline(f"submissions chain --cancel {cancelled['id']}")
        scrapeline("resume chain --no-wait")
        scrapeline("submissions chain --wait")
        said = scrapeline(f"submit chain {site.url}/{PAGES} --follow --json", status=3)
        assert (f'"title": "{PAGES}"' in said, "parser_mismatch" in said) == (True, True)
        scrapeline("dlq replay chain", status=3)
        scrapeline("dlq discard chain --all")
        listed = rows(scrapeline("submissions chain --json"))
        assert [each["jobs"] for each in listed] == [
            {"done": 1, "cancelled": 1},
            {"cancelled": 1},
            {"done": 1},
        ]
        assert [line for line in cloud.output.splitlines() if line.startswith(("REFUSED", "FAILED"))] == []

    def test_the_parsers_role_suffices_to_read_a_listing_as_far_as_a_record_that_waits_for_review(
        self, whole, listing
    ):
        _, scrapeline = whole
        scrapeline("run plants", status=3)
        scrapeline("run plants", status=3)
        assert listing.paths == ["/", "/2", "/3", "/", "/2"]


def with_gaps(type, id, properties):
    """The fetcher may store only the chain's captures, the operator may not query, and no function may recurse.

    The publisher is not told the bucket's name.
    """
    if type == "AWS::Lambda::Function" and id.startswith("Publisher"):
        del properties["Environment"]["Variables"]["SCRAPELINE_BUCKET"]
    properties.pop("RecursiveLoop", None)
    for statement in properties.get("PolicyDocument", {}).get("Statement", ()):
        if id.startswith("Fetcher") and "s3:PutObject" in statement["Action"]:
            statement |= json.loads(json.dumps(statement).replace("captures/*", "captures/chain/*"))
        if id.startswith("Operator") and "dynamodb:Query" in statement["Action"]:
            statement["Action"] = "dynamodb:DescribeTable"


@pytest.fixture(scope="class")
def lacking(deployed):
    with deployed(with_gaps, "--sweep-every", "3") as running:
        yield running


class TestTemplatesWithGaps:
    def test_an_operator_who_lacks_a_grant_is_told_which(self, lacking):
        _, scrapeline = lacking
        assert "dynamodb:Query" in scrapeline("runs chain", status=1)

    def test_a_removed_recursion_opt_out_ends_the_pagination_at_sixteen_pages(self, lacking):
        cloud, scrapeline = lacking
        scrapeline("run chain --no-wait", key="administrator")
        cloud.wait_for(r"^REFUSED scrapeline-dev-fetcher: RecursiveInvocationException")
        assert len(rows(scrapeline("export chain --live", key="administrator"))) == LONGEST_CHAIN

    def test_a_removed_grant_breaks_the_run(self, lacking):
        cloud, scrapeline = lacking
        scrapeline("run plants --no-wait", key="administrator")
        cloud.wait_for(r"^REFUSED s3 PutObject: .*fetcher.* is not authorized .*/plants/")
        assert scrapeline("export plants --live", key="administrator") == ""

    def test_a_removed_variable_breaks_its_function(self, lacking):
        cloud, _ = lacking
        assert cloud.client("lambda").invoke(FunctionName="scrapeline-dev-publisher")["FunctionError"]
        cloud.wait_for(r"publisher\] SCRAPELINE_BUCKET")
