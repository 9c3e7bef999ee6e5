"""Whether a load may write to a table."""

from dataclasses import dataclass

from scrapeline.loading.errors import LoadError
from scrapeline.loading.state import LoadState
from scrapeline.loading.tables import DIGEST, ID, SqlTypes


@dataclass(frozen=True, kw_only=True)
class LoadOrder:
    schema: str | None
    table: str
    page: str
    owner: str
    """Where the target's datasets are, which tells it from one of the same name in another project or environment."""
    command: str
    """What loads this table, for messages."""
    request: str = ""
    """The id of the command that asked for one of the next two, which hold once for each."""
    from_scratch: bool = False
    take_over: bool = False


def claimed(order: LoadOrder, state: LoadState | None, existing: SqlTypes | None) -> LoadState:
    """The table's state with this order taken up. Raises `LoadError` if the table is someone else's."""
    if existing is not None and not {ID, DIGEST} <= existing.keys():
        raise LoadError(
            f'The table "{order.table}" is there already, and no load made it, so it is left alone. '
            "Name another `table` under [[load]], or rename that one."
        )
    is_new_request = bool(order.request) and not (state and state.request == order.request)
    takes_over = order.take_over and is_new_request
    if state is None or (state.owner, state.page) != (order.owner, order.page):
        # A first load that is under way has no table yet.
        is_taken = existing is not None or (state and state.staging and state.owner != order.owner)
        if is_taken and not takes_over:
            raise LoadError(
                f'The table "{order.table}" {_holder(order, state)}, so it is left alone. '
                f"Name another `table` under [[load]], or replace its rows with `{order.command} --take-over`."
            )
        state = LoadState(order.owner, order.page, columns=state.columns if state else {})
    if is_new_request:
        state.request, state.staging, state.rewrites = order.request, None, True
        state.retypes |= order.from_scratch
        state.adopts |= order.take_over
    return state


def _holder(order: LoadOrder, state: LoadState | None) -> str:
    if state is None:
        return "was made by a load of which this database has no record"
    if state.owner != order.owner:
        return f"is loaded from {state.owner}"
    return f'holds records of the page type "{state.page}"'
