"""Takes a table to the current dataset in steps, each of which is one transaction under the table's lock.

A step begins by reading the load's state and the current dataset. So any worker can take the next one, and a worker
that has stalled cannot bring an older dataset back.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from scrapeline.datasets.columns import Columns, Misfit
from scrapeline.datasets.manifest import Manifest, Part
from scrapeline.errors import ScrapelineError
from scrapeline.loading.cells import Cells
from scrapeline.loading.columns import ColumnPlan, kinds_of, narrow
from scrapeline.loading.database import ANSWER_SECONDS, DatabaseConnection
from scrapeline.loading.errors import LoadError
from scrapeline.loading.ownership import LoadOrder, claimed
from scrapeline.loading.records import digested_lines, values_in
from scrapeline.loading.state import LoadState, LoadStep, Staging, digest_of
from scrapeline.loading.tables import Kinds, LoadedTable, SqlTypes
from scrapeline.storage.revisions import Revisions

ROWS_IN_A_STEP = 50_000
_ROWS_IN_A_WRITE = 2_000
_MOST_BEGINNINGS = 10
_PAST_EVERY_ID = "\uffff"


class DatasetToLoad(NamedTuple):
    manifest: Manifest | None
    """None where the dataset has been withdrawn."""
    columns: Columns


class _TableChanged(ScrapelineError):
    """Someone has added or deleted rows since they were compared."""


class TableLoader:
    def __init__(
        self,
        database: DatabaseConnection,
        order: LoadOrder,
        revisions: Revisions,
        current: Callable[[], DatasetToLoad],
    ) -> None:
        self._database, self._order, self._revisions, self._current = database, order, revisions, current
        self._table = LoadedTable(database, order.schema, order.table)
        self._table.state.prepare()
        self._beginnings, self._must_begin = 0, False
        self.staging: Staging | None = None
        """As the last step left it."""
        self.loaded: str | None = None
        """The revision that the table holds, once the load has ended."""

    @property
    def rows_to_switch(self) -> int:
        """How many rows the next step writes to the table."""
        staging = self.staging
        return staging.written + staging.removed if staging and staging.step is LoadStep.SWITCH else 0

    def step(self, switch_seconds: float) -> None:
        """Call it until there is a `loaded`."""
        seconds = max(switch_seconds, ANSWER_SECONDS) if self.rows_to_switch else ANSWER_SECONDS
        try:
            with self._database.transaction(self._table.lock, seconds):
                existing = self._table.columns()
                state = claimed(self._order, self._table.state.read(), existing)
                step = _Step(
                    self._database,
                    self._table,
                    self._order,
                    self._revisions,
                    self._current(),
                    state,
                    existing,
                )
                if self._must_begin or not step.can_go_on():
                    self._count_beginning()
                    staging = step.begin()
                else:
                    staging = step.go_on(may_switch=self.staging == state.staging)
        except _TableChanged:
            self.staging, self._must_begin = None, True
        else:
            self.staging, self._must_begin = staging, False
            self.loaded = None if state.staging else state.revision

    def _count_beginning(self) -> None:
        self._beginnings += 1
        if self._beginnings > _MOST_BEGINNINGS:
            raise LoadError(
                f'The table "{self._order.table}" or its dataset changed each time it was loaded. '
                "See that nothing else, such as a trigger, adds or deletes its rows."
            )


@dataclass
class _Step:
    """In MySQL a change of tables commits. Each is so placed that a kill just before or after it does no harm."""

    database: DatabaseConnection
    table: LoadedTable
    order: LoadOrder
    revisions: Revisions
    source: DatasetToLoad
    state: LoadState
    existing: SqlTypes | None

    def can_go_on(self) -> bool:
        staging = self.state.staging
        if staging is None or staging.basis != self._basis():
            return False
        return staging.step is LoadStep.SURVEY or self.table.has_stage()

    def begin(self) -> Staging:
        state = self.state
        if lost := self._plan.lost():
            # The digests would vouch for values that the table no longer has.
            state.rewrites = True
            state.columns = {name: kind for name, kind in state.columns.items() if name not in lost}
        return self._begin(LoadStep.SURVEY if state.retypes else LoadStep.STAGE, self._declared)

    def go_on(self, *, may_switch: bool) -> Staging:
        """A worker switches only to what it has seen, so that it can first allow the time for that."""
        staging = self.state.staging
        assert staging
        match staging.step:
            case LoadStep.SURVEY:
                self._survey(staging)
            case LoadStep.STAGE:
                self._stage(staging)
            case LoadStep.ADD_COLUMNS:
                self._add_columns(staging)
            case LoadStep.SWITCH if may_switch:
                self._switch(staging)
        return self.state.staging or staging

    def _begin(self, step: LoadStep, wanted: Kinds) -> Staging:
        staging = self.state.staging = Staging(self._basis(), step, self._plan.for_fields(wanted))
        self.table.drop_stage()
        self.table.state.write(self.state)
        if step is LoadStep.STAGE:
            self.table.create_stage(staging.columns)
        return staging

    def _survey(self, staging: Staging) -> None:
        if (part := self._part_after(staging.after)) is None:
            found = {name: kinds[0] for name, kinds in staging.candidates.items()}
            self._begin(LoadStep.STAGE, {**self._declared, **found})
            return
        settled = self._declared if self.state.retypes else staging.columns
        for _, _, line in self._lines(part):
            values = values_in(line)
            narrow(
                staging.candidates, {n: v for n, v in values.items() if v is not None and n not in settled}
            )
        staging.after = part.last
        self.table.state.write(self.state)

    def _stage(self, staging: Staging) -> None:
        part = self._part_after(staging.after)
        upto = part.last if part else _PAST_EVERY_ID
        held = {} if self.existing is None else self.table.digests(staging.after, upto, ROWS_IN_A_STEP)
        if len(held) == ROWS_IN_A_STEP:
            upto = next(reversed(held))
        cells, batch = Cells(self.database.dialect, staging.columns, self.existing or {}), list[list[Any]]()
        for id, digest, line in self._lines(part) if part else ():
            if not staging.after < id <= upto:
                continue
            staging.rows += 1
            if held.pop(id, None) == digest and not self.state.rewrites:
                continue
            if not cells.has_room_for(values := values_in(line)):
                self._begin(LoadStep.SURVEY, self._declared)
                return
            batch.append([id, digest, *self._cells_of(cells, id, values)])
            staging.written += 1
            if len(batch) == _ROWS_IN_A_WRITE:
                self._write(staging, batch)
        batch += ([id, None, *cells.of({})] for id in held)
        self._write(staging, batch)
        staging.after, staging.removed = upto, staging.removed + len(held)
        if upto == _PAST_EVERY_ID:
            lacks_columns = self.existing is not None and self._plan.missing(staging.columns)
            staging.step = LoadStep.ADD_COLUMNS if lacks_columns else LoadStep.SWITCH
        self.table.state.write(self.state)

    def _cells_of(self, cells: Cells, id: str, values: dict[str, Any]) -> list[Any]:
        try:
            return cells.of(values)
        except Misfit as misfit:
            fix = f"`{self.order.command} --from-scratch`"
            if self.source.columns:
                fix = (
                    f"Mend the value; or give the field a type that holds it, run the target, and then {fix}."
                )
            else:
                fix = f"{fix} chooses the columns' types anew, or a model can declare them."
            raise LoadError(f"In record {id}, {misfit}. Nothing was changed. {fix}") from None

    def _write(self, staging: Staging, batch: list[list[Any]]) -> None:
        if batch:
            self.database.allow(ANSWER_SECONDS)
            self.table.stage(staging.columns, batch)
            batch.clear()

    def _add_columns(self, staging: Staging) -> None:
        """It is a step of its own, since it keeps readers out until it commits."""
        missing = self._plan.missing(staging.columns)
        self.state.columns |= missing
        self.table.state.write(self.state)
        self.table.add_columns(missing)
        self.existing = self.table.columns()
        staging.basis, staging.step = self._basis(), LoadStep.SWITCH
        self.table.state.write(self.state)

    def _switch(self, staging: Staging) -> None:
        state, table = self.state, self.table
        if self.existing is None:
            state.columns = staging.columns
            table.state.write(state)
            table.become_stage()
        else:
            table.retype(self._plan.mistyped(staging.columns))
            if staging.written or staging.removed:
                table.apply_stage(staging.columns)
        if table.count() != staging.rows:
            raise _TableChanged
        state.revision = self.source.manifest.revision if self.source.manifest else ""
        state.columns, state.staging = state.columns | staging.columns, None
        state.rewrites = state.retypes = state.adopts = False
        table.state.write(state)
        table.drop_stage()

    @property
    def _declared(self) -> Kinds:
        # Emptying a table needs no types, and must not fail over them.
        is_emptied = self.source.manifest is None and self.existing is not None
        return {} if is_emptied else kinds_of(self.source.columns)

    @property
    def _plan(self) -> ColumnPlan:
        return ColumnPlan(self.database.dialect, self.state, self.existing or {}, self.order.command)

    def _basis(self) -> str:
        """`forget` rewrites a revision in place, which shows in its size."""
        manifest = self.source.manifest
        return digest_of(manifest and (manifest.revision, manifest.size), self._declared, self.existing)

    def _part_after(self, id: str) -> Part | None:
        parts = self.source.manifest.parts if self.source.manifest else ()
        return next((part for part in parts if part.last > id), None)

    def _lines(self, part: Part) -> Iterator[tuple[str, str, memoryview]]:
        assert self.source.manifest
        return digested_lines(self.revisions, self.source.manifest.revision, part, self.order.page)
