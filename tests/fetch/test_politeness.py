"""What a site sees of us."""

import shutil
import ssl
import subprocess
from contextlib import ExitStack, suppress
from socket import create_connection

import pytest
import trustme

from tests.support.nursery import PAGE_TYPES, grow, index, plant
from tests.support.site import Answer, Site, eventually, free_port, in_turn, moved


def is_paced(site, gap, requests):
    """Counts from robots.txt, because a request that arrives late looks too close to the next one."""
    return all(at - site.log[0].at >= gap * before for before, at in enumerate(site.times[:requests]))


def test_the_user_agent_is_honest_and_has_the_contact(workspace, site):
    grow(site, 1)
    workspace.target(contact='"data@example.com"')
    workspace.run()
    (agent,) = {seen.headers["User-Agent"] for seen in site.log}
    assert agent.startswith("scrapeline/")
    assert "data@example.com" in agent


def test_redirects_are_paced_and_checked_against_robots_like_any_request(workspace, site):
    site.pages.update({f"/{hop}": moved(f"/{hop + 1}") for hop in range(9)})
    site.pages["/robots.txt"] = "User-agent: scrapeline\nDisallow: /6\nCrawl-delay: 0.3"
    workspace.target(start='"{site}/0"')
    workspace.run(expect=3)
    assert (site.paths, workspace.endings()["/0"][:2]) == (
        [f"/{hop}" for hop in range(6)],
        ("skipped", "robots"),
    )
    assert is_paced(site, 0.28, requests=6)


def test_nothing_is_requested_while_robots_fails_and_a_4xx_allows_everything(workspace, site):
    grow(site, 1)
    site.pages["/robots.txt"] = Answer(status=500)
    workspace.target()
    workspace.run(expect=3)
    assert (site.paths, workspace.endings()) == ([], {"/": ("dead", "server_error", 3)})
    site.pages["/robots.txt"] = Answer(status=403)
    workspace("dlq", "replay", "plants")
    assert workspace.codes() == [0]


def test_each_run_reads_robots_afresh(workspace, site):
    grow(site, 2)
    site.pages["/robots.txt"] = in_turn("", "User-agent: *\nDisallow: /plants/1")
    workspace.target()
    workspace.run()
    workspace.run()
    assert (site.visits("/robots.txt"), site.visits("/plants/1")) == (2, 1)


def test_robots_is_disregarded_only_with_a_permission_that_the_evidence_shows(workspace, site):
    grow(site, 1)
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    workspace.target(robots_permission='"The site is our own"')
    assert "The site is our own" in workspace.run().said
    (story,) = workspace("trace", workspace.records()[0]["_meta"]["id"], "--json").rows
    assert story["evidence"]["robots_permission"] == "The site is our own"
    assert workspace("status", "--json").rows[0]["robots_permission"] == "The site is our own"


@pytest.mark.slow
def test_retry_after_holds_every_page_of_the_host(workspace, site):
    grow(site, 4)
    site.pages["/plants/0"] = in_turn(Answer(status=503, headers={"Retry-After": "2"}), plant(0))
    site.pages.update({"/": index([0, 1], "/2"), "/2": index([2, 3])})
    workspace.target(concurrency=1)
    workspace.run()
    refused = site.paths.index("/plants/0")
    assert site.times[refused + 1] - site.times[refused] >= 2
    assert workspace("runs", "plants", "--json").rows[0]["fetches"] == {
        "direct": {"ok": 6, "rate_limited": 1}
    }


def test_two_targets_on_one_host_share_the_stricter_rate(workspace, site):
    grow(site, 12)
    workspace.target(rate='"5/s"')
    workspace.target("hasty")
    careful = workspace.spawn("run", "plants")
    eventually(lambda: site.paths)
    workspace.run(name="hasty")
    assert careful.wait() == 0
    assert len(site.paths) == 26 and is_paced(site, 0.19, requests=13)


def test_one_hosts_backlog_does_not_keep_another_waiting(workspace, site):
    with Site("127.0.0.2") as other:
        grow(other, 1)
        for code in range(100):
            site.pages[f"/plants/{code}"] = lambda _, code=code: (
                eventually(lambda: other.paths) and plant(code)
            )
        urls = [*(f"{site.url}/plants/{code}" for code in range(100)), f"{other.url}/plants/0"]
        (workspace.folder / "urls.txt").write_text("\n".join(urls))
        workspace.target(start='{ file = "urls.txt", page = "plant" }')
        workspace.run()
    assert len(site.paths) == 100, "none of them timed out"
    assert sum(at < other.times[0] for at in site.times) <= 4


@pytest.mark.slow
def test_urgent_pages_overtake_a_backlog(workspace, site):
    grow(site, 200)
    site.pages.update({"/": index(range(199)).replace("<li>", '<a rel="next" href="/2"></a><li>', 1)})
    site.pages["/2"] = '<a id="hot" href="/plants/199">New</a>'
    hot = PAGE_TYPES.replace("}]", '}, { css = "#hot", page = "plant", priority = "high" }]', 1)
    workspace.target(pages=hot, rate='"25/s"')
    workspace.run()
    assert site.paths.index("/plants/199") < 170


class Proxies(ExitStack):
    def __init__(self, folder):
        super().__init__()
        assert shutil.which("tinyproxy"), "these tests need tinyproxy; scripts/test installs it"
        self._folder = folder

    def start(self, port=None, settings=""):
        port = port or free_port()
        file = self._folder / f"{port}.conf"
        file.write_text(f'Listen 127.0.0.1\nPort {port}\nViaProxyName "proxy-{port}"\n{settings}\n')
        process = self.enter_context(
            subprocess.Popen(["tinyproxy", "-d", "-c", file], stdout=subprocess.DEVNULL)
        )
        self.callback(process.kill)

        def listens():
            with suppress(OSError), create_connection(("127.0.0.1", port)):
                return True

        eventually(listens)
        return port


@pytest.fixture
def proxies(tmp_path):
    with Proxies(tmp_path) as running:
        yield running


def test_proxies_are_used_in_rotation_and_a_bad_one_costs_no_attempt(workspace, site, proxies):
    grow(site, 12)
    good, bad = [proxies.start(), proxies.start()], free_port()
    urls = [f"http://127.0.0.1:{port}" for port in (bad, *good)]
    workspace.target(proxy=f'{{ group = "dc", urls = {urls} }}', retry="attempts = 1")
    assert "Fetches through proxy group dc: 13 ok, " in workspace.run().out
    assert {seen.headers["Via"].split()[1] for seen in site.log} == {f"proxy-{port}" for port in good}
    assert set(workspace.endings().values()) == {("done", None, 1)}
    assert 1 <= workspace("runs", "plants", "--json").rows[0]["fetches"]["dc"]["proxy"] <= 5


@pytest.mark.slow
def test_a_proxy_outage_spends_no_attempts_and_pauses_the_target_if_it_lasts(workspace, site, proxies):
    grow(site, 3)
    port = free_port()
    workspace.target(proxy=f'"http://127.0.0.1:{port}"', outage='"1s"', retry="attempts = 1")
    assert "every proxy of the group 'default' has failed" in workspace.run(expect=3).out
    assert (workspace.endings(), site.log) == ({"/": ("parked", "proxy", 0)}, [])
    proxies.start(port)
    workspace.target(proxy=f'"http://127.0.0.1:{port}"', retry="attempts = 1")
    workspace("resume", "plants")
    assert workspace.codes() == [0, 1, 2]


@pytest.mark.slow
@pytest.mark.parametrize("secure", [False, True])
def test_a_proxy_that_refuses_the_password_is_a_proxy_failure(workspace, proxies, monkeypatch, secure):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(workspace.folder / "ca.pem")
    port = proxies.start(settings="BasicAuth ann right-word")
    with Site(tls=context if secure else None) as workspace.site:
        grow(workspace.site, 1)
        settings = {"proxy": '{ secret = "proxy" }', "ca_bundle": '"ca.pem"'}
        workspace.target(outage='"100ms"', **settings)
        monkeypatch.setenv("SCRAPELINE_SECRET_PROXY", f"http://ann:wrong-word@127.0.0.1:{port}")
        assert "wrong-word" not in workspace.run(expect=3).said
        assert workspace.endings() == {"/": ("parked", "proxy", 0)}
        workspace.target(**settings)
        monkeypatch.setenv("SCRAPELINE_SECRET_PROXY", f"http://ann:right-word@127.0.0.1:{port}")
        workspace("resume", "plants")
        assert workspace.codes() == [0]
