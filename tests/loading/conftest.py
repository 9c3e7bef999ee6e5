"""One server of each kind for all of these tests, and for each test an empty database."""

import uuid
from dataclasses import replace

import pytest
import sqlalchemy as sa

from scrapeline.datasets.columns import ColumnType
from scrapeline.datasets.manifest import Manifest, Part
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.jobs.ids import record_id
from scrapeline.loading import DatasetToLoad, LoadOrder, TableLoader, open_database, read_url
from scrapeline.pipeline.batches import chunks
from scrapeline.storage.revisions import RECORDS, Revisions
from tests.support import databases

_EMPTYING = {
    "postgresql": ("DROP SCHEMA public CASCADE", "CREATE SCHEMA public"),
    "mariadb": ("DROP DATABASE shop", "CREATE DATABASE shop", "USE shop"),
}


@pytest.fixture(scope="session")
def postgresql():
    with databases.postgresql("fsync=off", "timezone=Asia/Kolkata") as url:
        yield url


@pytest.fixture(scope="session")
def mariadb():
    with databases.mariadb() as url:
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            connection.exec_driver_sql("CREATE DATABASE shop")
        yield url.set(database="shop")


class Warehouse:
    """A database, as its users see it."""

    def __init__(self, kind, url):
        self.kind, self.url = kind, url
        self.engine = sa.create_engine(url)
        scheme = {"postgresql": "postgres", "mariadb": "mariadb"}.get(kind, kind)
        self.secret = url.set(drivername=scheme).render_as_string(hide_password=False)

    def __call__(self, *statements):
        """Returns the last one's rows."""
        with self.engine.begin() as connection:
            for statement in statements:
                result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            return [tuple(row) for row in result] if result.returns_rows else None

    def rows(self, columns="code, name"):
        return self(f"SELECT {columns} FROM plants ORDER BY code")

    def tables(self):
        return sorted(sa.inspect(self.engine).get_table_names())


@pytest.fixture(
    params=["sqlite", *(pytest.param(each, marks=pytest.mark.slow) for each in ("postgresql", "mariadb"))]
)
def warehouse(request, tmp_path, monkeypatch):
    kind = request.param
    if kind == "sqlite":
        made = Warehouse(kind, sa.make_url(f"sqlite:///{tmp_path}/warehouse.db"))
    else:
        made = Warehouse(kind, request.getfixturevalue(kind))
        made(*_EMPTYING[kind])
    monkeypatch.setenv("SCRAPELINE_SECRET_WAREHOUSE", made.secret)
    yield made
    made.engine.dispose()


class Shelf:
    """Datasets that are written without a crawl, and the loader that takes them to a warehouse."""

    def __init__(self, blobs, warehouse):
        self.revisions, self._warehouse = Revisions(blobs, "plants"), warehouse
        self.source = DatasetToLoad(None, {})
        self.order = LoadOrder(schema=None, table="plants", page="plant", owner="here", command="load plants")

    def publish(self, records, types=(("code", "int"), ("name", "text")), part_size=1000):
        """The first value of each record is its key."""
        rows = sorted(
            (record_id("plants", "plant", str(next(iter(values.values())))), json_text.dumps(values))
            for values in records
        )
        manifest = Manifest(revision=uuid.uuid4().hex, run="", created_at=0)
        for batch in chunks(rows, part_size):
            manifest.parts.append(part := Part(str(len(manifest.parts)), batch[-1][0], len(batch)))
            lines = [Row(values, {"id": id, "page": "plant"}).line for id, values in batch]
            self.revisions.write_lines(manifest.revision, RECORDS, part, lines)
        self.source = DatasetToLoad(manifest, {name: ColumnType(kind) for name, kind in dict(types).items()})

    def steps(self, **options):
        """Yields the loader before each of its steps."""
        if options.keys() & {"from_scratch", "take_over"}:
            options["request"] = uuid.uuid4().hex
        with open_database(read_url(self._warehouse.secret, None)) as database:
            loader = TableLoader(
                database, replace(self.order, **options), self.revisions, lambda: self.source
            )
            while loader.loaded is None:
                yield loader
                loader.step(60)

    def load(self, *records, **options):
        """Returns how many rows were written, and how many removed."""
        if records:
            self.publish(*records)
        *_, loader = self.steps(**options)
        return loader.staging.written, loader.staging.removed


@pytest.fixture
def shelf(local_rig, warehouse):
    return Shelf(local_rig.backend.blobs, warehouse)
