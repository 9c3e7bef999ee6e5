"""The `[[load]]` tables: the tables of databases that are kept equal to a target's dataset."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from scrapeline.targets.base import CaBundle, Model
from scrapeline.targets.errors import suggest
from scrapeline.targets.pages import PageType
from scrapeline.targets.secrets import Secret

EVERY_PAGE = "*"


def _secret_database(written: object) -> object:
    if isinstance(written, str):
        raise ValueError('keep the URL in a secret, and name that: database = { secret = "warehouse" }')
    return written


def _check_table(written: str) -> str:
    names = written.split(".")
    if len(names) > 2 or not all(name and name == name.strip() and name.isprintable() for name in names):
        raise ValueError('write a table\'s name, like "books", or with its schema, like "shop.books"')
    if any(name[0] + name[-1] in ('""', "``", "[]") for name in names):
        raise ValueError("the name is taken just as it is written, so leave out SQL's quotes")
    if names[-1].lower().startswith("_scrapeline"):
        raise ValueError("names that begin with _scrapeline are for a load's own tables; choose another")
    return written


class Load(Model):
    database: Annotated[Secret, BeforeValidator(_secret_database)]
    """The secret that holds the [database's URL](../how-to/databases.md#the-databases-url)."""
    table: Annotated[str, AfterValidator(_check_table)]
    """The table, which the first load makes, such as `"books"` or `"shop.books"`."""
    page: str | None = None
    """The page type whose records are its rows. Default: the only one that has records; all of a spider's."""
    ca_bundle: CaBundle | None = None
    """The path of a PEM file with the authority that [signed the server's certificate](../how-to/databases.md#tls)."""

    @property
    def name(self) -> str:
        return f"{self.database.secret}/{self.table}"

    def page_in(self, pages: Mapping[str, PageType]) -> str:
        return self.page or (EVERY_PAGE if _is_one_feed(pages) else _with_records(pages)[0])


def _is_one_feed(pages: Mapping[str, PageType]) -> bool:
    """A spider's items belong together, whichever callbacks yield them."""
    return any(page.takes_any_response for page in pages.values())


def _with_records(pages: Mapping[str, PageType]) -> list[str]:
    return [name for name, page in pages.items() if page.fields or page.parser]


def load_problems(loads: Sequence[Load], pages: Mapping[str, PageType]) -> Iterator[str]:
    kinds, seen = _with_records(pages), set[str]()
    for number, load in enumerate(loads):
        place = f"load[{number}]"
        if not kinds:
            yield f"{place}: no page type has records to load; add fields or parser to one"
        elif load.page is None and len(kinds) > 1 and not _is_one_feed(pages):
            yield f"{place}.page: is needed, since several page types have records; use one of: {', '.join(kinds)}"
        elif load.page is not None and load.page not in kinds:
            yield f'{place}.page: no page type "{load.page}" has records; {suggest(load.page, kinds)}'
        if load.name.lower() in seen:
            yield f'{place}.table: another entry loads "{load.table}" of that database; give each its own table'
        seen.add(load.name.lower())
