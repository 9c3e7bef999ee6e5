"""What a database says of a table, without changing anything."""

from typing import NamedTuple

from scrapeline.loading.database import ANSWER_SECONDS, DatabaseConnection
from scrapeline.loading.ownership import LoadOrder, claimed
from scrapeline.loading.tables import LoadedTable


class TableReport(NamedTuple):
    revision: str | None
    """None if there is no table yet."""
    rows: int


def inspect_table(database: DatabaseConnection, order: LoadOrder) -> TableReport:
    """Raises `LoadError` if a load would refuse the table."""
    database.allow(ANSWER_SECONDS)
    table = LoadedTable(database, order.schema, order.table)
    existing = table.columns()
    state = claimed(order, table.state.read() if table.state.is_prepared() else None, existing)
    return TableReport(None, 0) if existing is None else TableReport(state.revision, table.count())
