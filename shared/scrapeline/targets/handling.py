"""How one request is fetched, where its parser wants that done otherwise than for the rest of the target."""

import msgspec


class Handling(msgspec.Struct, frozen=True, omit_defaults=True):
    attempts: int | None = None
    """In place of those under `[retry]`."""
    has_errback: bool = False
    """The parser is also told if no response comes."""
    follows_redirects: bool = False
    """The fetcher does so, even if the page type takes any response."""
    shares_cookies: bool = True
    """Whether it uses the session's jar."""
    set_cookies: tuple[str, ...] = ()
    """Go into the jar first, as if the site had sent them in Set-Cookie."""
    renders: bool = False
    wait_for: str | None = None


USUAL = Handling()
