"""The statements on a loaded table, and on the stage that gathers its changes."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.types import TypeEngine

from scrapeline.datasets.columns import Kind
from scrapeline.loading.database import DatabaseConnection
from scrapeline.loading.dialects import Dialect
from scrapeline.loading.errors import LoadError
from scrapeline.loading.state import StateRow, digest_of

ID, DIGEST = "_scrapeline_id", "_scrapeline_digest"

SqlTypes = Mapping[str, TypeEngine[Any]]
Kinds = Mapping[str, Kind]

# Of a type in a user's own column, which no load reads or writes.
warnings.filterwarnings("ignore", "Did not recognize type", sa.exc.SAWarning, "sqlalchemy|scrapeline")


def check_name(dialect: Dialect, name: str, what: str, fix: str) -> None:
    """PostgreSQL would shorten a long name without a word."""
    problem = "it is empty" if not name else "it has a control character" if min(name) < " " else None
    if problem := problem or dialect.name_problem(name):
        raise LoadError(f'{dialect.title} cannot have a {what} named "{name}": {problem}. {fix}')


class LoadedTable:
    def __init__(self, database: DatabaseConnection, schema: str | None, name: str) -> None:
        self._connection, self._dialect = database.connection, database.dialect
        schema = schema or self._connection.dialect.default_schema_name
        if not schema:
            raise LoadError(f'The database\'s user has no default schema. Write table = "SCHEMA.{name}".')
        for what, each in (("schema", schema), ("table", name)):
            check_name(self._dialect, each, what, "Change `table` under [[load]].")
        self._schema, self._name = schema, name
        self.state = StateRow(database, schema, name)
        self.lock = digest_of(schema, name)
        self._stage_name = f"_scrapeline_stage_{self.state.key[:12]}"

    def columns(self) -> SqlTypes | None:
        """As they are in the database. None if there is no such table."""
        is_there = sa.inspect(self._connection).has_table(self._name, self._schema)
        return self._dialect.columns(self._schema, self._name) if is_there else None

    def count(self) -> int:
        return self._connection.scalar(sa.select(sa.func.count()).select_from(self._table({}))) or 0

    def digests(self, after: str, upto: str, limit: int) -> dict[str, str]:
        """By id, in order."""
        id, digest = self._table({}).columns
        query = sa.select(id, digest).where(id > after, id <= upto).order_by(id).limit(limit)
        return dict(self._connection.execute(query).all())

    def has_stage(self) -> bool:
        return sa.inspect(self._connection).has_table(self._stage_name, self._schema)

    def create_stage(self, kinds: Kinds) -> None:
        self._stage(kinds).create(self._connection)

    def drop_stage(self) -> None:
        self._stage({}).drop(self._connection, checkfirst=True)

    def stage(self, kinds: Kinds, rows: Sequence[Sequence[Any]]) -> None:
        """A row is its id, its digest and its cells. One with no digest stands for a removal."""
        self._dialect.insert(self._stage(kinds), rows)

    def become_stage(self) -> None:
        """For a table that is not there. It then appears whole, also where making a table commits."""
        self._dialect.rename(self._stage({}), self._table({}))

    def add_columns(self, kinds: Kinds) -> None:
        table = self._table(kinds)
        self._dialect.add_columns(table, list(_of_fields(table)))

    def retype(self, kinds: Kinds) -> None:
        table = self._table(kinds)
        for column in _of_fields(table):
            self._dialect.retype(table, column)

    def apply_stage(self, kinds: Kinds) -> None:
        """Rows are updated where they are, so users' own columns and foreign keys keep their values.

        An upsert would not do: MySQL's takes a clash in a user's unique index for the same row.
        """
        table, stage, execute = self._table(kinds), self._stage(kinds), self._connection.execute
        is_same, is_kept = table.c.id == stage.c.id, stage.c.digest.is_not(None)
        if self._connection.dialect.name == "mysql":  # MariaDB would run a subquery for each row.
            execute(table.delete().where(is_same, ~is_kept))
        else:
            execute(table.delete().where(table.c.id.in_(sa.select(stage.c.id).where(~is_kept))))
        values = {column: stage.c[column.key] for column in (table.c.digest, *_of_fields(table))}
        execute(table.update().where(is_same).values(values))
        new = sa.select(stage).where(is_kept, ~sa.exists().where(is_same))
        execute(table.insert().from_select(list(table.columns), new))

    def _stage(self, kinds: Kinds) -> sa.Table:
        return self._described(self._stage_name, kinds)

    def _table(self, kinds: Kinds) -> sa.Table:
        return self._described(self._name, kinds)

    def _described(self, name: str, kinds: Kinds) -> sa.Table:
        dialect = self._dialect
        # The keys become the names of parameters, in which a field's own name may not be valid.
        return sa.Table(
            name,
            sa.MetaData(),
            sa.Column(ID, dialect.id_type, key="id", primary_key=True),
            sa.Column(DIGEST, dialect.id_type, key="digest"),
            *(
                sa.Column(field, dialect.types[kind], key=f"c{at}", quote=True)
                for at, (field, kind) in enumerate(kinds.items())
            ),
            schema=self._schema,
            quote=True,
            quote_schema=True,
            **dialect.table_options,
        )


def _of_fields(table: sa.Table) -> Iterable[sa.Column[Any]]:
    return list(table.columns)[2:]
