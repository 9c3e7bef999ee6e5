"""Sends one webhook, signed by the Standard Webhooks scheme."""

import base64
import binascii
import hmac
import ssl
import time
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

import certifi
import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import ConnectTimeoutError
from urllib3.util import create_urllib3_context

from scrapeline.errors import ScrapelineError
from scrapeline.extract.urls import host_of
from scrapeline.fetch.errors import FetchFailure
from scrapeline.fetch.http import AddressGuard, call_within
from scrapeline.ports import Clock
from scrapeline.version import VERSION

TIMEOUT = 15.0
_KEY_PREFIX = "whsec_"


class Undelivered(ScrapelineError):
    pass


def post(url: str, keys: str, id: str, body: bytes, guard: AddressGuard, clock: Clock) -> None:
    """`keys` may hold several, apart by spaces, while one is being replaced. No redirect is followed."""
    url, timestamp = url.partition("#")[0], str(int(clock.now()))
    signed = f"{id}.{timestamp}.".encode() + body
    signatures = (
        base64.b64encode(hmac.digest(_bytes_of(key), signed, "sha256")).decode() for key in keys.split()
    )
    headers = {
        "Host": host_of(url),
        "Content-Type": "application/json",
        "User-Agent": f"scrapeline/{VERSION}",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }
    try:
        # A timeout in requests counts for each read, so a receiver that drips bytes would never reach it.
        status = call_within(TIMEOUT, lambda: _send(url, headers, body, guard))
    except FetchFailure as failed:
        raise Undelivered(failed.detail) from None
    except (TimeoutError, requests.Timeout):
        raise Undelivered(f"No whole answer within {TIMEOUT:g} s.") from None
    except (OSError, ValueError) as error:
        raise Undelivered(f"No whole answer: {first_cause(error)}") from None
    if not 200 <= status < 300:
        raise Undelivered(f"The receiver answered HTTP {status}.")


def _send(url: str, headers: dict[str, str], body: bytes, guard: AddressGuard) -> int:
    """Tries the vetted addresses until one accepts the connection, and gives the status of its answer."""
    deadline, name = time.monotonic() + TIMEOUT, urlsplit(url).hostname or ""
    request = requests.Request("POST", url, headers, data=body).prepare()
    request.url = url  # Preparing has encoded it anew, which breaks a signed URL.
    *others, last = guard.vet(name, guard.resolve(name, TIMEOUT))
    for address in others:
        try:
            # An address that never answers must leave time for the next.
            return _send_to(address, request, (deadline - time.monotonic()) / 3)
        except requests.ConnectionError as error:
            if not isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError):  # Or refused.
                raise
    return _send_to(last, request, deadline - time.monotonic())


def _send_to(address: str, request: requests.PreparedRequest, connect_timeout: float) -> int:
    # With no session, neither a proxy variable nor .netrc applies. The answer's body is not read.
    with (
        closing(_PinnedAdapter(address)) as adapter,
        adapter.send(request, stream=True, timeout=(connect_timeout, TIMEOUT)) as response,
    ):
        return response.status_code


class _PinnedAdapter(HTTPAdapter):
    """Connects to one address, whatever the URL's host resolves to, and checks the certificate for that host."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self._address = address

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        peer, options = super().build_connection_pool_key_attributes(request, verify, cert)
        tls = {"server_hostname": peer["host"], "ssl_context": _tls()} if peer["scheme"] == "https" else {}
        return {**peer, "host": self._address}, {**options, **tls}


def _tls() -> ssl.SSLContext:
    """With libcurl's ciphers and checks. Python's own leave out RSA key exchange, and differ by version."""
    context = create_urllib3_context(ciphers="DEFAULT:@SECLEVEL=2")
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(certifi.where())
    return context


def first_cause(error: BaseException) -> BaseException:
    """The errors that requests wraps around it quote the URL's path, which may hold a token."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _bytes_of(key: str) -> bytes:
    encoded = key.removeprefix(_KEY_PREFIX)
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        raise Undelivered(
            f"The signing key is not base64. Make one with: echo {_KEY_PREFIX}$(openssl rand -base64 32)"
        ) from None
