"""References to secrets, and how they stand in text that is stored."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator

from scrapeline.targets.base import Model

# Unicode reserves this code point for a program's own use, so taking it out of scraped text loses nothing.
_MARK = "\ufdd0"
_PLACEHOLDER = re.compile(f"{_MARK}([^{_MARK}]*){_MARK}")


def check_secret_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name):
        raise ValueError("give the secret's name, not its value: up to 100 letters, digits, - and _")
    return name


SecretName = Annotated[str, AfterValidator(check_secret_name)]


class Secret(Model):
    """Stands for a value that is looked up when a request is made, and is never stored."""

    secret: SecretName
    """The secret's name, never its value. Locally it is read from `SCRAPELINE_SECRET_NAME`."""


def variable_of(secret: str) -> str:
    """The environment variable that holds it locally."""
    return "SCRAPELINE_SECRET_" + secret.upper().replace("-", "_")


def template(value: str | Secret) -> str:
    """Turns a secret into a placeholder, and cleans text so that a page can never forge one."""
    if isinstance(value, Secret):
        return f"{_MARK}{value.secret}{_MARK}"
    text = value.replace(_MARK, "")
    return text if text.isascii() else text.encode(errors="replace").decode()


def secrets_in(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text)) if _MARK in text else set()


def fill(text: str, value_of: Callable[[str], str]) -> str:
    return _PLACEHOLDER.sub(lambda found: value_of(found[1]), text)
