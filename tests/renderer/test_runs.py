"""Runs whose pages go through the browser, and keep every promise that plain ones do."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrapeline.renderer import browsing
from tests.renderer.serving import PNG, Held, chromiums, descendants, scripted, wait_until_gone
from tests.support.nursery import PAGE_TYPES, RESTYLED_PAGE_TYPES, grow, index, plant, restyled
from tests.support.site import Answer, Site, in_turn, moved

ONE_PLANT = '{ url = "{site}/plant", page = "plant" }'
JAVASCRIPT = {"Content-Type": "text/javascript"}


def rendered(mode="always", wait_for="b", pages=PAGE_TYPES):
    return pages.replace('key = ["code"]', f'key = ["code"]\nrender = "{mode}"\nwait_for = "{wait_for}"')


def after(*urls):
    """A plant that is drawn once these requests have ended, one way or another."""
    return scripted(plant(1), after=f"Promise.allSettled({list(urls)}.map(url => fetch(url)))")


@pytest.fixture
def project(workspace, renderer, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_RENDERER", renderer.url)
    monkeypatch.setenv("SCRAPELINE_BROWSERS", "1")
    return workspace


def test_a_rendered_page_is_a_capture_that_is_parsed_again_without_a_browser(project, site, monkeypatch):
    site.pages |= {"/plant": moved("/fern"), "/fern": scripted(restyled(7))}
    project.target(pages=rendered(), start=ONE_PLANT)
    project.run(expect=3)
    assert project.endings() == {"/plant": ("dead", "parser_mismatch", 1)}

    monkeypatch.delenv("SCRAPELINE_RENDERER")
    monkeypatch.setenv("SCRAPELINE_CHROMIUM", "/no/browser")
    project.target(pages=rendered(pages=RESTYLED_PAGE_TYPES), start=ONE_PLANT)
    project("dlq", "replay", "plants")
    (record,) = project.records()
    assert (record["code"], record["_meta"]["url"]) == (7, f"{site.url}/fern")
    assert site.paths == ["/plant", "/fern"]


def test_check_warns_that_there_is_no_browser_only_for_a_target_that_renders(workspace, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_CHROMIUM", "/no/browser")
    workspace.target(start=ONE_PLANT)
    assert "Chromium" not in workspace("check").said
    workspace.target(pages=rendered(), start=ONE_PLANT)
    assert "To render pages, install Chromium" in workspace("check").said


def test_a_pages_requests_carry_odd_cookies_as_they_were_set(project, site):
    cookies = {
        "Set-Cookie": "bare",
        "set-cookie": "a=\xe9",
        "SET-COOKIE": "b=\xc3\xa9",
        "Set-cookie": "b=2; Path=/d",
    }
    site.pages["/plant"] = Answer(status=302, headers={"Location": "/old"} | cookies)
    site.pages["/old"] = '<meta http-equiv="refresh" content="0;url=/fern">'
    site.pages["/fern"] = "<script>document.cookie = 'own=é'</script>" + after("/d")
    project.target(pages=rendered(), start=ONE_PLANT)
    project.run()
    assert site.paths == ["/plant", "/old", "/fern", "/d"]
    assert site.log[-1].headers["Cookie"] == "b=2; bare; a=\xe9; b=\xc3\xa9; own=\xc3\xa9"


def test_a_browser_runs_a_script_that_sets_a_cookie_and_reloads_but_no_challenge(project, site):
    reload = "<script>document.cookie = 'zone=1'; location.reload()</script>"
    shown = "<h1></h1><script>fetch('/widget').then(() => document.querySelector('h1').append('In'))</script>"
    site.pages["/zone"] = lambda seen: shown if seen.headers["Cookie"] else reload
    site.pages["/widget"] = '<form><img src="/captcha.png"><input name="captcha"></form>'
    site.pages["/test"] = f"<p>Checking your browser</p>{reload}"
    site.pages["/old"] = '<meta http-equiv="refresh" content="0;url=/private">'
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /private"
    pages = '[pages.page]\nrender = "auto"\nfields.said.css = "h1"'
    project.target(pages=pages, start='"{site}/zone", "{site}/test", "{site}/old"')
    project.run(expect=3)
    assert [record["said"] for record in project.records("--live")] == ["In"]
    assert [project.endings()[path][1] for path in ("/test", "/old")] == ["blocked", "robots"]
    assert (site.visits("/test"), site.visits("/private")) == (1, 0)


def test_actions_go_ahead_on_a_page_that_long_polls_and_still_wait_for_their_own_requests(project, site):
    first, renewal = Held(), Held()

    def more(seen):
        first.released.set()
        return Answer(plant(1), after=1.0)

    site.pages |= {"/poll?0": first, "/poll?1": renewal, "/more": more}
    site.pages["/plant"] = """<b></b><button>More</button><script>
        fetch('/poll?0').then(() => fetch('/poll?1'))
        document.querySelector('button').onclick = async () =>
            document.body.innerHTML = await (await fetch('/more')).text()</script>"""
    pages = rendered().replace("wait_for", 'actions = [{ click = "button" }]\nwait_for')
    project.target(pages=pages, start=ONE_PLANT, retry="attempts = 1", timeout='"20s"')
    project.run()
    renewal.released.set()
    assert (project.codes(), renewal.asked.is_set()) == ([1], True)


def test_auto_renders_only_the_pages_that_need_it_and_spends_no_attempt_on_finding_out(project, site):
    grow(site, 3)
    site.pages["/plants/2"] = scripted(plant(2))
    project.target(pages=rendered("auto"))
    project.run()
    assert project.codes() == [0, 1, 2]
    assert [site.visits(f"/plants/{code}") for code in range(3)] == [1, 1, 2]
    assert set(project.endings().values()) == {("done", None, 1)}


@pytest.mark.parametrize(("page", "is_reported"), [(plant(1), True), (scripted(plant(1)), False)])
def test_a_type_that_parses_the_same_without_the_browser_is_reported(project, site, page, is_reported):
    site.pages["/plant"] = page
    project.target(pages=rendered(), start=ONE_PLANT)
    assert ("pages.plant parses the same without a browser" in project.run().out) is is_reported
    assert site.paths == ["/plant"]


def test_a_pages_requests_obey_robots_and_the_hosts_limit_and_carry_secrets_only_home(
    project, site, monkeypatch
):
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "open-sesame")
    with Site() as other:
        site.pages |= {f"/data/{number}": Answer(after=0.05) for number in range(3)}
        site.pages |= {"/to-private": moved("/private"), "/away": moved(f"{other.url}/lib")}
        site.pages["/robots.txt"] = "User-agent: *\nDisallow: /private"
        site.pages["/plant"] = after("/data/0", "/data/1", "/data/2", "/private", "/to-private", "/away")
        headers = '{ X-Key = { secret = "key" } }'
        project.target(pages=rendered(), start=ONE_PLANT, headers=headers, concurrency=1)
        project.run()
    assert (project.codes(), len(site.paths), site.visits("/private"), site.most_at_once) == ([1], 6, 0, 1)
    assert {seen.headers["X-Key"] for seen in site.log} == {"open-sesame"}
    assert {seen.path: seen.headers["X-Key"] for seen in other.log} == {"/robots.txt": None, "/lib": None}
    assert len({seen.headers["User-Agent"] for seen in site.log + other.log}) == 1


def test_a_pages_requests_take_turns_at_the_targets_rate(project, site):
    site.pages["/plant"] = after(*(f"/data/{number}" for number in range(3)))
    project.target(pages=rendered(), start=ONE_PLANT, rate='"2/s"')
    project.run()
    assert len(site.times) == 4 and site.times[-1] - site.log[0].at > 1.4


def test_a_pages_requests_go_through_the_proxy_and_the_address_guard(project, site):
    with Site() as proxy:
        home = "http://shop.test"
        proxy.pages[f"{home}/plant"] = after("/data", f"{site.url}/direct", "/hop")
        proxy.pages |= {f"{home}/data": "", f"{home}/hop": moved(f"{site.url}/redirected")}
        start, top = ONE_PLANT.replace("{site}", home), "allow_private = false"
        project.target(pages=rendered(), start=start, top=top, proxy=repr(proxy.url))
        project.run()
    assert sorted(proxy.paths) == [f"{home}/{path}" for path in ("data", "hop", "plant", "robots.txt")]
    assert (project.codes(), site.log) == ([1], [])


def test_the_browser_shares_the_session_and_logs_in_again_when_a_request_finds_it_expired(project, site):
    site.pages["/login"] = lambda seen: Answer(headers={"Set-Cookie": f"id=login-{seen.visit}"})
    site.pages["/plant"] = "<script>document.cookie = 'own=1'</script>" + after("/data")
    login = '[session]\nlogin = { url = "{site}/login", form = { user = "ann" } }'
    site.pages["/"] = '<li><a href="/plant">Plant</a>'
    site.pages["/data"] = in_turn(Answer(status=401), "")
    project.target(pages=rendered() + login)
    project.run()
    sent = [seen.headers["Cookie"] for seen in site.log if seen.path == "/data"]
    assert sent == ["id=login-1; own=1", "id=login-2; own=1"]
    assert project.endings()["/plant"] == ("done", None, 1)


def test_statuses_keep_their_meaning_and_a_failed_request_for_data_fails_the_page(project, site):
    site.pages["/"] = "".join(f'<li><a href="/{path}">Plant</a>' for path in ("missing", "flaky", "leaves"))
    site.pages |= {"/flaky": after("/data"), "/data": in_turn(Answer(status=500), "")}
    site.pages["/leaves"] = "<script>location = 'http://elsewhere.test/'</script>"
    project.target(pages=rendered().replace('wait_for = "b"', ""))
    project.run()
    assert project.endings() == {
        "/": ("done", None, 1),
        "/missing": ("gone", "not_found", 1),
        "/flaky": ("done", None, 2),
        "/leaves": ("skipped", "policy", 1),
    }


def test_a_script_that_pages_share_is_requested_once_if_it_may_be_cached(project, site):
    grow(site, 2)
    scripts = "<script src=/kept.js></script><script src=/fresh.js></script>"
    site.pages |= {f"/plants/{code}": scripts + plant(code) for code in range(2)}
    site.pages["/kept.js"] = Answer(headers=JAVASCRIPT | {"Cache-Control": "max-age=60"})
    site.pages["/fresh.js"] = Answer(headers=JAVASCRIPT | {"Cache-Control": "no-store"})
    project.target(pages=rendered())
    project.run()
    assert (site.visits("/kept.js"), site.visits("/fresh.js")) == (1, 2)


def test_a_failed_render_is_retried_and_trace_gives_its_screenshot_unless_it_shows_a_secret(
    project, site, tmp_path, monkeypatch
):
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "open-sesame")
    site.pages |= {"/": index(range(2)), "/plants/0": "<h1>Sold out</h1>", "/plants/1": "Key: open-sesame"}
    pages = rendered() + 'actions = [{ fill = "body", text = "It takes none" }]'
    project.target(pages=pages, headers='{ X-Key = { secret = "key" } }', retry="attempts = 2")
    project.run(expect=3)
    assert project.endings()["/plants/0"] == ("dead", "render", 2)
    project("trace", f"{site.url}/plants/0", "--screenshot", str(tmp_path / "0.png"))
    assert (tmp_path / "0.png").read_bytes().startswith(PNG)
    assert "<h1>Sold out</h1>" in project("trace", f"{site.url}/plants/0", "--body").out
    refused = project("trace", f"{site.url}/plants/1", "--screenshot", str(tmp_path / "1.png"), expect=1)
    assert "no screenshot" in refused.err and not (tmp_path / "1.png").exists()


def test_a_long_url_in_a_failure_is_not_cut_in_the_middle_of_a_secret(project, site, monkeypatch):
    secret = "sesame" + "0123456789" * 30
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", secret)
    site.pages |= {"/plant": after(f"/data?key={secret}"), f"/data?key={secret}": Answer(status=500)}
    pages, headers = rendered().replace('wait_for = "b"', ""), '{ X-Key = { secret = "key" } }'
    project.target(pages=pages, start=ONE_PLANT, headers=headers, retry="attempts = 1")
    said = project.run(expect=3).said
    assert f"{site.url}/data?" in said and "sesame" not in said


def test_try_renders_a_page_as_a_run_would(project, site):
    site.pages |= {"/plain": plant(1), "/drawn": scripted(plant(2))}
    project.target(pages=rendered("auto"))
    assert "as rendered" not in project("try", "plants", f"{site.url}/plain", "--page", "plant").out
    drawn = project("try", "plants", f"{site.url}/drawn", "--page", "plant").out
    assert "as rendered" in drawn and "Plant 2" in drawn
    assert "--page" in project("try", "plants", f"{site.url}/drawn", expect=2).err


def test_a_full_renderer_costs_no_attempt(project, site, renderer, monkeypatch):
    monkeypatch.setattr(browsing, "WAIT_FOR_A_BROWSER", 0)
    site.pages |= {"/other": (held := Held("<p>")), "/plant": scripted(plant(1))}
    project.target(pages=rendered(), start=ONE_PLANT, retry="attempts = 1")
    order = browsing.renderer.render

    def turned_away_once(*arguments):
        try:
            return order(*arguments)
        finally:
            held.released.set()

    monkeypatch.setattr(browsing.renderer, "render", turned_away_once)
    with ThreadPoolExecutor() as threads:
        threads.submit(renderer.render, f"{site.url}/other", steps={"wait_for": "p"})
        assert held.asked.wait(60)
        project.run()
    (job,) = project.jobs().values()
    (trace,) = project("trace", job["id"], "--json").rows
    assert "handed back" in [step["note"] for step in trace["transitions"]]
    assert (job["state"], job["attempts"]) == ("done", 1)


def test_killing_chromium_and_then_the_runner_in_mid_page_loses_nothing_and_leaves_no_process(
    workspace, site, monkeypatch
):
    monkeypatch.setenv("SCRAPELINE_BROWSERS", "1")
    grow(site, 2)
    site.pages["/plants/1"] = after("/data")
    first, second = Held(), Held()
    site.pages["/data"] = lambda seen: in_turn(first, second, lambda _: "")(seen)(seen)
    workspace.target(pages=rendered())
    run = workspace.spawn("run", "plants")
    assert first.asked.wait(60)
    (browser,) = chromiums(run.pid)
    browser.kill()
    assert second.asked.wait(60)
    processes = descendants(run.pid)
    run.kill()
    wait_until_gone(processes)
    for held in (first, second):
        held.released.set()

    workspace.run()
    assert workspace.codes() == [0, 1]
    (trace,) = workspace("trace", workspace.jobs()["/plants/1"]["id"], "--json").rows
    assert {"render", "crashed"} <= {step["note"] for step in trace["transitions"]}


def test_without_the_extra_a_plain_target_runs_and_one_that_renders_is_told_what_to_install(workspace, site):
    def run():
        program = "import sys; sys.modules.update(playwright=None, psutil=None)"
        program += "; from scrapeline.cli import main; sys.exit(main())"
        command = [sys.executable, "-c", program, *workspace.options, "run", "plants"]
        return subprocess.run(command, capture_output=True, text=True)

    grow(site, 1)
    workspace.target(pages=rendered("auto"))
    refused = run()
    assert (refused.returncode, site.log) == (2, [])
    assert refused.stderr.startswith("To render pages, install the browser extra")
    assert refused.stderr.count("\n") == 1
    workspace.target()
    assert (run().returncode, workspace.codes()) == (0, [0])


def test_no_frame_worker_spelling_or_overlong_host_gets_past_the_guard(project, site):
    hosts = ("2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "LocalHost.", "a.localhost")
    inner = [f"http://{host}:{site.port}/" for host in hosts]
    overlong = f"http://{'.'.join(['a' * 60] * 20)}.invalid/"
    worker = f"fetch('{site.url}/worker').catch(() => 0).then(() => postMessage(0))"
    markup = f"""<iframe src="{site.url}/frame"></iframe><iframe sandbox srcdoc="<script src={site.url}></script>">
    </iframe><object data="{site.url}/object"></object><script>open('{site.url}/popup')</script>"""
    with Site() as proxy:
        home = "http://shop.test"
        proxy.pages[f"{home}/worker.js"] = Answer(worker, headers=JAVASCRIPT)
        worked = "new Promise(done => new Worker('/worker.js').onmessage = done)"
        fetched = f"{[*inner, overlong]}.map(url => fetch(url))"
        proxy.pages[f"{home}/plant"] = markup + scripted(
            plant(1), after=f"Promise.allSettled([{worked}, ...{fetched}])"
        )
        start, top = ONE_PLANT.replace("{site}", home), "allow_private = false"
        project.target(pages=rendered(), start=start, top=top, proxy=repr(proxy.url))
        project.run()
    assert sorted(proxy.paths) == [f"{home}/{path}" for path in ("plant", "robots.txt", "worker.js")]
    assert (project.codes(), site.log) == ([1], [])
