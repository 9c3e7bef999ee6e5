"""Where a run begins, and the rules for URLs and hosts that users write."""

import re
from typing import Annotated, Any, Self

import pydantic
from ada_url import URL, join_url
from pydantic import AfterValidator, model_validator

from scrapeline.targets.base import Name, Priority, Text, check_project_path
from scrapeline.targets.code import Reference
from scrapeline.targets.requests import RequestKeys
from scrapeline.targets.selectors import Regex

MAX_URL_LENGTH = 8000
LONGEST_HOST = 254 + len(":65535")
"""DNS holds no longer name. A host is also part of keys in DynamoDB, which refuses long ones."""
LARGEST_SITEMAP = 50 * 1024 * 1024
"""The limit of the sitemap protocol, unpacked."""

_CREDENTIALS = re.compile(r"https?://[^/]*@")


def check_url(written: str) -> str:
    """The URL as a browser would write it."""
    try:
        url = join_url("about:blank", written)
    except ValueError:
        url = ""
    if _CREDENTIALS.match(url or written):
        raise ValueError("the URL holds a user name or password; send them in a header, as a secret")
    if not url.startswith(("http://", "https://")) or len(host_of(url)) > LONGEST_HOST:
        raise ValueError(
            f'"{written[:100]}" is not a web address; write it in full: https://example.com/page'
        )
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"the URL has {len(url)} characters; shorten it to {MAX_URL_LENGTH} or fewer")
    return url


def check_host(written: str) -> str:
    """The host as it appears in a normalised URL: lower case, Punycode, and no default port."""
    if "*" in written:
        raise ValueError(f'"{written}" has a wildcard; list each host')
    try:
        url = URL(written if "://" in written else f"https://{written}")
    except ValueError:
        url = None
    if url is None or url.href != f"{url.protocol}//{url.host}/":
        raise ValueError(f'"{written}" is not a host; write it like "example.com" or "example.com:8080"')
    return url.host.removesuffix(":80")


def host_of(url: str) -> str:
    """The host of a normalised URL that has no credentials, with its port unless that is the default."""
    return url.split("/", 3)[2]


def _as_sitemap(written: str) -> str:
    """Checks a sitemap's URL. A site's front page stands for the sitemaps that its robots.txt names."""
    url = check_url(written).partition("#")[0]
    return f"{url}robots.txt" if url.split("/", 3)[3] == "" else url


class Start(RequestKeys):
    url: Annotated[str, AfterValidator(check_url)] | None = None
    """An absolute http(s) URL, with no password. An entry that is only a string is a `url`."""
    file: Annotated[Text, AfterValidator(check_project_path)] | None = None
    """The path of a [URL list](#url-lists)."""
    sitemap: Annotated[str, AfterValidator(_as_sitemap)] | None = None
    """The URL of a [sitemap or feed](#sitemaps), or of a site's front page."""
    python: Reference | None = None
    """A [function](../how-to/python.md#computed-starts) that yields the requests, such as `"seeds:months"`."""
    dataset: Name | None = None
    """Another target, whose [published records](../how-to/python.md#starting-from-another-targets-dataset)
    hold the URLs. Each record becomes the `context` of its URL."""
    column: Text | None = None
    """The heading of the list's column of URLs, or the dataset's field that holds them. `"_meta.url"` is a
    record's own page. Default: in a list, the column that holds URLs; in a dataset, `"url"`."""
    match: Regex | None = None
    """Keeps only URLs that contain this regular expression."""
    page: str
    """The page type of these URLs. Default: the first page type."""
    priority: Priority = "normal"
    """`"high"` puts these URLs [ahead of other jobs](../explanation/politeness.md#priorities)."""
    context: dict[str, Any] = pydantic.Field(default_factory=dict)
    """A table of values for the page's `carried` fields, or for `page.context` in Python."""

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (
            sum(bool(source) for source in (self.url, self.file, self.sitemap, self.python or self.dataset))
            != 1
        ):
            raise ValueError("give exactly one of url, file, sitemap, python and dataset")
        if self.column and (self.python or not (self.file or self.dataset)):
            raise ValueError("column names a column of a file or a dataset; remove it, or give one of those")
        if self.match and self.url:
            raise ValueError("match chooses among many URLs, and this is one; remove it")
        if (self.python or self.sitemap) and (self.params or self.payload()):
            where = "the Requests that it yields" if self.python else "[fetch]"
            raise ValueError(
                f"this kind of start takes no method, headers, params or body; set them in {where}"
            )
        return self

    @property
    def written_url(self) -> str | None:
        return self.url or self.sitemap
