"""The templates' environment. Every value is escaped, and the filters here keep scraped text from acting."""

import hashlib
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import HTMLResponse

from scrapeline.console.frame.addresses import target_url, web_link, with_query
from scrapeline.console.frame.cells import brief, contrasted, picked, title_of
from scrapeline.extract import json_text
from scrapeline.extract.sourcing import is_file
from scrapeline.extract.timestamps import iso
from scrapeline.operations import figures
from scrapeline.operations.text import one_line, printable

STATIC = Path(__file__).parents[1] / "static"
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def render(template: str, context: Mapping[str, object]) -> str:
    return _environment().get_template(template).render(context)


def compile_templates() -> None:
    """Or each screen's first visit would wait for its own, which takes longer than all else that it does."""
    for name in _environment().list_templates():
        _environment().get_template(name)


def html_response(html: str, status: int = 200) -> HTMLResponse:
    # Scraped JSON can hold half of a surrogate pair, which UTF-8 cannot.
    body = html.encode(errors="backslashreplace")
    return HTMLResponse(body, status, {"Content-Security-Policy": _POLICY})


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("scrapeline.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "line": one_line,
        "text": lambda text: printable(text.replace("\r\n", "\n")),
        "prose": _prose,
        "path": lambda url: re.sub(r"^https?://[^/]+(?=/.)", "", url),
        "brief": brief,
        "title_of": title_of,
        "picked": picked,
        "contrasted": contrasted,
        "json": json_text.dumps,
        "words": lambda name: str(name).replace("_", " ").capitalize(),
        "grouped": "{:,}".format,
        "counted": count,
        "span": figures.span,
        "share": figures.share,
        "dollars": figures.dollars,
        "size": figures.size,
        "figure": figures.number,
        "iso": iso,
        "utc": _utc,
    }
    environment.tests |= {"web_link": web_link, "file": is_file}
    environment.globals |= {"target_url": target_url, "with_query": with_query, "static_url": _static_url}
    return environment


def _prose(message: str) -> Markup:
    """One of the operations' messages, with what it puts in backticks as code."""
    parts = re.split(r"`([^`\n]+)`", printable(message))
    return Markup().join(Markup("<code>%s</code>") % part if n % 2 else part for n, part in enumerate(parts))


def _utc(moment: float, form: str) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime(form)


@cache
def _static_url(name: str) -> str:
    """It changes with the file, so a browser may keep that for ever."""
    return f"/static/{name}?v={hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:10]}"
