"""PostgreSQL and MariaDB servers of our own, on loopback, which go with their files when they are closed."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

PASSWORD = "s3cret/pass"
_MEMORY = Path("/dev/shm")


def _program(name):
    # Debian keeps both off a user's PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join(map(str, [os.environ["PATH"], *debian, "/usr/sbin"])))
    assert found, f"There is no {name}. scripts/test installs it."
    return found


def _as_whom():
    """Neither runs as root."""
    return {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def _folder(*, on_disk=False):
    """In memory where there is room, since making a table waits for the disk several times."""
    in_memory = not on_disk and _MEMORY.is_dir() and shutil.disk_usage(_MEMORY).free > 500_000_000
    with tempfile.TemporaryDirectory(prefix="scrapeline-", dir=_MEMORY if in_memory else None) as name:
        if _as_whom():
            shutil.chown(name, "nobody")
        yield Path(name)


def _write_certificate(authority, folder):
    """With its key, in one file."""
    file = folder / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(file)
    file.chmod(0o600)
    if _as_whom():
        shutil.chown(file, "nobody")
    return file


@contextmanager
def _running(command, folder, url, ending):
    log, engine = folder / "log", sa.create_engine(url, poolclass=sa.NullPool)
    with (
        log.open("wb") as out,
        subprocess.Popen(command, cwd=folder, stdout=out, stderr=out, **_as_whom()) as server,
    ):
        try:
            give_up = time.monotonic() + 60
            while True:
                with suppress(sa.exc.OperationalError), engine.connect():
                    break
                assert server.poll() is None and time.monotonic() < give_up, log.read_text()
                time.sleep(0.05)
            yield url
        finally:
            server.send_signal(ending)


@contextmanager
def postgresql(*settings, on_disk=False, authority=None):
    """Gives the URL of its first database. With an `authority` of trustme's, it offers TLS."""
    with _folder(on_disk=on_disk) as folder:
        (folder / "password").write_text(PASSWORD)
        options = ["--no-sync", "--auth=password", "--pwfile=password", "--encoding=UTF8", "--locale=C"]
        made = [_program("initdb"), "--pgdata=data", "--username=loader", *options]
        subprocess.run(made, cwd=folder, check=True, capture_output=True, **_as_whom())
        port = free_port()
        settings = [f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        if authority:
            file = _write_certificate(authority, folder)
            settings += ["ssl=on", f"ssl_cert_file={file}", f"ssl_key_file={file}"]
        command = [_program("postgres"), "-D", "data", *(f"--{setting}" for setting in settings)]
        url = sa.URL.create("postgresql+psycopg", "loader", PASSWORD, "127.0.0.1", port, "postgres")
        with _running(command, folder, url, signal.SIGQUIT):
            yield url


@contextmanager
def mariadb(authority=None):
    """With the worst of the defaults that servers have: Latin-1, no transactions, and values cut to fit."""
    with _folder() as folder:
        port = free_port()
        options = [
            *("--no-defaults", f"--datadir={folder}", f"--socket={folder}/socket", f"--port={port}"),
            *("--bind-address=127.0.0.1", "--skip-grant-tables", "--innodb-flush-log-at-trx-commit=0"),
            *("--innodb=FORCE", "--innodb-log-file-size=8M", "--innodb-use-native-aio=0", "--debug-no-sync"),
            *("--character-set-server=latin1", "--default-storage-engine=MyISAM", "--sql-mode=ANSI_QUOTES"),
            *("--default-time-zone=+05:00", f"--tmpdir={folder}"),
        ]
        if authority:
            file = _write_certificate(authority, folder)
            options += [f"--ssl-cert={file}", f"--ssl-key={file}"]
        url = sa.URL.create("mysql+pymysql", "loader", PASSWORD, "127.0.0.1", port)
        # Each connection would otherwise read all of the system's certificates.
        url = url.update_query_dict({"ssl_disabled": "true"})
        with _running([_program("mariadbd"), *options], folder, url, signal.SIGKILL):
            yield url
