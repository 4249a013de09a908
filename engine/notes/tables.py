"""A table's rows, by field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from engine.errors import InputError
from engine.notes.columns import SYNONYMS, Columns, plain, recognise
from engine.notes.grids import SUFFIXES, Grid, grids

_HEADER_WITHIN = 30  # rows


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet would show it
    fields: dict[str, str] = field(default_factory=dict)  # every recognised field; empty in a broken row
    further_codes: tuple[str, ...] = ()
    problem: str | None = None


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


class Table:
    """Finds the delimiter or sheet, and the header below any title, by where the most columns are recognised."""

    def __init__(
        self, path: Path, chosen: Mapping[str, str] | None = None, synonyms: Mapping[str, str] = SYNONYMS
    ) -> None:
        self.name = path.name
        self._chosen = chosen or {}
        candidates: list[tuple[tuple[int, int], Grid, int, Columns]] = []
        for grid in grids(path):
            headers = [
                (self._merit(columns := recognise(cells, self._chosen, synonyms)), grid, number, columns)
                for number, cells in enumerate(islice(grid(), _HEADER_WITHIN), 1)
                if not isinstance(cells, str) and any(cells)
            ]
            candidates += [max(headers, key=lambda header: header[0])] if headers else []
        if not candidates:
            raise InputError(f"{self.name} is empty.")
        merit, self._grid, self._header_row, self.columns = max(candidates, key=lambda candidate: candidate[0])
        twins = [each for each in candidates if each[3].header == self.columns.header and len(each[3].header) > 1]
        if merit[0] and len(twins) > 1:
            raise InputError(f"{self.name} has {len(twins)} sheets with the same columns. Put their rows on one sheet.")

    def __contains__(self, field_name: str) -> bool:
        return field_name in self.columns.positions

    def require(self, *fields: str) -> "Table":
        if self.columns.repeated:
            raise InputError(f"{self.name} has two columns named {self.columns.repeated[0]}. Rename one.")
        for name in fields:
            if name in self:
                continue
            if self._chosen.get(name):
                raise InputError(f"{self.name} has no column named {self._chosen[name]}.")
            # The headers are not listed: in a table without any, they would be the first patient's note.
            raise InputError(f"{self.name} has no column that reads as '{name}'. Name it with --column {name}=HEADER.")
        return self

    def rows(self, required: Sequence[str] = ()) -> Iterator[Row]:
        """Every row that is not empty. One that is broken, or ends before a `required` column, has a `problem`."""
        positions, further, header = self.columns.positions, self.columns.further_codes, list(self.columns.header)
        needed = max((positions[name] + 1 for name in required if name in positions), default=0)
        for number, cells in islice(enumerate(self._grid(), 1), self._header_row, None):
            if isinstance(cells, str):
                yield Row(number, problem=cells)
            elif not any(map(str.strip, cells)):
                continue
            elif len(cells) < needed or any(map(str.strip, cells[len(header) :])):
                yield Row(number, problem=f"The row has {len(cells)} cells, and the header has {len(header)}.")
            elif cells == header:
                yield Row(number, problem="The row repeats the header.")
            else:
                cells += [""] * (len(header) - len(cells))
                yield Row(
                    number, {name: cells[at] for name, at in positions.items()}, tuple(cells[at] for at in further)
                )

    @staticmethod
    def _merit(columns: Columns) -> tuple[int, int]:
        """With nothing recognised, the first of the widest rows is shown for the user to choose from."""
        return len(columns.positions), 0 if columns.positions else sum(map(bool, map(plain, columns.header)))


def read_table(path: Path, required: Sequence[str], chosen: Mapping[str, str] | None = None) -> Iterator[Row]:
    named = [name for name, header in (chosen or {}).items() if header]
    return Table(path, chosen).require(*required, *named).rows(required)
