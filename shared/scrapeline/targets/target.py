"""A whole target: one site, and all that the pipeline needs to know about it."""

import hashlib
import json
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib import resources
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

import pydantic
from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, model_validator

from scrapeline.targets.base import Many, Model, Name, Text
from scrapeline.targets.code import Code
from scrapeline.targets.errors import nearest, suggest
from scrapeline.targets.fetch import FetchSettings
from scrapeline.targets.gate import GateSettings
from scrapeline.targets.loads import Load, load_problems
from scrapeline.targets.locales import LocaleName
from scrapeline.targets.named_sources import AUTO_RULES
from scrapeline.targets.notify import Notify, Webhook
from scrapeline.targets.pages import HtmlTree, PageType
from scrapeline.targets.requests import pairs_of
from scrapeline.targets.retry import RetrySettings
from scrapeline.targets.secrets import Secret, SecretName, secrets_in, variable_of
from scrapeline.targets.session import SessionSettings
from scrapeline.targets.spider import InheritedSettings, SpiderName
from scrapeline.targets.start import Start, check_host, host_of
from scrapeline.targets.stewardship import About, Retention
from scrapeline.targets.units import MINUTE, Dollars, Duration, Size, at_most

_NOT_EMPTY = pydantic.Field(min_length=1)
_NOT_PARSING = {"refetch", "refetch_share", "refetch_files", "max_age", "remove", "stop_at_known", "review"}
_NOT_PARSING |= {"render", "wait_for", "actions", "block", "keep"}

# The page types that need no definition. A target's own cannot begin with an underscore.
SITEMAP = "_sitemap"
FILE = "_file"

USUAL_PARSE = 30.0
LONGEST_PARSE = 12 * MINUTE


def _check_schedule(written: str) -> str:
    schedule = " ".join(written.split())
    fix = 'write minute, hour, day of month, month and day of week, like "0 3 * * 1-5"'
    if len(schedule.split()) != 5:
        raise ValueError(f'"{written}" is not a cron line of five fields; {fix}')
    try:
        next(CronSim(schedule, datetime.now(UTC)))
    except CronSimError as error:
        raise ValueError(f'"{written}" is not a cron line ({error}); {fix}') from None
    except StopIteration:
        raise ValueError(f'"{written}" never comes due; {fix}') from None
    return schedule


@cache
def _time_zones() -> list[str]:
    # The system's own list differs between a laptop and Lambda.
    return resources.files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()


def check_timezone(name: str) -> str:
    if name in _time_zones():
        return name
    by_city = {zone.rpartition("/")[2]: zone for zone in _time_zones()}
    meant = nearest(name, _time_zones()) if "/" in name else by_city.get(nearest(name, by_city) or "")
    fix = f'did you mean "{meant}"?' if meant else 'use an IANA name, like "Europe/Paris"'
    raise ValueError(f'"{name}" is not a time zone; {fix}')


class Limits(Model):
    pages: Annotated[int, pydantic.Field(ge=1)] = 100_000
    """The most pages in one run."""
    depth: Annotated[int, pydantic.Field(ge=0)] = 1000
    """The longest chain of links to follow from a start URL."""
    deadline: Duration | None = None
    """A run older than this is cancelled."""
    cost: Dollars | None = None
    """A run is cancelled once it has [cost](costs.md#a-budget) this many US dollars, such as `"$2.50"`. On
    one machine, this is what it would have cost on AWS."""
    parse_time: Annotated[Duration, at_most(LONGEST_PARSE, '"12min", so that it fits in a Lambda\'s 15')] = (
        USUAL_PARSE
    )
    """The longest time to parse one page, with its selectors and Python. At most `"12min"`."""
    parser_memory: Size = 800 * 10**6
    """The most memory for the process that parses pages and runs the project's Python. On AWS the whole
    parser function has 1,024 MB."""

    @property
    def extra_parse_time(self) -> float:
        """How much longer than usual a page may rightly show no progress."""
        return max(self.parse_time - USUAL_PARSE, 0.0)


class Target(Model):
    name: Name
    start: Annotated[Many[Start], _NOT_EMPTY]
    """Where a run begins: URLs, which are of the first page type, or [start entries](#start). A target with a
    `spider` needs none."""
    spider: SpiderName | None = None
    """The name of a [Scrapy spider](../how-to/scrapy.md), in the project whose `scrapy.cfg` lies beside
    `targets/`. It takes the place of `start`, `hosts` and `pages`. Any key that you write wins over the
    spider's settings."""
    spider_args: dict[str, str] = pydantic.Field(default_factory=dict)
    """The spider's arguments, as with `scrapy crawl -a`. A run's `--arg` wins over these."""
    spider_settings: dict[str, Any] = pydantic.Field(default_factory=dict)
    """Scrapy settings that replace the project's and the spider's, as with `scrapy crawl -s`."""
    key: Many[str] = ()
    """The fields that identify a spider's items, where a callback's page type has no `key` of its own. A kind
    of item that has none of these fields keeps the default. Default: all of an item's values, and the request
    that gave it."""
    schedule: Annotated[str, AfterValidator(_check_schedule)] | None = None
    """A five-field Unix cron line, such as `"0 3 * * 1-5"`. Default: on demand only."""
    timezone: Annotated[str, AfterValidator(check_timezone)] = "UTC"
    """The IANA time zone of `schedule`, of `fetch.hours`, and of times on the site that name no zone."""
    locale: LocaleName | None = None
    """How the site writes [numbers](numbers.md) and [dates](dates.md), such as `"pt-BR"`."""
    html: HtmlTree = "libxml2"
    """How HTML becomes [a tree](pages.md#the-tree). `"browser"` builds it as a browser does, `<tbody>` and
    all."""
    ignore_params: Many[Text] = ()
    """Parameters that do not make a URL a different page, in its query or as `;name=` in its path, such as
    `["utm_*", "jsessionid"]`. They are still sent."""
    allow_private: bool = False
    """Permits requests to loopback and
    [private addresses](../explanation/politeness.md#private-addresses)."""
    hosts: Annotated[Many[Annotated[str, AfterValidator(check_host)]], _NOT_EMPTY] | None = None
    """The hosts that may be requested, each with its port unless that is the default. A list that you give is
    exact: it has no wildcards, and does not imply `www.` before a name. Default: the start URLs' hosts, with
    and without `www.`."""
    fetch: FetchSettings = pydantic.Field(default_factory=FetchSettings)
    """[How the site is requested](#fetch): rate, headers, time limits and proxies."""
    session: SessionSettings | None = None
    """[One cookie jar](#session) for all workers, and the login that fills it."""
    secrets: Many[SecretName] = ()
    """The names of secrets that only Python code uses."""
    retry: RetrySettings = pydantic.Field(default_factory=RetrySettings)
    """[How often, and how soon,](#retry) a failed request is made again."""
    limits: Limits = pydantic.Field(default_factory=Limits)
    """[Where a run stops](#limits)."""
    gate: GateSettings = pydantic.Field(default_factory=GateSettings)
    """[How far a run may differ](#gate) from the published ones before it is held."""
    webhook: Many[Webhook] = ()
    """[The programs to tell](#webhook) of a publication, a hold or a pause: one table, or several."""
    notify: Many[Notify] = ()
    """[The chat channels and mailboxes to tell](#notify) of trouble, and of changes that they watch for."""
    load: Many[Load] = ()
    """[The tables of databases](#load) that are kept equal to the dataset."""
    retention: Retention = pydantic.Field(default_factory=Retention)
    """[How long things are kept](#retention): one duration for captures and jobs, or a table."""
    about: About = pydantic.Field(default_factory=About)
    """[Who answers for the target](#about), and when its permissions were reviewed."""
    pages: Annotated[dict[Name, PageType], _NOT_EMPTY]
    """[The page types](#pagesname) by name: what to take from each, and which links to follow. A `spider`
    has one for each callback."""

    @model_validator(mode="before")
    @classmethod
    def _expand_starts(cls, data: Any) -> Any:
        """Turns bare URLs into tables, and gives the first page type to entries that name none."""
        if not isinstance(data, dict) or "start" not in data:
            return data
        pages = data.get("pages")
        first_page = next(iter(pages), "") if isinstance(pages, dict) else ""
        entries = data["start"] if isinstance(data["start"], list | tuple) else [data["start"]]
        tables = [entry if isinstance(entry, dict) else {"url": entry} for entry in entries]
        return data | {"start": [{"page": first_page} | table for table in tables]}

    @model_validator(mode="after")
    def _check_keys_of_spider(self) -> Self:
        if self.key and not self.spider:
            raise ValueError("key: here it is for a spider's items; write it under [pages.NAME]")
        for name in sorted(self.model_fields_set & {"spider_args", "spider_settings"}):
            if not self.spider:
                raise ValueError(f'{name}: there is no spider; add spider = "NAME", or remove it')
        if self.may_go_anywhere and self.secret_names:
            raise ValueError(
                'hosts: is needed with secrets, or a spider could send them anywhere; add hosts = ["example.com"]'
            )
        return self

    @model_validator(mode="after")
    def _check_hosts_are_known(self) -> Self:
        if (
            self.hosts is None
            and not self.spider
            and not any(start.written_url or start.file for start in self.start)
        ):
            raise ValueError('hosts: is needed when every start is computed; add hosts = ["example.com"]')
        return self

    @model_validator(mode="after")
    def _check_stopping_early_removes_nothing(self) -> Self:
        for name, page in self.pages.items():
            linked = [follow.page for follow in page.follow if follow.page in self.pages]
            for other in (name, *linked) if page.stop_at_known else ():
                kind = self.pages[other]
                if (kind.fields or kind.parser) and kind.remove != "never":
                    raise ValueError(
                        f"pages.{name}.stop_at_known: older records would not be reached, and so be removed; "
                        f'set remove = "never" under [pages.{other}]'
                    )
        return self

    @model_validator(mode="after")
    def _check_destinations(self) -> Self:
        for problem in load_problems(self.load, self.pages):
            raise ValueError(problem)
        for number, hook in enumerate(self.webhook):
            if any(other.url == hook.url for other in self.webhook[:number]):
                raise ValueError(f"webhook[{number}].url: is there twice; keep one, with the events of both")
        for_requests = set(map(variable_of, self.secret_names))
        for place, secret in self.destination_secrets.items():
            if variable_of(secret) in for_requests:
                raise ValueError(
                    f'{place}: the secret "{secret}" is also used for requests, so the browser\'s task could '
                    "read it; give each purpose a secret of its own"
                )
        return self

    @model_validator(mode="after")
    def _check_watched_fields(self) -> Self:
        if any(page.parser or page.model for page in self.pages.values()):
            return self
        known = {name: None for page in self.pages.values() for name in page.fields}
        for number, entry in enumerate(self.notify):
            for name in (name for name in entry.watched_fields if name not in known):
                raise ValueError(
                    f'notify[{number}].when: no page type has a field "{name}"; {suggest(name, known)}'
                )
        return self

    @property
    def may_go_anywhere(self) -> bool:
        """Without `hosts`, a spider keeps to its `allowed_domains` by Scrapy's own rule, which has exceptions."""
        return self.spider is not None and self.hosts is None

    def inheriting(self, settings: InheritedSettings) -> "Target":
        """This target, with its spider's settings for the keys that its file leaves out."""
        keys = {"rate", "concurrency", "timeout", "max_size"} - self.fetch.model_fields_set
        own = {name.lower() for name in self.fetch.headers} | (
            {"user-agent"} if self.fetch.contact else set()
        )
        headers = {name: value for name, value in settings.headers.items() if name.lower() not in own}
        fetch = {key: getattr(settings, key) for key in keys} | {"headers": headers | self.fetch.headers}
        if self.spider and self.spider.reads_cookies and "conditional" not in self.fetch.model_fields_set:
            fetch["conditional"] = False  # After a 304 it would read the cookies of an earlier run.
        retry = {} if "attempts" in self.retry.model_fields_set else {"attempts": settings.attempts}
        limits = (
            {"pages": settings.pages}
            if settings.pages and "pages" not in self.limits.model_fields_set
            else {}
        )
        return self.model_copy(
            update={
                "fetch": self.fetch.model_copy(update=fetch),
                "limits": self.limits.model_copy(update=limits),
                "retry": self.retry.model_copy(update=retry),
            }
        )

    def has_page(self, page: str) -> bool:
        return page in self._parser_versions

    def parser_version(self, page: str) -> str:
        """A hash that changes whenever the same capture could give other records or links."""
        return self._parser_versions[page]

    @cached_property
    def _parser_versions(self) -> dict[str, str]:
        # Defaults are left out, so that a release which adds a key does not change every version.
        keys = {"timezone", "locale", "html", "ignore_params"}
        shared, pages = self.model_dump(include=keys, exclude_defaults=True), self._written_pages()
        return dict.fromkeys((SITEMAP, FILE), "built-in") | {
            name: _digest([shared, _without(pages[name], _NOT_PARSING)] + [AUTO_RULES] * page.uses_auto)
            for name, page in self.pages.items()
        }

    def _written_pages(self) -> dict[str, dict[str, Any]]:
        # Through the target, whose schema is built already. Each page type's own would have to be built too.
        written: dict[str, Any] = self.model_dump(include={"pages"}, by_alias=True, exclude_defaults=True)
        return dict(written.get("pages", {}))

    def definition(self, page: str) -> dict[str, str]:
        """A digest of each field's definition, by name.

        The one under "" covers what decides which records exist.
        """
        kind, shared = self.pages[page], (self.timezone, self.locale)
        pages = self._written_pages()
        written = pages[page]
        fields = written.get("fields", {})
        whole = [written.get(key) for key in ("each", "parser", "model")]
        if self.html != "libxml2":  # Left out by default, so that stored digests stay comparable.
            whole.append(self.html)
        shape = [whole, written.get("key"), [fields.get(name) for name in kind.key], self.ignore_params]
        if kind.auto or any(kind.fields[name].uses_auto for name in kind.key if name in kind.fields):
            shape.append(AUTO_RULES)
        if kind.duplicates != "merge":
            shape.append(kind.duplicates)
        shape += (
            _without(pages[name]["follow"][number], {"priority"})
            for name, other in self.pages.items()
            for number, follow in enumerate(other.follow)
            if follow.page == page
        )
        return {"": _digest(shape)} | {
            name: _digest([shared, whole, field] + [AUTO_RULES] * kind.fields[name].uses_auto)
            for name, field in fields.items()
        }

    @cached_property
    def code(self) -> list[Code]:
        of_pages = (code for page in self.pages.values() for code in (page.parser, page.model))
        every = (self.spider, *(start.python for start in self.start), *of_pages)
        return list(dict.fromkeys(code for code in every if code))

    @cached_property
    def written_urls(self) -> list[str]:
        login = self.session and self.session.login
        return [url for url in (*(start.written_url for start in self.start), login and login.url) if url]

    @cached_property
    def has_several_hosts(self) -> bool:
        """Whether the target may crawl more than one site. A URL list is assumed to."""
        if self.hosts is None and (self.spider or any(start.file for start in self.start)):
            return True
        return len({host.removeprefix("www.") for host in self.hosts or map(host_of, self.written_urls)}) > 1

    @cached_property
    def adaptive_pages(self) -> tuple[str, ...]:
        return tuple(name for name, page in self.pages.items() if page.refetch == "adaptive")

    @cached_property
    def uses_high_priority(self) -> bool:
        follows = (follow for page in self.pages.values() for follow in page.follow)
        priorities = {start.priority for start in self.start} | {follow.priority for follow in follows}
        return "high" in priorities or any(code.mentions_priority for code in self.code)

    @property
    def renders(self) -> bool:
        by_request = self.spider is not None and self.spider.mentions_playwright
        return by_request or any(page.render != "never" for page in self.pages.values())

    @cached_property
    def secret_names(self) -> frozenset[str]:
        proxies = self.fetch.proxy.urls if self.fetch.proxy else ()
        names = {v.secret for v in (*self.fetch.headers.values(), *proxies) if isinstance(v, Secret)}
        names.update(*(secrets_in(value) for _, value in pairs_of(self.fetch.params)))
        for request in (*self.start, self.session and self.session.login):
            if request and (payload := request.payload()):
                names |= payload.secret_names
        return frozenset({*names, *self.secrets})

    @cached_property
    def destination_secrets(self) -> dict[str, str]:
        """The names of the secrets that only the deliver stage may read, by the key that gives each."""
        values = {f"notify[{n}].url": entry.url for n, entry in enumerate(self.notify)}
        values |= {f"load[{n}].database": load.database for n, load in enumerate(self.load)}
        for n, hook in enumerate(self.webhook):
            values[f"webhook[{n}].signing_key"] = hook.signing_key
            if isinstance(hook.url, Secret):
                values[f"webhook[{n}].url"] = hook.url
        return {place: value.secret for place, value in values.items()}

    def in_hours(self, at: float) -> bool:
        """Whether the target may be crawled at this time, given in epoch seconds."""
        if not self.fetch.hours:
            return True
        local = datetime.fromtimestamp(at, ZoneInfo(self.timezone))
        return any(hours.includes(local.hour * 60 + local.minute) for hours in self.fetch.hours)


def _without(table: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _digest(definition: object) -> str:
    return hashlib.sha256(json.dumps(definition, default=str).encode()).hexdigest()[:12]
