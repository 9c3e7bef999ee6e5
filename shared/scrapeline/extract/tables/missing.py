"""Words the mismatch of a file that lacks the headings: those wanted, and the row that came closest."""

from collections.abc import Sequence

from scrapeline.extract.cells import Stored
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables.grid import Grid, filled, text_of
from scrapeline.extract.tables.headings import Wanted, places_in

_ROWS_LOOKED_AT = 50
_MOST_NAMES = 40
_LONGEST_NAME = 60


class NoHeading(Mismatch):
    def __init__(self, message: str, found: Sequence[str] = (), *, has_some: bool = False) -> None:
        super().__init__(message)
        self.found, self.has_some = found, has_some


class Closest:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._score, self._name = (0, 0), ""
        self._row: Sequence[Stored] = ()

    def consider(self, grid: Grid) -> str | None:
        """Says what a grid lacks, if it has some of the headings."""
        scores = [(self._score_of(row), -index) for index, row in enumerate(grid.rows[:_ROWS_LOOKED_AT])]
        score, index = max(scores, default=((0, 0), 0))
        if score > self._score:
            self._score, self._name, self._row = score, grid.name, grid.rows[-index]
        lacking = self._lacking(grid.rows[-index]) if score[0] else ""
        return f"{grid.name} is passed over, since it has no {lacking}." if lacking else None

    def error(self) -> NoHeading:
        wanted = ", ".join(map(dumps, self._wanted.labels))
        if not self._row:
            return NoHeading(f"There is no table here{f' with the headings {wanted}' if wanted else ''}.")
        if not self._lacking(self._row):
            return NoHeading(
                f"The headings {wanted} are in {self._name}, but no columns line up under them.",
                has_some=True,
            )
        texts = [text_of(cell) for cell in filled(self._row)]
        shown = [dumps(text[:_LONGEST_NAME]) for text in texts[:_MOST_NAMES]] + ["..."] * (
            len(texts) > _MOST_NAMES
        )
        return NoHeading(
            f"No row has the headings {wanted}. The closest{f', in {self._name},' if self._name else ''} lacks "
            f"{self._lacking(self._row)}, and has {', '.join(shown)}.",
            texts,
            has_some=bool(self._score[0]),
        )

    def _score_of(self, row: Sequence[Stored]) -> tuple[int, int]:
        words = sum(any(map(str.isalpha, text_of(cell)[:2])) for cell in filled(row))
        return (len(places_in([row], self._wanted)), words) if words else (0, 0)

    def _lacking(self, row: Sequence[Stored]) -> str:
        return ", ".join(self._wanted.lacking(places_in([row], self._wanted)))
