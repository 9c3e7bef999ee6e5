"""The fetcher and the render task, each under its own role, on the paths that a plain page does not take."""

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.renderer.client import Endpoint
from tests.support.nursery import PAGE_TYPES, plant
from tests.support.scraping import set_secret
from tests.support.site import Answer, moved

HOME = "http://shop.test"
LOGIN = f'[session]\nlogin = {{ url = "{HOME}/login", form = {{ password = {{ secret = "password" }} }} }}\n'


@pytest.fixture(params=["never", "always"], ids=["fetcher", "render task"])
def mode(request):
    return request.param


@pytest.fixture
def crawl(aws_rig, site, renderer, mode):
    """Starts a run of a listing that is not rendered, with `site` as its proxy, and fetches what it links to."""

    def run(*paths, steps=""):
        site.pages[f"{HOME}/"] = "".join(f'<li><a href="{path}">Plant</a>' for path in paths)
        pages = PAGE_TYPES.replace("key =", f'render = "{mode}"\nkey =')
        settings = {"proxy": '{ secret = "proxy" }', "conditional": "true", "retry": "attempts = 1"}
        aws_rig.target(pages=LOGIN + pages + steps, start=repr(f"{HOME}/"), **settings)
        aws_rig.start()
        aws_rig.fetch()
        aws_rig.parse()
        aws_rig.fetch()
        aws_rig.render(Endpoint(renderer.url))

    for name, value in {"proxy": site.url, "password": "open sesame"}.items():
        set_secret(aws_rig, None, name, value)
    site.pages[f"{HOME}/robots.txt"] = "User-agent: *\nDisallow: /private"
    site.pages[f"{HOME}/login"] = lambda seen: Answer(headers={"Set-Cookie": f"id=login-{seen.visit}"})
    return run


def test_stored_robots_a_proxy_a_redirect_a_new_login_and_failures(aws_rig, site, crawl, mode):
    site.pages |= {
        f"{HOME}/moved": moved("/fern"),
        f"{HOME}/fern": lambda seen: Answer(plant(1), 200 if "login-2" in seen.headers["Cookie"] else 401),
        f"{HOME}/broken": Answer("<h1>Sorry</h1>", 400),
    }
    crawl("/moved", "/private", "/broken")
    jobs = {url.removeprefix(HOME): job for url, job in aws_rig.jobs().items()}
    states = {path: job.state for path, job in jobs.items()}
    assert states == {"/": "done", "/moved": "fetched", "/private": "skipped", "/broken": "dead"}
    assert (site.visits(f"{HOME}/robots.txt"), site.visits(f"{HOME}/login")) == (1, 2)
    assert jobs["/broken"].capture


def test_a_page_that_has_not_changed_since_the_run_before(aws_rig, site, crawl, mode):
    # A browser makes no page of a PDF, so it keeps its validators even if its type renders.
    whole = Answer(b"%PDF-1.4", headers={"Content-Type": "application/pdf", "ETag": '"1"'})
    site.pages[f"{HOME}/fern"] = lambda seen: Answer(status=304) if seen.headers["If-None-Match"] else whole
    crawl("/fern")
    aws_rig.finish()
    aws_rig.clock.ahead += 60
    crawl("/fern")
    assert aws_rig.states()[f"{HOME}/fern"] == "fetched"
    asked = [seen.headers["If-None-Match"] for seen in site.log if seen.path.endswith("/fern")]
    assert asked == [None, '"1"' if mode == "never" else None], "the task may not read the earlier capture"


def test_a_refused_login_pauses_the_target(aws_rig, site, crawl):
    site.pages[f"{HOME}/login"] = lambda seen: Answer(
        status=403 if seen.visit > 1 else 200, headers={"Set-Cookie": "id=1"}
    )
    site.pages[f"{HOME}/fern"] = Answer(status=401)
    crawl("/fern")
    assert "login" in aws_rig.state().paused.lower()
    assert (aws_rig.states()[f"{HOME}/fern"], aws_rig.take(Queue.RENDER)) == ("parked", [])


@pytest.mark.parametrize("mode", ["always"])
def test_a_failed_render_keeps_its_screenshot(aws_rig, site, crawl):
    site.pages[f"{HOME}/fern"] = "<h1>Sold out</h1>"
    crawl("/fern", steps='actions = [{ fill = "body", text = "It takes none" }]')
    job = aws_rig.jobs()[f"{HOME}/fern"]
    assert (job.state, bool(job.screenshot), len(aws_rig.take(Queue.DEAD))) == ("dead", True, 1)


def test_the_task_reads_a_large_body_to_render_its_answer(aws_rig, site, renderer):
    site.pages["/"] = lambda seen: (
        f"<h1></h1><script>document.querySelector('h1').append({len(seen.body)})</script>"
    )
    pages = '[pages.p]\nrender = "always"\nfields.code = { css = "h1", type = "int" }'
    aws_rig.target(pages=pages, start=f'{{ url = "{{site}}/", body = "{"x" * 500_000}" }}')
    aws_rig.start()
    aws_rig.fetch()
    aws_rig.render(Endpoint(renderer.url))
    aws_rig.parse()
    assert aws_rig.codes() == [500_000]
