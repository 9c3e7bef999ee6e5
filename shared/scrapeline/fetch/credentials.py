"""What a target's requests carry: its headers, parameters, bodies and proxies, with their secrets filled in."""

import json
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from multidict import CIMultiDict

from scrapeline.extract.captures import ACCEPT_ENCODING
from scrapeline.fetch.redaction import MARK, Redactor
from scrapeline.fetch.robots import PRODUCT
from scrapeline.ports import MissingSecret, Secrets
from scrapeline.targets import Payload, Secret, Target
from scrapeline.targets.form_format import URL_ENCODED, FormFormat, escaped
from scrapeline.targets.requests import Pairs, pairs_of, with_params
from scrapeline.targets.secrets import fill, secrets_in, template
from scrapeline.version import VERSION


class Outgoing(NamedTuple):
    """A request as it goes on the wire. It may hold secrets, so never store or show it."""

    url: str
    headers: CIMultiDict[str]
    method: str = "GET"
    body: bytes | None = None


class FormSource(NamedTuple):
    """The page that a submitted form came from, and the form's encoding."""

    page_url: str
    format: FormFormat


class Credentials:
    """Builds a target's requests with their secrets filled in.

    The constructor raises `MissingSecret` for a secret that is unset or unusable, before any request is made.
    """

    def __init__(self, target: Target, secrets: Secrets) -> None:
        fetch = target.fetch
        self._values = {name: secrets.get(name) for name in sorted(target.secret_names)}
        self.redactor = Redactor(self._values.values())
        self.proxies = [self._proxy(url) for url in fetch.proxy.urls] if fetch.proxy else []
        self._public_headers = {
            "User-Agent": f"{PRODUCT}/{VERSION}" + (f" (+{fetch.contact})" if fetch.contact else ""),
            "Accept": "text/html,application/xhtml+xml,application/json;q=0.9,*/*;q=0.8",
            "Accept-Encoding": ACCEPT_ENCODING,
        }
        self._headers = tuple((name, template(value)) for name, value in fetch.headers.items())
        self._params = pairs_of(fetch.params)
        written = (*target.start, target.session and target.session.login)
        payloads = [payload for request in written if request and (payload := request.payload())]
        self._secret_params = {name: value for payload in payloads for name, value in payload.secret_params}
        for payload in (Payload(), *payloads):
            self.request("", payload)  # Raises if a secret is not valid in a header.

    @property
    def values(self) -> list[str]:
        return list(self._values.values())

    def public_request(self, url: str) -> Outgoing:
        """A request with none of the target's headers or secrets, for a host that is not the target's."""
        return Outgoing(url, CIMultiDict(self._public_headers))

    def request(
        self,
        url: str,
        payload: Payload,
        *,
        first_hop: bool = True,
        secure: bool = True,
        form_source: FormSource | None = None,
    ) -> Outgoing:
        """Builds a request to one of the target's hosts.

        Parameters go with the first hop only. Pass `secure=False` once a redirect has left https, to omit
        secret headers.
        """
        headers: CIMultiDict[str] = CIMultiDict(self._public_headers)
        if form_source:
            from scrapeline.extract.forms import headers_of_form

            headers.update(headers_of_form(form_source.page_url, url, payload.method))
        if not form_source or payload.form is None:
            content_type, body = self._body(payload)
        elif payload.method == "GET":
            query = form_source.format.query(self._filled(payload.form))
            content_type, body, url = None, None, f"{url.partition('?')[0]}?{query}" if first_hop else url
        else:
            content_type, body = form_source.format.body(self._filled(payload.form))
        if content_type:
            headers["Content-Type"] = content_type
        for name, value in (*self._headers, *payload.headers):
            if secure or not secrets_in(value):
                headers[name] = fill(value, self._header_value)
        params = (*self._params, *payload.secret_params) if first_hop else ()
        if first_hop and MARK in url:
            url = with_params(url, self._filled(self._redacted_params(url)))
        return Outgoing(
            with_params(url, self._filled(params)) if params else url, headers, payload.method, body
        )

    def _redacted_params(self, url: str) -> Pairs:
        """The secret parameters to restore in a URL.

        An API's link to its next page often repeats the key, which was redacted from the capture.
        """
        names = {name for name, value in parse_qsl(urlsplit(url).query) if value == MARK}
        return tuple(param for param in self._secret_params.items() if param[0] in names)

    def _body(self, payload: Payload) -> tuple[str | None, bytes | None]:
        if payload.form is not None and payload.form_format:
            return payload.form_format.body(self._filled(payload.form))
        if payload.form is not None:
            fields = ("=".join(map(escaped, pair)) for pair in self._filled(payload.form))
            return URL_ENCODED, "&".join(fields).encode()
        if payload.json is not None:
            return "application/json", fill(payload.json, lambda n: json.dumps(self._value(n))[1:-1]).encode()
        if payload.text:
            return None, payload.text.encode("latin-1" if payload.is_binary else "utf-8")
        return None, b"" if payload.method in ("POST", "PUT", "PATCH") else None

    def _filled(self, pairs: Pairs) -> Pairs:
        return tuple((name, fill(value, self._value)) for name, value in pairs)

    def _value(self, name: str) -> str:
        if name not in self._values:
            raise MissingSecret(
                f"A job needs the secret {name!r}, which the target no longer names. Add it back."
            )
        return self._values[name]

    def _header_value(self, name: str) -> str:
        text = self._value(name)
        if not (text.isascii() and text.isprintable()):
            raise MissingSecret(f"The secret {name!r} goes into a header, so it must be one line of ASCII.")
        return text

    def _proxy(self, value: str | Secret) -> str:
        if isinstance(value, str):
            return value
        text = self._values[value.secret]
        try:
            url = urlsplit(text)
            if url.scheme in ("http", "https") and url.hostname and url.port != 0:
                return text
        except ValueError:
            pass
        raise MissingSecret(
            f"The secret {value.secret!r} must be a proxy's URL: http://USER:PASSWORD@HOST:PORT"
        )
