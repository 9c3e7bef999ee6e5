"""One request over a real socket."""

import gzip
import itertools
import ssl
import threading
import time

import brotli
import pytest
import trustme
from multidict import CIMultiDict

from scrapeline.fetch.credentials import Outgoing
from scrapeline.fetch.errors import FetchFailure
from scrapeline.fetch.http.guard import AddressGuard, is_public
from scrapeline.fetch.http.transport import Transport
from scrapeline.jobs.states import Failure
from scrapeline.ports import Clock
from tests.support.site import Answer, Raw, Site, free_port
from tests.support.sockets import client


def get(url, *, guard=None, ca_bundle=None, timeout=20, max_size=100_000):
    transport = Transport(guard or AddressGuard(allow_private=True), Clock(), ca_bundle=ca_bundle)
    try:
        return transport.send(
            url, Outgoing(url, CIMultiDict()), proxy=None, timeout=timeout, max_size=max_size
        )
    finally:
        transport.close()


def failure_of(url, **options):
    with pytest.raises(FetchFailure) as raised:
        get(url, **options)
    return raised.value


def dripping(opening):
    yield opening
    for _ in range(600):
        time.sleep(0.05)
        yield b"x"


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_deadline_covers_headers_and_bodies_that_drip(site, opening):
    site.pages["/"] = Raw(dripping(opening))
    assert failure_of(site.url + "/", timeout=0.4).failure is Failure.TIMEOUT


def test_the_deadline_covers_a_look_up_that_hangs():
    released = threading.Event()
    guard = AddressGuard(allow_private=True, resolver=lambda name: released.wait(30) and [])
    assert failure_of("http://slow.example/", guard=guard, timeout=0.2).failure is Failure.TIMEOUT
    released.set()


@pytest.mark.parametrize(
    "wire",
    [
        b"",
        b"no status line\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\nshort",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nshort\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nshort\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n-5\r\nshort\r\n0\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 5\r\n\r\nshort",
        b"HTTP/1.1 200 OK\r\nContent-Type: te",
        b"HTTP/1.1 103 Early Hints\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nnot gzip",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(range(256)) * 9)[:-30],
        b"HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n" + brotli.compress(bytes(range(256)) * 9)[:-30],
    ],
)
def test_an_answer_that_is_not_whole_is_a_connection_failure(site, wire):
    site.pages["/"] = Raw(wire)
    assert failure_of(site.url + "/").failure is Failure.CONNECTION


def test_a_reply_says_how_long_its_host_took_to_begin(site):
    site.pages["/slow"] = Answer(after=0.2)
    request = Outgoing(url := f"{site.url}/slow", CIMultiDict())
    with client() as transport:
        replies = [transport.send(url, request, proxy=None, timeout=20, max_size=1000) for _ in range(2)]
    assert all(0.1 < reply.host_seconds <= reply.latency for reply in replies)


def test_a_refused_connection_is_a_connection_failure():
    assert failure_of(f"http://127.0.0.1:{free_port()}/").failure is Failure.CONNECTION


def zstd(content):
    from scrapeline.extract.captures.unpacking import zstd

    return zstd.compress(content)


def raw_deflate(content):
    return gzip.compress(content)[10:-8]


CODINGS = [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd), ("deflate", raw_deflate)]


@pytest.mark.parametrize(
    ("coding", "pack"), [*CODINGS, ("gzip, br", lambda body: brotli.compress(gzip.compress(body)))]
)
def test_a_packed_body_is_unpacked_and_a_bomb_stops_at_the_limit(site, coding, pack):
    site.pages["/small"] = Answer(pack(b"hello"), headers={"Content-Encoding": coding})
    site.pages["/bomb"] = Answer(pack(bytes(3_000_000)), headers={"Content-Encoding": coding})
    small, bomb = get(site.url + "/small"), get(site.url + "/bomb")
    assert (small.capture.body, small.cut) == (b"hello", False)
    assert (len(bomb.capture.body), bomb.cut) == (100_000, True)


@pytest.mark.parametrize("coding", ["identity", "utf-8", "none"])
def test_a_coding_that_is_none_is_passed_over_as_a_browser_would(site, coding):
    site.pages["/"] = Answer("hello", headers={"Content-Encoding": coding})
    assert get(site.url + "/").capture.body == b"hello"


def test_an_endless_body_is_cut_off(site):
    site.pages["/"] = Raw(
        itertools.chain([b"HTTP/1.1 200 OK\r\n\r\n"], itertools.repeat(b"x" * 65536, 10_000))
    )
    assert get(site.url + "/").cut


def test_a_url_is_requested_as_it_was_written(site):
    path = "/a%2fb/%7Ec|d?sig=%aB%2b&list[]=1&bare%"
    get(site.url + path)
    assert site.paths == [path]


def test_a_private_authority_is_trusted_only_through_the_bundle(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls=context) as secure:
        secure.pages["/"] = "hello"
        assert "fetch.ca_bundle" in failure_of(secure.url + "/").detail
        assert get(secure.url + "/", ca_bundle=str(tmp_path / "ca.pem")).capture.body == b"hello"


def test_a_name_that_resolves_to_a_private_address_is_never_connected_to(site):
    guard = AddressGuard(allow_private=False, resolver=lambda name: ["127.0.0.1"])
    failed = failure_of(f"http://innocent.example:{site.port}/", guard=guard)
    assert (failed.failure, site.log) == (Failure.POLICY, [])
    assert "allow_private" in failed.detail


def test_the_address_that_was_vetted_is_the_one_connected_to(site):
    look_ups = []
    guard = AddressGuard(allow_private=True, resolver=lambda name: look_ups.append(name) or ["127.0.0.1"])
    get(f"http://shop.example:{site.port}/", guard=guard)
    assert (look_ups, site.log[0].headers["Host"]) == (["shop.example"], f"shop.example:{site.port}")


def test_of_mixed_addresses_only_the_public_ones_are_kept():
    assert AddressGuard(allow_private=False).vet("a.example", ["10.0.0.1", "8.8.8.8", "::1"]) == ["8.8.8.8"]


@pytest.mark.parametrize(
    "address",
    "0.0.0.0 10.1.2.3 100.64.0.1 127.8.8.8 169.254.169.254 172.16.0.1 192.0.0.8 192.168.1.1 224.0.0.1 "  # noqa: SIM905
    "255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00:ec2::254 fe80::1 "
    "fec0::1 ff02::1".split(),
)
def test_no_spelling_makes_an_inner_address_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_a_public_address_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize("name", ["localhost", "app.localhost.", "10.0.0.1", "::1"])
def test_what_is_private_on_its_face_is_refused_through_a_proxy_too(name):
    with pytest.raises(FetchFailure, match="allow_private"):
        AddressGuard(allow_private=False).vet_unresolved(name)
