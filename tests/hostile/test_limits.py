"""Past each limit, one job fails by name and the others go on. The runs have a cap on memory and time."""

import gzip
import json
import math
import resource
import time

import pytest

from scrapeline.extract import link_set, page, python
from scrapeline.extract.links import sitemaps
from scrapeline.extract.plain_values import DEEPEST_VALUE
from scrapeline.fetch import robots, webhook
from scrapeline.fetch.http import response
from scrapeline.fetch.redirects import chain
from scrapeline.pipeline.deadline import Deadline
from scrapeline.sandbox import child, rules
from scrapeline.stages.deliver import deliveries, lines
from scrapeline.stages.publish.pending import publish_and_deliver
from scrapeline.targets import MAX_URL_LENGTH
from scrapeline.targets.target import LONGEST_PARSE, USUAL_PARSE
from tests.docs.markdown import DOCS, read
from tests.hostile.readers import sitemap
from tests.support.scraping import crawl, values
from tests.support.site import Answer, Raw, moved

OK = b"HTTP/1.1 200 OK\r\n"
GOOD = "<h1>Good</h1>"
TITLES = '[pages.title]\nfields.title.css = "h1"\n'
STUCK = "a" * 60 + "!"
MEMORY = 500 * 10**6


def run_capped(workspace, pages, starts, **settings):
    """`starts` gives each path's page type. Returns each job's state and failure, and a way to its detail."""
    workspace.site.pages["/good"] = GOOD
    entries = (
        f'{{ {"sitemap" if kind == "sitemap" else f"page = {kind!r}, url"} = "{{site}}{path}" }}'
        for path, kind in (starts | {"/good": "title"}).items()
    )
    workspace.target(pages=TITLES + pages, start=", ".join(entries), retry="attempts = 1", **settings)
    process = workspace.spawn("run", "plants")
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
    said = process.communicate(timeout=120)[0]
    assert process.returncode == 3 and "Traceback" not in said, said
    assert "Good" in [record.get("title") for record in workspace.records()]
    jobs = workspace.jobs()
    endings = {path: job["failure"] or job["state"] for path, job in jobs.items() if path != "/good"}
    return endings, lambda path: workspace("trace", jobs[path]["id"]).out


def endless(opening, piece, pause=0.0):
    def pieces():
        yield opening
        while True:
            time.sleep(pause)
            yield piece

    return lambda seen: Raw(pieces())


def packed(body, coding):
    return Answer(body, headers={"Content-Encoding": coding})


def test_a_response_past_a_limit_costs_its_own_job(workspace, site):
    megabyte = gzip.compress(bytes(10**6))
    cookies = b"".join(b"Set-Cookie: c%d=1\r\n" % number for number in range(300))
    terabyte = gzip.compress(megabyte * 1000) * 1000
    site.pages["/robots.txt"] = endless(OK + b"\r\nUser-agent: *\nDisallow: /private\n", b"#" * 1000 + b"\n")
    cases = {
        "/private": (GOOD, "robots"),
        "/endless-body": (endless(OK + b"\r\n", bytes(65536)), "too_large"),
        "/bomb": (packed(megabyte * 2000, "gzip"), "too_large"),
        "/bomb-in-a-bomb": (packed(terabyte, "gzip, gzip"), "too_large"),
        "/padding-in-a-bomb": (
            packed(gzip.compress(gzip.compress(gzip.compress(b"x"))) + terabyte, "gzip, gzip, gzip"),
            "too_large",
        ),
        "/packed-too-often": (packed(b"x", "gzip, gzip, gzip, gzip"), "connection"),
        "/endless-headers": (endless(OK, b"A: b\r\n" * 100), "too_large"),
        "/endless-header": (endless(OK + b"A: ", b"b" * 1000), "too_large"),
        "/endless-interims": (endless(b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 100), "too_large|connection"),
        "/many-headers": (Raw(OK + cookies + b"\r\n<h1>Many</h1>"), "done"),
        "/early-hints": (
            Raw(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\n<h1>A</h1>"),
            "done",
        ),
        "/hop/0": (moved("/hop/1"), "redirect_loop"),
        "/hop/1": (moved("/hop/2"), "done"),
        "/to-a-long-url": (moved("/" + "a" * MAX_URL_LENGTH), "client_error"),
    }
    last = chain.MOST_REDIRECTS + 1
    site.pages |= {f"/hop/{n}": moved(f"/hop/{n + 1}") for n in range(last)} | {f"/hop/{last}": GOOD}
    site.pages |= {path: answer for path, (answer, _) in cases.items()}
    endings, trace = run_capped(workspace, "", dict.fromkeys(cases, "title"), max_size='"1MB"')
    assert {path: end for path, end in endings.items() if end not in cases[path][1].split("|")} == {}
    assert endings.keys() == cases.keys()
    assert "headers are over 256 KiB" in trace("/endless-headers")


def test_headers_or_a_body_that_drip_cost_their_own_job(workspace, site):
    site.pages["/headers"] = endless(OK + b"X-Slow: ", b"x", 0.05)
    site.pages["/body"] = endless(OK + b"\r\n", b"x", 0.05)
    endings, _ = run_capped(workspace, "", {"/headers": "title", "/body": "title"}, timeout='"5s"')
    assert endings == {"/headers": "timeout", "/body": "timeout"}


PAGE_TYPES = """
[pages.rows]
each.json = "@"
fields.number.json = "@"
[pages.echoes]
each.css = "p"
fields.text.xpath = "string(/*/@title)"
[pages.links]
follow = { json = "@", page = "title" }
[pages.scripted]
fields.title = { script = "script", json = "title" }
[pages.whole]
parser = "code:whole"
[pages.endless]
parser = "code:endless"
[pages.greedy]
parser = "code:greedy"
"""
PARSERS = """
def whole(page):
    yield {"data": page.json()}
def endless(page):
    while True:
        yield {}
def greedy(page):
    yield {"size": len(bytes(200 * 10**6))}
"""


def parse_capped(workspace, cases, limits=""):
    """A case is a page type, a body, and the words of its failure if it has one. Returns the titles."""
    workspace.write("parsers/code.py", PARSERS)
    workspace.site.pages |= {path: body for path, (_, body, _) in cases.items()}
    starts = {path: kind for path, (kind, _, _) in cases.items()}
    endings, trace = run_capped(workspace, f"{PAGE_TYPES}[limits]\n{limits}", starts)
    for path, (_, _, words) in cases.items():
        assert endings[path].startswith("parser_" if words else "done") and words in trace(path), trace(path)
    return {record.get("title") for record in workspace.records()} - {None, "Good"}


def test_a_page_past_a_limit_costs_its_own_job(workspace):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    laughs = f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "ha">{entities}]><h1>&e12;</h1>'
    code = " " * 5 * 10**6 + "{a()}" * 30_000
    cases = {
        "/records": ("rows", json.dumps([1] * (page.MOST_RECORDS + 1)), "200,000 records"),
        "/links": ("links", json.dumps([f"a:{n}" for n in range(link_set.MOST_LINKS + 1)]), "200,000 links"),
        "/output": ("echoes", f'<html title="{"x" * 10**6}">' + "<p>" * 51, "over 100 MB"),
        "/yields": ("endless", "", "Does it loop for ever?"),
        "/deep-record": ("whole", "[" * 300 + "]" * 300, "over 64 levels"),
        "/deep-json": ("whole", "[" * 10**6, "nested too deeply"),
        "/nested-record": ("whole", "[" * DEEPEST_VALUE + "]" * DEEPEST_VALUE, ""),
        "/deep-markup": ("title", "<div>" * 5000 + "<h1>Deep</h1>", ""),
        "/entities": ("title", laughs, ""),
        "/much-code": ("scripted", f'<script>{code}{{"title": "After code"}}</script>', ""),
    }
    assert parse_capped(workspace, cases) == {"Deep", "&e12;", "After code"}


def test_a_page_that_needs_too_much_memory_costs_its_own_job_and_is_never_read_in_part(workspace):
    cases = {
        "/html": ("title", "<h1>First</h1>" + "<p a b c>" * 300_000, "limits.parser_memory"),
        "/xml": (
            "title",
            "<?xml version='1.0'?><r><h1>First</h1>" + "<p a=''/>" * 500_000,
            "limits.parser_memory",
        ),
        "/python": ("greedy", "", "limits.parser_memory"),
    }
    assert parse_capped(workspace, cases, 'parser_memory = "120MB"') == set()


@pytest.mark.slow
def test_a_page_too_large_for_the_browsers_tree_names_the_memory_limit(local_rig, site):
    site.pages["/"] = "<h1>First</h1>" + "<p a b c>" * 500_000
    local_rig.target(pages=TITLES, start='"{site}/"', top='html = "browser"\nlimits.parser_memory = "120MB"')
    local_rig.start()
    local_rig.finish()
    (job,) = local_rig.jobs().values()
    assert (job.failure, "limits.parser_memory" in job.detail) == ("parser_error", True)


def test_sitemaps_that_loop_end_and_those_that_never_end_or_overflow_are_stopped(workspace, site):
    def index(*paths):
        return f"<sitemapindex>{''.join(f'<sitemap><loc>{p}</loc></sitemap>' for p in paths)}</sitemapindex>"

    site.pages |= {"/a": index("/a", "/b"), "/b": index("/a")}
    site.pages |= {f"/level/{n}": index(f"/level/{n + 1}") for n in range(1, 30)}
    site.pages["/bomb"] = gzip.compress(b"<urlset>") + gzip.compress(b" " * 10**6) * 5000
    site.pages["/blank"] = "\n" * 200_000 + "#\nhttps://elsewhere.test/"
    site.pages["/attributes"] = "<urlset>" + f"<url><loc {'a' * 90_000}></loc></url>" * 5 + "</urlset>"
    starts = ("/a", "/level/1", "/bomb", "/blank", "/attributes")
    endings, trace = run_capped(workspace, "", dict.fromkeys(starts, "sitemap"))
    deepest = f"/level/{sitemaps.DEEPEST_SITEMAP}"
    assert {path: ending for path, ending in endings.items() if ending != "done"} == {deepest: "parser_error"}
    assert "levels deep" in trace(deepest)
    assert (site.visits("/a"), len(site.paths)) == (1, sitemaps.DEEPEST_SITEMAP + 6)


def test_a_sitemap_with_too_many_urls_gives_the_first_and_says_so(monkeypatch):
    monkeypatch.setattr(link_set, "MOST_LINKS", 3)
    for count in (3, 4):
        found = sitemap("".join(f"https://shop.test/{n}\n" for n in range(count)).encode())
        assert (len(found.links), found.cut_off) == (3, count > 3)


@pytest.mark.slow
def test_a_regex_or_a_selector_that_is_stuck_costs_its_own_job(local_rig, site, monkeypatch):
    monkeypatch.setattr(rules, "TIME_LIMIT", 4)
    pages = """
    [pages.page]
    fields.title = { css = "h1", regex = '^(a+)+$|Good' }
    fields.never = { xpath = "//i[count(//i[count(//i[count(//i)])]) = 0]" }
    """
    site.pages |= {
        "/field": f"<h1>{STUCK}</h1>",
        "/selector": "<i></i>" * 2000,
        "/rule": STUCK,
        "/good": GOOD,
    }
    start = ", ".join(f'"{{site}}{path}"' for path in site.pages)
    crawl(local_rig, pages, start, top='limits.parse_time = "4s"', blocked="{ regex = '^(a+)+$' }")
    stuck = {path: job.failure for path, job in local_rig.jobs().items() if "took over 4 s" in job.detail}
    assert stuck == dict.fromkeys(("/field", "/selector", "/rule"), "parser_error")
    assert values(local_rig) == [{"title": "Good", "never": None}]


def test_a_login_page_that_needs_too_much_memory_pauses_the_target(local_rig, site):
    site.pages["/login"] = "<form></form>" + "<p a b c>" * 300_000
    session = '[session]\nlogin = { url = "{site}/login", from_form = "form", form.user = "ann" }\n'
    crawl(local_rig, f'{session}[limits]\nparser_memory = "120MB"\n{TITLES}')
    assert ("limits.parser_memory" in local_rig.state().paused, site.paths) == (True, ["/login"])


def test_a_text_that_is_too_long_for_its_type_is_invalid(local_rig, site):
    site.pages["/"] = f"<h1>{'1 ' * 501}</h1><h2>{'May ' * 51}</h2>"
    kinds = {"decimal": "h1", "price": "h1", "date": "h2"}
    crawl(
        local_rig,
        "[pages.page.fields]\n"
        + "".join(f'{k} = {{ css = "{css}", type = "{k}" }}\n' for k, css in kinds.items()),
    )
    (job,) = local_rig.jobs().values()
    (record,) = local_rig.backend.records.quarantined(job.id)
    assert (job.failure, ["too long" in problem for problem in record.problems]) == ("invalid", [True] * 3)


def test_a_webhooks_receiver_that_drips_is_tried_again(local_rig, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "c2VzYW1lIHNlc2FtZQ==")
    monkeypatch.setattr(lines, "_WAITED_OUT", -math.inf)
    monkeypatch.setattr(webhook, "TIMEOUT", 0.3)
    site.pages |= {"/": GOOD, "/hook": endless(OK + b"X-Slow: ", b"x", 0.05)}
    crawl(local_rig, '[webhook]\nurl = "{site}/hook"\nsigning_key.secret = "hook"\n' + TITLES)
    publish_and_deliver(local_rig.worker(), "plants", Deadline())
    (waiting,) = deliveries.undelivered(local_rig.worker(), "plants").values()
    assert "0.3 s" in waiting.error and local_rig.state().deliver_at


def test_a_url_or_a_host_that_is_too_long_makes_no_job(rig, site):
    far = f"http://{'.'.join(['a' * 60] * 50)}.invalid/"
    site.pages["/"] = f'<a href="/{"a" * MAX_URL_LENGTH}"></a><a href="{far}"></a><img src="/file">'
    site.pages["/file"] = moved(far)
    pages = (
        '[pages.page]\nfollow = { css = "a", page = "page" }\nfields.picture = { css = "img", type = "file" }'
    )
    rig.resolver = lambda name: []
    crawl(rig, pages)
    jobs = rig.jobs()
    assert {path: job.failure for path, job in jobs.items()} == {"/": None, "/file": "client_error"}
    assert jobs["/"].dropped == {"URL too long": 1, "invalid URL": 1}


@pytest.mark.parametrize(
    "figure",
    [
        f"{response.LARGEST_HEAD // 1024} KiB",
        f"| robots.txt | {robots.LARGEST_FILE // 1024} KiB ",
        *(
            f"yields for it | {most:,} "
            for most in (page.MOST_RECORDS, link_set.MOST_LINKS, python.MOST_OUTPUTS)
        ),
        f"one request | {link_set.LARGEST_REQUEST // 2**20} MiB ",
        f"2xx within {webhook.TIMEOUT:g} s",
        f"| Redirects, with [refreshes](http.md#refreshes) | {chain.MOST_REDIRECTS} ",
        f"| URL | {MAX_URL_LENGTH:,} ",
        f"{child.LARGEST_REPLY // 10**6} MB | `parser_error`",
        f"| {DEEPEST_VALUE} levels ",
        f"| {sitemaps.DEEPEST_SITEMAP} levels ",
        f"`limits.parse_time`: {USUAL_PARSE:g} s, at most {LONGEST_PARSE // 60} minutes ",
        f"| {rules.TIME_LIMIT:g} s ",
    ],
)
def test_the_manual_has_each_figure(figure):
    assert figure in read(DOCS / "reference/limits.md") + read(DOCS / "reference/events.md")
