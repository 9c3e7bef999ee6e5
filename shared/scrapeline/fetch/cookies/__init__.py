"""Cookies by RFC 6265: which are kept, and where they are sent."""

from scrapeline.fetch.cookies.jar import Cookies, Jar, cookie_header, joined_cookies, sets_cookies
from scrapeline.fetch.cookies.set_cookie import name_and_value

__all__ = ["Cookies", "Jar", "cookie_header", "joined_cookies", "name_and_value", "sets_cookies"]
