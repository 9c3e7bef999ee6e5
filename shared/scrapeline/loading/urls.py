"""A database's URL, as its provider prints it. No message here quotes it, since it holds the password."""

from pathlib import Path
from urllib.parse import quote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from scrapeline.loading.dialects import DIALECTS
from scrapeline.loading.errors import BadUrl

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
    "sqlite": "sqlite",
}
_FORMS = "postgresql://USER:PASSWORD@HOST/NAME, mysql://USER:PASSWORD@HOST/NAME or sqlite:///FILE"


def read_url(written: str, folder: Path | None, ca_bundle: str | None = None) -> URL:
    """A relative SQLite path is in `folder`, which is None on AWS. A driver that the URL names gives way to ours."""
    written = written.strip()
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        raise BadUrl(
            f"The secret is not a database's URL. Write {_FORMS}, with the password percent-encoded."
        ) from None
    if (driver := _DRIVERS.get(url.get_backend_name().lower())) is None:
        raise BadUrl(f"The secret's URL is of no database that can be loaded. Write {_FORMS}.")
    url = url.set(drivername=driver)
    if driver == "sqlite":
        return _with_absolute_path(url, folder)
    # The rest of such a password would be taken for the host, and so be looked up and shown in errors.
    if written.partition("://")[2].partition(":")[2].count("@") > 1:
        raise BadUrl("The secret's URL has an @ in its password or its options. Write that one as %40.")
    return DIALECTS[url.get_backend_name()].completed(url, ca_bundle)


def _with_absolute_path(url: URL, folder: Path | None) -> URL:
    if url.host or url.database in (None, "", ":memory:"):
        raise BadUrl("The secret's URL names no file. Write sqlite:///FILE, or sqlite:////FOLDER/FILE.")
    path = Path(url.database or "").expanduser()
    if not path.is_absolute():
        if folder is None:
            raise BadUrl(
                "The secret names a SQLite file in the project's folder, and on AWS there is none to write to. "
                "Set it to the URL of a PostgreSQL or MySQL server."
            )
        path = folder / path
    return url.set(database=str(path))


def place_of(url: URL) -> str:
    """Where the database is, for a message."""
    if url.drivername == "sqlite":
        return url.database or ""
    return f"{url.host or 'localhost'}{f':{url.port}' if url.port else ''}/{url.database or ''}"


def without_passwords(text: str, url: URL) -> str:
    options = (value for key, values in url.normalized_query.items() if "pass" in key for value in values)
    for password in filter(None, (url.password, *options)):
        text = text.replace(password, "***").replace(quote(password, safe=""), "***")
    return text
