"""A URL is taken as its provider prints it, and its password is never shown."""

import traceback
from pathlib import Path

import pytest

from scrapeline.loading import LoadError, open_database, read_url
from tests.support.databases import free_port


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("postgres://u:p@h/d?sslmode=require\n", "postgresql+psycopg://u:***@h/d?sslmode=require"),
        ("postgresql+psycopg2://u:p%40@h:6543/d", "postgresql+psycopg://u:***@h:6543/d"),
        ("mysql://u@server:p@h/d", "mysql+pymysql://u%40server:***@h/d"),
        ("mariadb+mariadbconnector://u:p@h/d", "mysql+pymysql://u:***@h/d"),
        ("sqlite:///data/shop.db", "sqlite:////project/data/shop.db"),
        ("sqlite:////data/shop.db", "sqlite:////data/shop.db"),
    ],
)
def test_a_url_gets_our_driver(written, read):
    assert str(read_url(written, Path("/project"))) == read


def failure_of(written):
    with pytest.raises(LoadError) as raised, open_database(read_url(written, None)):
        pass
    return "".join(traceback.format_exception(raised.value)[1:])


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("host=127.0.0.1 password=hunter2", "not a database's URL"),
        ("jdbc:postgresql://127.0.0.1/d?password=hunter2", "not a database's URL"),
        ("postgres://u:hunter2/d", "not a database's URL"),
        ("mssql://u:hunter2@127.0.0.1:{port}/d", "no database that can be loaded"),
        ("postgres://u:x@hunter2@127.0.0.1:{port}/d", "%40"),
        ("postgres://u:hunter2@127.0.0.1:{port}/d", "PostgreSQL at 127.0.0.1:{port}/d cannot be reached"),
        ("postgres://u:hunter2@127.0.0.1:{port}/d?hunter2=1", "invalid connection option"),
        ("mysql://u:hunter2@127.0.0.1:{port}/d?ssl-mode=REQUIRED", "Connection refused"),
        ("mysql://u:hunter2@127.0.0.1:{port}/d?ssl-mode=hunter2", "VERIFY_CA"),
        ("mysql://u:hunter2@127.0.0.1:{port}/d?sslaccept=strict", "sslaccept"),
        ("mysql://u:hunter2@127.0.0.1:{port}", "names no database"),
        ("sqlite://", "names no file"),
        ("sqlite://shop.db", "names no file"),
        ("sqlite:///shop.db", "on AWS there is none"),
    ],
)
def test_a_url_that_cannot_be_used_is_explained_without_its_password(written, said):
    port = free_port()
    shown = failure_of(written.format(port=port))
    assert said.format(port=port) in shown
    assert "hunter2" not in shown


@pytest.mark.slow
def test_a_wrong_password_is_not_shown(postgresql):
    shown = failure_of(postgresql.set(password="hunter2").render_as_string(hide_password=False))
    assert ("password authentication failed" in shown, "hunter2" in shown) == (True, False)


@pytest.mark.slow
def test_a_url_that_requires_tls_does_not_go_without(mariadb):
    assert "SSL" in failure_of(f"mysql://u:p@127.0.0.1:{mariadb.port}/information_schema?ssl-mode=REQUIRED")
