"""Makes one request with libcurl, within a deadline and a size limit. It follows no redirect."""

import os
import socket
import threading
import time
from contextlib import suppress
from ipaddress import ip_address
from math import inf
from typing import Any, NamedTuple

import certifi
import pycurl

from scrapeline.extract.captures import Capture, unpack
from scrapeline.extract.urls import hostname_of, origin_of
from scrapeline.fetch.credentials import Outgoing
from scrapeline.fetch.errors import FetchFailure
from scrapeline.fetch.http.curl_errors import OUT_OF_TIME, classify
from scrapeline.fetch.http.framing import option_to_pass_over, pass_over
from scrapeline.fetch.http.guard import AddressGuard
from scrapeline.fetch.http.handles import POOL, Handle, Route, raise_open_files_limit
from scrapeline.fetch.http.request import peer_of, set_path, set_request
from scrapeline.fetch.http.response import Response
from scrapeline.jobs.states import Failure
from scrapeline.ports import Clock


class Reply(NamedTuple):
    capture: Capture
    cut: bool
    """The body went on past the size limit, and the capture holds only its beginning."""
    latency: float
    """Until the headers had come."""
    host_seconds: float = inf
    """From the request to the answer's first byte. libcurl measures it, so it has no wait for the GIL in it."""


class _Sending(NamedTuple):
    url: str
    outgoing: Outgoing
    proxy: str | None
    deadline: float
    """On the monotonic clock."""
    max_size: int
    once: bool
    passed_over: int | None = None


class Transport:
    """Thread-safe."""

    def __init__(self, guard: AddressGuard, clock: Clock, *, ca_bundle: str | None) -> None:
        self._guard, self._clock, self._ca_bundle = guard, clock, ca_bundle or certifi.where()
        raise_open_files_limit()

    def send(
        self,
        url: str,
        outgoing: Outgoing,
        *,
        proxy: str | None,
        timeout: float,
        max_size: int,
        once: bool = False,
    ) -> Reply:
        """The capture is of `url`, which has none of the secrets that the request's own URL may have.

        Unless `once`, the request goes again if a reused connection closes with no answer. So does a GET whose
        answer has a header that libcurl refuses, and can be told to pass over.
        """
        if proxy:
            self._guard.vet_unresolved(hostname_of(url).strip("[]"))
        sending = _Sending(url, outgoing, proxy, time.monotonic() + timeout, max_size, once)
        try:
            return self._send(sending)
        except FetchFailure as failed:
            if once or outgoing.method != "GET" or not (option := option_to_pass_over(failed.detail)):
                raise
        # The body may now have no end but the connection's.
        outgoing = outgoing._replace(headers=outgoing.headers.copy())
        outgoing.headers["Connection"] = "close"
        return self._send(sending._replace(outgoing=outgoing, passed_over=option))

    def close(self) -> None:
        POOL.close(self)

    def _send(self, sending: _Sending) -> Reply:
        began, requested_at, outgoing = time.monotonic(), self._clock.now(), sending.outgoing
        response = Response(outgoing.method, sending.max_size, sending.passed_over)
        handle = POOL.take(self, Route(origin_of(outgoing.url), sending.proxy))
        try:
            self._set_up(handle, sending)
            failure = self._exchange(handle, response, sending)
            if response.head_ended_at is None:
                raise failure or ValueError("the headers break off")
            body, cut = unpack(response.packed_body(failure), response.content_encoding, sending.max_size)
        except BaseException as error:
            handle.curl.close()  # Its connection may hold the rest of an answer.
            if isinstance(error, TimeoutError):
                raise FetchFailure(Failure.TIMEOUT, OUT_OF_TIME) from error
            if isinstance(error, OSError | ValueError):
                raise FetchFailure(Failure.CONNECTION, f"No whole answer: {error}") from error
            raise
        info = handle.curl.getinfo
        status = info(pycurl.RESPONSE_CODE)
        host_seconds = max(info(pycurl.STARTTRANSFER_TIME) - info(pycurl.PRETRANSFER_TIME), 0.0)
        if outgoing.body or response.has_unread_pieces:
            handle.reset()
        POOL.give_back(handle)
        capture = Capture(sending.url, status, response.headers, body, requested_at)
        return Reply(capture, cut, response.head_ended_at - began, host_seconds)

    def _set_up(self, handle: Handle, sending: _Sending) -> None:
        curl, outgoing = handle.curl, sending.outgoing
        on_main_thread = threading.current_thread() is threading.main_thread()
        headers = list(outgoing.headers.items())
        wanted = outgoing.method, headers, outgoing.body, sending.passed_over, on_main_thread
        if handle.set_up_for == wanted:
            set_path(curl, outgoing, handle.route)
            return
        handle.reset()
        set_request(curl, outgoing, handle.route)
        self._set_connection(curl)
        if sending.passed_over:
            pass_over(curl, sending.passed_over)
        if on_main_thread:
            # Python sees Ctrl-C only while its own code runs.
            curl.setopt(pycurl.XFERINFOFUNCTION, lambda *_progress: None)
            curl.setopt(pycurl.NOPROGRESS, False)
        handle.set_up_for = wanted

    def _exchange(self, handle: Handle, response: Response, sending: _Sending) -> FetchFailure | None:
        """Tries the handle's open connection first. A name is looked up and vetted for each new one."""
        if handle.addresses:
            failure = _perform(handle, response, sending.deadline, may_connect=False)
            if not response.needed_a_connection:
                return failure
            if sending.once and response.was_dropped:
                return FetchFailure(Failure.CONNECTION, "The site closed the connection with no answer.")
        name, timeout = peer_of(handle.route).name, sending.deadline - time.monotonic()
        handle.addresses = self._look_up(name, timeout, is_proxy=bool(handle.route.proxy))
        return _perform(handle, response, sending.deadline, may_connect=True)

    def _look_up(self, name: str, timeout: float, *, is_proxy: bool) -> list[str]:
        if not is_proxy:
            return self._guard.vet(name, self._guard.resolve(name, timeout))
        try:
            # A proxy is the user's own choice, and is often on a private address.
            return self._guard.resolve(name, timeout)
        except OSError as error:
            raise FetchFailure(Failure.PROXY, f"The proxy cannot be reached: {error}") from error

    def _set_connection(self, curl: pycurl.Curl) -> None:
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        # A handle makes one request at a time, so HTTP/2 would only cost more, and refuse more responses.
        curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        curl.setopt(pycurl.CAINFO, os.fsencode(self._ca_bundle))
        curl.setopt(pycurl.PROXY_CAINFO, os.fsencode(self._ca_bundle))
        # A resumed TLS session would tell a site that requests through two proxies are one client's.
        curl.setopt(pycurl.SSL_SESSIONID_CACHE, False)
        curl.setopt(pycurl.MAXCONNECTS, 1)
        curl.setopt(pycurl.NOSIGNAL, True)


def _perform(
    handle: Handle, response: Response, deadline: float, *, may_connect: bool
) -> FetchFailure | None:
    def open_socket(_purpose: int, to: Any) -> socket.socket | int:
        response.was_dropped |= response.is_requested
        response.needed_a_connection, response.is_requested = True, False
        # The guard must hold even if libcurl finds an address in some other way.
        if may_connect and ip_address(to.addr[0]) in map(ip_address, handle.addresses):
            with suppress(OSError):  # As on a machine without IPv6. libcurl then tries the next address.
                return socket.socket(to.family, to.socktype, to.protocol)
        return pycurl.SOCKET_BAD

    curl = handle.curl
    if may_connect:
        # They stand for every name from now on, so that libcurl looks none up itself.
        listed = ",".join(f"[{ip}]" if ":" in ip else ip for ip in handle.addresses)
        curl.setopt(pycurl.RESOLVE, [f"*:{peer_of(handle.route).port}:{listed}"])
    # A handle that has served another route may still hold a connection from before that.
    curl.setopt(pycurl.FRESH_CONNECT, may_connect)
    curl.setopt(pycurl.OPENSOCKETFUNCTION, open_socket)
    curl.setopt(pycurl.TIMEOUT_MS, max(round((deadline - time.monotonic()) * 1000), 1))  # 0 is no limit.
    response.listen_to(curl)
    try:
        curl.perform()
    except pycurl.error as error:
        return classify(error, handle, response)
    return classify(None, handle, response)
