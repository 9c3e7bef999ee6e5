"""No way of making a request leads to a private address. Names and routes are the test's own."""

import ipaddress
import socket
from functools import partial

import pycurl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapeline.fetch.http.guard import is_public
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.deliver import deliveries, lines
from scrapeline.stages.publish.pending import publish_and_deliver
from tests.support.scraping import crawl
from tests.support.site import Answer, moved
from tests.support.sockets import client, failure

PUBLIC, PRIVATE = "1.2.3.4", "10.0.0.1"
GUARDED = 'allow_private = false\nhosts = ["shop.test", "inner.test"]'
PAGES = """
[pages.page]
follow = { css = "a", page = "page" }
fields.files = { css = "img", type = "file", many = true }
"""
SPELLINGS = (
    *(
        "10.0.0.1",
        "10.1",
        "167772161",
        "0xa000001",
        "012.0.0.01",
        "10.0.0.1.",
        "%31%30.0.0.1",
        "１０。０。０。１",
    ),
    *("0", "127.1", "169.254.169.254", "168.63.129.16", "shop.test@10.0.0.2", "10.0.0.3\\@shop.test"),
    *("[::1]", "[::]", "[::ffff:a00:1]", "[64:ff9b::10.0.0.1]", "[2002:a00:1::]", "[fd00:ec2::254]"),
    *("LocalHost.", "a.localhost", "metadata.google.internal", "printer.local"),
)


class Network:
    """The one public address leads to the test's site. Any other is noted, and no packet is sent."""

    def __init__(self):
        self.answers, self.intrusions = {"shop.test": [PUBLIC]}, []

    def look_up(self, name, port, *_, **__):
        try:
            address = str(ipaddress.ip_address(name))
        except ValueError:
            answers = self.answers.get(name, [PRIVATE])
            address = answers.pop(0) if len(answers) > 1 else answers[0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))]


@pytest.fixture
def network(site, monkeypatch):
    network, really_connect = Network(), socket.socket.connect

    def connect(sock, address):
        if address[0] != PUBLIC:
            network.intrusions.append(address[0])
            raise ConnectionRefusedError
        really_connect(sock, ("127.0.0.1", site.port))

    def open_socket(ours, purpose, to):
        """libcurl connects in C, past Python's `connect`. So it only ever gets a socket that is connected."""
        if (sock := ours(purpose, to)) == pycurl.SOCKET_BAD:
            return sock
        try:
            connect(sock, to.addr)
        except OSError:
            sock.close()
            return pycurl.SOCKET_BAD
        return sock

    class Curl(pycurl.Curl):
        def setopt(self, option, value):
            if option == pycurl.OPENSOCKETFUNCTION:
                self.opener = value
            else:
                super().setopt(option, value)

        def perform(self):
            super().setopt(pycurl.OPENSOCKETFUNCTION, partial(open_socket, self.opener))
            super().setopt(pycurl.SOCKOPTFUNCTION, lambda *_: pycurl.SOCKOPT_ALREADY_CONNECTED)
            super().perform()

    monkeypatch.setattr(pycurl, "Curl", Curl)
    # Shown on loopback first: were libcurl to get round this, the tests would aim at real addresses.
    with client() as transport:
        assert failure(transport, site.url + "/").failure == "connection"
    assert (network.intrusions, site.log) == (["127.0.0.1"], [])
    network.intrusions.clear()
    monkeypatch.setattr(socket, "getaddrinfo", network.look_up)
    monkeypatch.setattr(socket.socket, "connect", connect)
    return network


def refused(rig):
    return {url for url, job in rig.jobs().items() if job.failure == "policy" and "private" in job.detail}


def test_the_network_notices_a_request_that_the_target_allows(local_rig, network):
    crawl(local_rig, PAGES, '"http://inner.test/"', retry="attempts = 1")
    assert network.intrusions == [PRIVATE]


@pytest.mark.parametrize("proxy", [{}, {"proxy": '"http://shop.test:3128"'}], ids=["directly", "by proxy"])
def test_no_spelling_of_an_address_is_reached_by_a_file_or_its_redirect(local_rig, site, network, proxy):
    origin = "http://shop.test" if proxy else ""
    hops = {f"/{number}": f"http://{host}/{number}" for number, host in enumerate(SPELLINGS)}
    site.pages |= {origin + path: moved(url.encode().decode("latin-1")) for path, url in hops.items()}
    site.pages[origin + "/"] = "".join(f'<img src="{path}"><img src="{url}">' for path, url in hops.items())
    crawl(local_rig, PAGES, '"http://shop.test/"', top=GUARDED, **proxy)
    assert len(refused(local_rig)) == 2 * len(SPELLINGS)
    assert network.intrusions == []
    assert {seen.headers["Host"] for seen in site.log} == {"shop.test"}


def test_links_redirects_robots_and_sitemaps_lead_nowhere_private(local_rig, site, network):
    site.pages |= {
        "/robots.txt": moved("http://inner.test/robots.txt"),
        "/": '<a href="//inner.test/link"></a><a href="/redirect"></a>',
        "/redirect": moved("http://inner.test/"),
        "/map": "<urlset><url><loc>//inner.test/page</loc></url>"
        "<sitemap><loc>//inner.test/map</loc></sitemap></urlset>",
    }
    start = '"http://shop.test/", "http://inner.test/start", { sitemap = "http://shop.test/map" }'
    crawl(local_rig, PAGES, start, top=GUARDED)
    inner = {f"http://inner.test/{path}" for path in ("start", "link", "page", "map")}
    assert (refused(local_rig), network.intrusions) == ({*inner, "http://shop.test/redirect"}, [])


def test_a_login_form_cannot_send_the_password_to_a_private_address(local_rig, site, network):
    site.pages |= {"/login": '<form action="//inner.test/"></form>', "/": Answer(status=401)}
    session = '[session]\nlogin = { url = "http://shop.test/login", from_form = "form", form.user = "ann" }\n'
    crawl(local_rig, session + PAGES, '"http://shop.test/"', top=GUARDED)
    assert "private address" in local_rig.state().paused
    assert network.intrusions == []


@pytest.mark.parametrize("public_answers", [1, 2])
def test_a_name_that_turns_private_between_look_ups_is_refused(local_rig, site, network, public_answers):
    closing = {"Connection": "close"}
    site.pages["/robots.txt"] = Answer(status=404, headers=closing)
    site.pages["/"] = Answer(status=302, headers=closing | {"Location": "/next"})
    network.answers["shop.test"] = [PUBLIC] * public_answers + [PRIVATE]
    crawl(local_rig, PAGES, '"http://shop.test/"', top=GUARDED)
    assert (refused(local_rig), network.intrusions) == ({"http://shop.test/"}, [])
    assert len(site.log) == public_answers


@pytest.mark.parametrize(
    ("url", "error"),
    [("inner.test/", "private"), ("0xa.1/", "private"), ("shop.test/hook#part", "HTTP 307")],
)
def test_a_webhook_reaches_no_private_address_and_follows_no_redirect(
    local_rig, site, network, monkeypatch, url, error
):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "c2VzYW1lIHNlc2FtZQ==")
    monkeypatch.setattr(lines, "_WAITED_OUT", 0.0)
    site.pages |= {"/": "<p>", "/hook": moved("http://inner.test/", 307)}
    hook = f'[webhook]\nurl = "http://{url}"\nsigning_key.secret = "hook"\n'
    crawl(local_rig, hook + PAGES, '"http://shop.test/"', top=GUARDED)
    publish_and_deliver(local_rig.worker(), "plants", Deadline())
    (waiting,) = deliveries.undelivered(local_rig.worker(), "plants").values()
    assert (error in waiting.error, network.intrusions) == (True, [])


INNER_NETWORKS = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12"),
    *("192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3"),
)


@given(st.one_of([st.ip_addresses(network=network) for network in INNER_NETWORKS]))
def test_an_inner_address_stays_inner_inside_any_ipv6_address(address):
    halves = f"{int(address) >> 16:x}:{int(address) & 0xFFFF:x}"
    teredo = f"2001:0:102:304::{int(address) >> 16 ^ 0xFFFF:x}:{~int(address) & 0xFFFF:x}"
    prefixes = ("::", "::ffff:", "::ffff:0:", "64:ff9b::", "64:ff9b:1::")
    forms = [str(address), f"2002:{halves}::1", teredo, *(prefix + halves for prefix in prefixes)]
    assert list(filter(is_public, forms)) == []
