"""The checks that a target must pass before it runs. `check` and `doctor` make them too."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, nullcontext, suppress
from functools import partial
from pathlib import Path

from scrapeline.errors import InputError
from scrapeline.extras import (
    MissingExtra,
    require_article_reader,
    require_notify,
    require_scrapy,
    require_sql,
)
from scrapeline.fetch.redaction import warn_if_short
from scrapeline.ports import MissingSecret, Secrets
from scrapeline.sandbox import LoadCode, Sandbox, Unparsed
from scrapeline.stages.deliver import url_of
from scrapeline.targets import Field, Project, Target, TargetError
from scrapeline.targets.url_list import read_urls


def check_url_lists(project: Project, target: Target) -> None:
    for start in target.start:
        if start.file:
            deque(read_urls(project.root, start), maxlen=0)


def check_code(target: Target, shared: Sandbox | None = None) -> None:
    if not target.code:
        return
    if target.spider:
        require_scrapy()
    with nullcontext(shared) if shared else closing(Sandbox()) as sandbox:
        for reply in sandbox.run(LoadCode(target)):
            assert isinstance(reply, Unparsed)
            raise TargetError(
                f"targets/{target.name}.toml: its Python cannot be loaded. {reply.detail.strip()}"
            )


def check_browser(target: Target) -> None:
    if not target.renders:
        return
    from scrapeline.renderer.settings import RendererSettings

    if not (settings := RendererSettings.load()).address:
        settings.check_installed()


def check_extras(target: Target) -> None:
    """For a target whose events are delivered from this machine."""
    if target.notify:
        require_notify()
    if target.load:
        require_sql()
    check_article_reader(target)


def check_article_reader(target: Target) -> None:
    if any(_reads_an_article(page.fields) for page in target.pages.values()):
        require_article_reader()


def _reads_an_article(fields: Mapping[str, Field]) -> bool:
    paths = (source.auto or "" for field in fields.values() for source in (field, *field.fallback))
    in_groups = (_reads_an_article(field.fields) for field in fields.values())
    return any(path.startswith("article.") for path in paths) or any(in_groups)


def missing_extras(target: Target) -> Iterator[str]:
    try:
        check_extras(target)
    except MissingExtra as error:
        yield str(error)


def missing_browser(target: Target) -> Iterator[str]:
    try:
        check_browser(target)
    except InputError as error:
        yield str(error)


def unfit_secrets(target: Target, secrets: Secrets) -> Iterator[str]:
    for name in sorted(target.secret_names):
        try:
            yield from warn_if_short(name, secrets.get(name))
        except MissingSecret as error:
            yield str(error)
    for hook in target.webhook:
        yield from _unfit(
            "webhook.signing_key: no event can be sent.", partial(secrets.get, hook.signing_key.secret)
        )
        yield from _unfit("webhook.url: no event can be sent.", partial(url_of, hook, secrets))
    for secret in dict.fromkeys(entry.url.secret for entry in target.notify):
        yield from unfit_channel("notify.url", secret, secrets)
    for secret in dict.fromkeys(load.database.secret for load in target.load):
        yield from _unfit(
            "load.database: no table can be loaded.", partial(_check_database_url, secrets, secret)
        )


def _check_database_url(secrets: Secrets, secret: str) -> None:
    written = secrets.get(secret)
    require_sql()
    from scrapeline.loading import read_url

    read_url(written, Path())


def unfit_channel(key: str, secret: str, secrets: Secrets) -> Iterator[str]:
    """It sends nothing. Without Apprise on this machine, it only sees that the secret is set."""
    from scrapeline.stages.deliver.messages import ChatService

    return _unfit(f"{key}: no message can be sent.", partial(ChatService, secrets, secret))


def _unfit(consequence: str, read: Callable[[], object]) -> Iterator[str]:
    try:
        with suppress(MissingExtra):
            read()
    except InputError as error:
        yield f"{consequence} {error}"
