"""Fetching within a session: logs in when a page asks for it, and fetches that page again."""

from collections.abc import Callable
from dataclasses import replace

from scrapeline.errors import ScrapelineError
from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.forms import read_form
from scrapeline.extract.results import Mismatch
from scrapeline.extract.urls import host_of, resolve
from scrapeline.fetch.blocks import Purpose, RuleTest
from scrapeline.fetch.cookies import Cookies, Jar
from scrapeline.fetch.credentials import FormSource
from scrapeline.fetch.errors import FetchFailure, LoginFailed
from scrapeline.fetch.redirects import Chain, location_of
from scrapeline.fetch.sessions.shared_jar import SharedSession, secret_cookie_names
from scrapeline.fetch.task import FetchTask
from scrapeline.jobs.retry import RETRYABLE
from scrapeline.jobs.states import Failure
from scrapeline.targets import BlockRule, Target
from scrapeline.targets.scope import Scope
from scrapeline.targets.selectors import compile_jmespath
from scrapeline.targets.session import Login

Follow = Callable[[FetchTask, Chain], Capture]


class _Expired(ScrapelineError):
    def __init__(self, response: Capture) -> None:
        self.response = response


class _SessionCookies:
    """The session's cookies, for one fetch.

    They go to the target's hosts only. A response that asks for a login raises `_Expired`.
    """

    def __init__(self, fetcher: "SessionFetcher", task: FetchTask, own: Jar | None = None) -> None:
        self._fetcher, self._epoch, self._own, self._first_url = (
            fetcher,
            task.session_epoch,
            own,
            task.job.url,
        )
        self.generation = 0
        # Another worker may have fetched the page that linked here, and kept its cookies.
        self._found_at = task.job.transitions[0].at if task.job.transitions else 0.0

    def headers_for(self, url: str) -> dict[str, str]:
        self.generation, shared = self._fetcher.session.current(self._epoch, self._found_at)
        headers = (self._own or shared).headers_for(url) if self._fetcher.scope.allows(host_of(url)) else {}
        if self._first_url.startswith("https:") and url.startswith("http:"):
            headers.pop("Authorization", None)
        return headers

    def keep(self, response: Capture) -> None:
        if not self._fetcher.scope.allows(host_of(response.url)):
            return
        if self._fetcher.wants_login(response):
            raise _Expired(response)
        if self._own:
            self._own.keep(response)
        else:
            self._fetcher.session.keep(self._epoch, self.generation, response)


class SessionFetcher:
    def __init__(
        self,
        target: Target,
        scope: Scope,
        session: SharedSession,
        follow: Follow,
        redact: Callable[[str], str],
        matches_rule: RuleTest,
    ) -> None:
        assert target.session
        self._matches_rule, self._html = matches_rule, target.html
        self.scope, self.session, self._follow, self._redact = scope, session, follow, redact
        self._login, self._expired, self._timeout = (
            target.session.login,
            target.session.expired,
            target.fetch.timeout,
        )

    def fetch(self, task: FetchTask, fetch_with: Callable[[Cookies], Capture]) -> Capture:
        expired = 0
        while True:
            lease = task.wait_limit.cutoff + self._timeout
            if self._login and self.session.wait_or_claim(
                task.session_epoch, expired, task.wait_limit, lease
            ):
                return self._log_in_and_fetch(task, self._login, fetch_with)
            cookies = _SessionCookies(self, task)
            try:
                return fetch_with(cookies)
            except _Expired:
                expired = cookies.generation

    def wants_login(self, response: Capture) -> bool:
        if self._login is None:
            return False
        if (location := location_of(response)) is not None:
            destination = resolve(location, response.url) or ""
            # If the login form is on the front page, a redirect there does not mean that the session has
            # expired.
            if _path(destination) == _path(self._login.url) and self._login.url.split("/", 3)[3]:
                return True
        return response.status == 401 or any(self._matches_rule(rule, response) for rule in self._expired)

    def _log_in_and_fetch(
        self, task: FetchTask, login: Login, fetch_with: Callable[[Cookies], Capture]
    ) -> Capture:
        """Logs in, and fetches the page before sharing the new jar, so no other job is blamed if it fails."""
        try:
            jar = self._log_in(task, login)
        except BaseException as error:
            self.session.give_up_claim(
                task.session_epoch, error.why if isinstance(error, LoginFailed) else ""
            )
            raise
        secret_cookies, worked = secret_cookie_names(jar), None
        try:
            capture = fetch_with(_SessionCookies(self, task, jar))
            worked = True
            return capture
        except _Expired as expired:
            worked = False
            detail = "It asks for a login even straight after one. Is this account allowed to see it?"
            raise FetchFailure(Failure.CLIENT_ERROR, detail, expired.response) from None
        finally:
            self.session.logged_in(task.session_epoch, jar, secret_cookies, worked=worked)

    def _log_in(self, task: FetchTask, login: Login) -> Jar:
        jar, url = Jar(), login.address(login.url)
        try:
            chain = Chain(url, payload=login.payload(), cookies=jar)
            answer = self._submit(task, self._through_its_form(task, login, chain))
            if any(self._matches_rule(rule, answer) for rule in self._expired):
                raise LoginFailed("the site answers with a page that asks for a login")
            if login.token:
                token = compile_jmespath(login.token).search(Document(answer).json)
                if not (isinstance(token, str) and token and token.isascii() and token.isprintable()):
                    raise LoginFailed(f"its answer has no token at {login.token}")
                jar.token = token
        except Mismatch as mismatch:
            # What follows the semicolon quotes the answer, which may hold a token.
            raise LoginFailed(str(mismatch).partition(";")[0]) from None
        except FetchFailure as failed:
            if failed.failure not in {*RETRYABLE, Failure.PROXY}:
                raise LoginFailed(self._redact(failed.detail)) from None
            failed.detail, failed.capture = f"Logging in: {failed.detail}", None
            raise
        return jar

    def _through_its_form(self, task: FetchTask, login: Login, direct: Chain) -> Chain:
        if not login.from_form:
            return direct
        page = self._follow(task, Chain(direct.url, cookies=direct.cookies))
        # A page that would hang this process, or exhaust its memory, fails in the sandbox first.
        self._matches_rule(BlockRule(css=login.from_form), page)
        form = read_form(page, login.from_form, login.form or {}, self._html)
        payload = replace(direct.payload, method=login.method or form.method, form=form.fields)
        chain = Chain(form.url, payload=payload, cookies=direct.cookies)
        chain.form_source = FormSource(page.url, form.format)
        return chain

    def _submit(self, task: FetchTask, chain: Chain) -> Capture:
        """Sends the login.

        Only its cookies matter, so the page that it redirects to may be missing or disallowed.
        """
        chain.purpose, chain.is_login = Purpose.OTHER, True
        try:
            return self._follow(task, chain)
        except FetchFailure as failed:
            if chain.hops and (last := failed.capture):
                refreshes_elsewhere = failed.failure is Failure.POLICY and last.status < 300
                if refreshes_elsewhere or failed.failure in (Failure.NOT_FOUND, Failure.ROBOTS):
                    return last
            raise


def _path(url: str) -> str:
    return url.partition("#")[0].partition("?")[0].partition(";")[0].rstrip("/")
