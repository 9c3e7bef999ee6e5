"""Checks the tables that targets load."""

from collections.abc import Iterator

from scrapeline.errors import ScrapelineError
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.deliver import LoadStanding, database_url, load_standings, order_for
from scrapeline.targets import Target


def table_problems(pipeline: Pipeline, target: Target, *, connects: bool) -> Iterator[str]:
    """A deployment's database may be in reach of its functions only, so there their last attempt is what counts."""
    for standing in load_standings(pipeline, target):
        problem = _ask_database(pipeline, target, standing) if connects else None
        if not problem and standing.state in ("failed", "behind"):
            problem = f"{standing.trouble} `load {target.name}` loads it now."
        if problem:
            yield f"{target.name}: {problem}"


def _ask_database(pipeline: Pipeline, target: Target, standing: LoadStanding) -> str | None:
    load, note = standing.load, standing.note
    try:
        url = database_url(pipeline, load)
    except ScrapelineError:
        return None  # The checks of secrets and extras name these.
    from scrapeline.loading import inspect_table, open_database

    try:
        with open_database(url) as database:
            found = inspect_table(database, order_for(pipeline, target, load))
    except ScrapelineError as error:
        return f"{load.name}: {error}"
    if standing.state == "current" and found != (note.revision, note.rows):
        return (
            f'The table "{load.table}" of {load.database.secret} is not as the last load left it: it has been '
            f"dropped, emptied or restored, or the secret names another database. `load {target.name}` mends it."
        )
    return None
