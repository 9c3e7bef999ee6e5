"""The `[session]` table: one cookie jar for all workers, and the login that fills it."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from scrapeline.targets.base import Many, Model
from scrapeline.targets.fetch import BlockRule
from scrapeline.targets.requests import RequestKeys
from scrapeline.targets.selectors import Css, JmesPath
from scrapeline.targets.start import check_url


class Login(RequestKeys):
    url: Annotated[str, AfterValidator(check_url)]
    """Where the login is sent."""
    from_form: Css | None = None
    """A CSS selector. `url` is then the page of this form, which is
    [sent as a browser would](http.md#forms)."""
    token: JmesPath | None = None
    """A JMESPath to a bearer token in the login's answer."""

    @model_validator(mode="after")
    def _check_form_is_filled(self) -> Self:
        if self.from_form and self.form is None:
            raise ValueError("from_form submits a page's form; add form, with the values to fill in")
        return self


class SessionSettings(Model):
    login: Login | None = None
    """The request that logs in."""
    expired: Many[BlockRule] = ()
    """[Marks](#marks-of-a-page) of a page that wants a login. A 401 and a redirect to the login's URL
    always count."""

    @model_validator(mode="after")
    def _check_expiry_has_a_remedy(self) -> Self:
        if self.expired and not self.login:
            raise ValueError("expired says when to log in again; add login")
        return self
