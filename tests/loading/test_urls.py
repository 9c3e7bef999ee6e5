"""A URL is taken as its provider prints it, and its password is never shown."""

import traceback
from pathlib import Path

import pytest
import trustme

from scrapeline.loading import BadUrl, LoadError, open_database, read_url
from tests.support import databases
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


def failure_of(written, ca_bundle=None):
    with pytest.raises((BadUrl, LoadError)) as raised, open_database(read_url(written, None, ca_bundle)):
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
        ("mysql://u:hunter2@127.0.0.1:{port}/d?sslaccept=strict", "For TLS, write ssl-mode"),
        ("mysql://u:hunter2@127.0.0.1:{port}/d?ssl=true", "For TLS, write ssl-mode"),
        ("mysql://u:hunter2@127.0.0.1:{port}/d?autocommit=true", '"autocommit", which a load does not take'),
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


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_a_server_must_have_its_certificate_from_the_ca_bundle_or_a_public_authority(
    kind, tmp_path, monkeypatch
):
    ours, strangers, authority = str(tmp_path / "ours.pem"), str(tmp_path / "strangers.pem"), trustme.CA()
    authority.cert_pem.write_to_path(ours)
    trustme.CA().cert_pem.write_to_path(strangers)
    with getattr(databases, kind)(authority=authority) as url:
        url = url.set(query={}, database=url.database or "information_schema")
        written = url.render_as_string(hide_password=False)
        with open_database(read_url(written, None, ours)):
            pass
        assert "verify failed" in failure_of(written, strangers)
        verifying = {
            "postgresql": ["sslmode=verify-full", "sslrootcert=system"],
            "mariadb": ["ssl-mode=VERIFY_IDENTITY"],
        }[kind]
        for option in verifying:
            assert "verify failed" in failure_of(f"{written}?{option}")
        monkeypatch.setattr("certifi.where", lambda: ours)
        for option in verifying:
            with open_database(read_url(f"{written}?{option}", None)):
                pass
