"""What the database itself keeps of each load, so that it is committed, backed up and restored with the rows."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

import sqlalchemy as sa

from scrapeline.datasets.columns import Kind
from scrapeline.jobs import stored
from scrapeline.loading.database import ANSWER_SECONDS, DatabaseConnection

STATES_TABLE = "_scrapeline_loads"


class LoadStep(StrEnum):
    SURVEY = "survey"
    """Finds types for the values that no field declares."""
    STAGE = "stage"
    ADD_COLUMNS = "add_columns"
    SWITCH = "switch"


@dataclass
class Staging:
    """A load that has begun."""

    basis: str
    """A digest of the dataset and of the table's columns. If either changes, the load begins again."""
    step: LoadStep
    columns: dict[str, Kind]
    after: str = ""
    """The last id that its step has dealt with."""
    candidates: dict[str, list[Kind]] = field(default_factory=dict)
    """For each field that is not declared, the types that its values so far all fit."""
    rows: int = 0
    written: int = 0
    removed: int = 0


@dataclass
class LoadState:
    owner: str
    page: str
    revision: str | None = None
    """The one that the table holds. None before the first load, and empty for no dataset."""
    columns: dict[str, Kind] = field(default_factory=dict)
    """Those that loads write. Any other is the user's."""
    request: str = ""
    """The last command whose options were taken up."""
    rewrites: bool = False
    """Whether the rows' digests are not to be trusted. Like the next two, it holds until a load ends."""
    retypes: bool = False
    adopts: bool = False
    staging: Staging | None = None


def digest_of(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:32]


class StateRow:
    """One table's row in its schema's table of loads."""

    def __init__(self, database: DatabaseConnection, schema: str, table: str) -> None:
        self._database, self._name, dialect = database, table, database.dialect
        # A name would be compared by the database's collation, and differently from a table's.
        self.key = digest_of(table)
        self._table = sa.Table(
            STATES_TABLE,
            sa.MetaData(),
            sa.Column("id", dialect.id_type, primary_key=True),
            sa.Column("table_name", dialect.types["text"], nullable=False),
            sa.Column("revision", dialect.types["text"]),
            sa.Column("state", dialect.types["text"], nullable=False),
            schema=schema,
            quote_schema=True,
            **dialect.table_options,
        )

    def prepare(self) -> None:
        with self._database.transaction(digest_of(self._table.fullname), ANSWER_SECONDS):
            self._table.create(self._database.connection, checkfirst=True)

    def is_prepared(self) -> bool:
        return sa.inspect(self._database.connection).has_table(STATES_TABLE, self._table.schema)

    def read(self) -> LoadState | None:
        text = self._database.connection.scalar(
            sa.select(self._table.c.state).where(self._table.c.id == self.key)
        )
        return stored.load(LoadState, text) if text else None

    def write(self, state: LoadState) -> None:
        table, execute = self._table, self._database.connection.execute
        values = {"revision": state.revision, "state": stored.dump(state)}
        if not execute(table.update().where(table.c.id == self.key).values(values)).rowcount:
            execute(table.insert().values(id=self.key, table_name=self._name, **values))
