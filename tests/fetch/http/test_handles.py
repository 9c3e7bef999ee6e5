"""Connections that serve more than one request."""

import signal
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from scrapeline.fetch.http import handles
from scrapeline.fetch.http import transport as transport_module
from scrapeline.fetch.http.request import Peer
from scrapeline.jobs.states import Failure
from tests.support.site import Answer, eventually, free_port
from tests.support.sockets import HELLO, answering, certified, client, failure, send, serving


def still_open(connections):
    return sum(connection.fileno() >= 0 for connection in connections)


@pytest.mark.parametrize("once", [False, True])
def test_a_connection_that_the_server_closed_while_idle_costs_no_failure(once):
    with answering(HELLO) as (url, connections), client() as transport:
        send(transport, url)
        connections[0].shutdown(socket.SHUT_RDWR)
        eventually(lambda: not still_open(connections))
        assert send(transport, url, once=once).body == b"hello"


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("reset", [False, True])
@pytest.mark.parametrize(("method", "body"), [("GET", None), ("POST", b"a=1")])
def test_a_request_on_a_connection_that_proves_dead_goes_again_on_a_new_one(
    tmp_path, secure, reset, method, body
):
    answered = []

    def answer_once(connection):
        answered.append(connection.recv(65536))
        connection.sendall(HELLO)
        connection.recv(65536)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))

    tls, bundle = certified(tmp_path) if secure else (None, None)
    with serving(answer_once, tls) as host, client(bundle) as transport:
        url = f"{'https' if secure else 'http'}://{host}/"
        assert [send(transport, url, method, body).body for _ in range(3)] == [b"hello"] * 3
    assert answered == [answered[0]] * 3 and answered[0].endswith(body or b"\r\n\r\n")


def test_nothing_of_a_request_stays_for_the_next_on_its_connection(site):
    requests = [
        ("GET", "/a", None, {"Cookie": "who=1"}),
        ("GET", "/b", None, {"Cookie": "who=1"}),
        ("GET", "/b", None, {"Cookie": "who=2"}),
        ("GET", "/b", None, {}),
        ("POST", "/b", b"n=1", {}),
        ("POST", "/b", b"n=2", {}),
        ("POST", "/b", None, {}),
        ("GET", "/a", None, {}),
    ]
    with client() as transport:
        for method, path, body, headers in requests:
            send(transport, site.url + path, method, body, headers=headers)
    sent = [(method, path, body or b"", headers.get("Cookie")) for method, path, body, headers in requests]
    assert [(seen.method, seen.path, seen.body, seen.headers.get("Cookie")) for seen in site.log] == sent


def test_a_request_that_a_new_connection_drops_is_not_repeated():
    asked = []
    with serving(lambda connection: asked.append(connection.recv(65536))) as host, client() as transport:
        assert failure(transport, f"http://{host}/", method="POST").failure is Failure.CONNECTION
    assert len(asked) == 1


def test_a_guarded_client_is_not_given_the_connection_of_an_unguarded_one(site):
    url = f"http://shop.test:{site.port}/"
    with client() as unguarded, client(allow_private=False) as guarded:
        send(unguarded, url)
        assert (failure(guarded, url).failure, len(site.log)) == (Failure.POLICY, 1)


def test_a_name_is_looked_up_for_each_connection_and_not_for_each_request(site):
    url, answers = f"http://shop.test:{site.port}", [["127.0.0.1"], ["127.0.0.2"], []]
    site.pages["/last"] = Answer(headers={"Connection": "close"})
    with client(resolver=lambda name: answers.pop(0)) as transport:
        assert [send(transport, url + path).status for path in ("/", "/", "/last")] == [404, 404, 200]
        assert failure(transport, url + "/").failure is Failure.CONNECTION
        assert "has no address" in failure(transport, url + "/").detail


def test_an_address_that_refuses_is_passed_over_for_the_next(site):
    with client(resolver=lambda name: ["::1", "127.0.0.2", "127.0.0.1"]) as transport:
        assert send(transport, f"http://shop.test:{site.port}/").status == 404


@pytest.mark.parametrize("clients", [1, 12])
def test_idle_connections_are_bounded_over_all_clients_and_end_with_them(monkeypatch, clients):
    monkeypatch.setattr(handles, "MOST_IDLE", 4)
    monkeypatch.setattr(handles.POOL, "_idle", [])
    with answering(HELLO) as (url, connections):
        with ExitStack() as stack:
            transports = [stack.enter_context(client()) for _ in range(clients)]
            for number in range(12):
                send(transports[number % clients], url.replace("127.0.0.1", f"shop{number}.test"))
            eventually(lambda: still_open(connections) == 4)
        eventually(lambda: not still_open(connections))


def test_each_of_many_threads_gets_its_own_answer(site):
    site.pages["/"] = lambda seen: seen.body
    bodies = [b"%d" % number * 1000 for number in range(200)]
    with client() as transport, ThreadPoolExecutor(16) as threads:
        assert (
            list(threads.map(lambda body: send(transport, site.url + "/", "POST", body).body, bodies))
            == bodies
        )


FORKING = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))
from tests.support.sockets import client, send
with client() as transport:
    assert resource.getrlimit(resource.RLIMIT_NOFILE) == (1000, 1000)
    send(transport, sys.argv[1])
    if not os.fork():
        send(transport, sys.argv[1])
        transport.close()
        os._exit(0)
    assert os.wait()[1] == 0
    send(transport, sys.argv[1])
"""


@pytest.mark.slow
def test_a_process_raises_its_limit_of_files_and_its_forked_child_opens_its_own_connection():
    with answering(HELLO) as (url, connections):
        subprocess.run([sys.executable, "-c", FORKING, url], check=True)
    assert len(connections) == 2


INTERRUPTED = """
import signal, sys
from tests.support.sockets import client, send
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with client() as transport:
        send(transport, sys.argv[1], timeout=200)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.slow
def test_ctrl_c_ends_a_request_that_the_main_thread_waits_for():
    with answering(b"") as (url, connections):
        process = subprocess.Popen([sys.executable, "-c", INTERRUPTED, url], stderr=subprocess.PIPE)
        eventually(lambda: connections)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 130)


def test_an_address_that_libcurl_finds_by_itself_is_not_connected_to(site, monkeypatch):
    # The vetted address is pinned for another port, so libcurl takes `localhost` for what it usually is.
    monkeypatch.setattr(transport_module, "peer_of", lambda route: Peer("localhost", free_port()))
    with client(resolver=lambda name: ["127.0.0.2"]) as transport:
        assert (failure(transport, f"http://localhost:{site.port}/").failure, site.log) == (
            Failure.CONNECTION,
            [],
        )
