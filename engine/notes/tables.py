"""A table's rows, by field."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from engine.errors import InputError
from engine.notes.columns import SYNONYMS, Columns, plain, recognise
from engine.notes.delimited import MAX_COLUMNS, TOO_WIDE
from engine.notes.grids import SUFFIXES, Grid, grids
from engine.notes.text import legible

_HEADER_WITHIN = 30  # rows
_NOTHING = frozenset({"NULL", "null", "\\N", "N/A", "n/a", "#N/A", "NaN", "nan"})  # how programs write an empty cell
_TELLING = {"id", "text", "code"}  # a title block may well say "Date" and "Coder", but not these
_KEY = re.compile(r"\s*(?:\S*\d\S*\s*)?")
_CODE = re.compile(r"""\s*(?:$|['"=]*[A-Za-z]?\d\d)""")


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
        self.name = legible(path.name)
        self._chosen = chosen or {}
        self._grid, self._header_row, self.columns = self._layout(grids(path), synonyms)

    def __contains__(self, field_name: str) -> bool:
        return field_name in self.columns.positions

    def header_of(self, field_name: str) -> str:
        return self.columns.header[self.columns.positions[field_name]]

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
        is_adrift = False
        for number, cells in islice(enumerate(self._grid(), 1), self._header_row, None):
            if isinstance(cells, str):
                is_adrift = True
                yield Row(number, problem=cells)
            elif not any(map(str.strip, cells)):
                continue
            elif len(cells) < needed or any(map(str.strip, cells[len(header) :])):
                is_adrift = True
                yield Row(number, problem=f"The row has {len(cells)} cells, and the header has {len(header)}.")
            elif cells == header:
                yield Row(number, problem="The row repeats the header.")
            else:
                cells = ["" if cell in _NOTHING else cell for cell in cells] + [""] * (len(header) - len(cells))
                fields = {name: cells[at] for name, at in positions.items()}
                if is_adrift := is_adrift and _is_prose(fields):
                    yield Row(number, problem="The line seems to be part of the broken row above it.")
                else:
                    yield Row(number, fields, tuple(cells[at] for at in further))

    def _layout(self, ways: Sequence[Grid], synonyms: Mapping[str, str]) -> tuple[Grid, int, Columns]:
        layouts, is_too_wide = [], False
        for grid in ways:
            top = list(islice(grid(), _HEADER_WITHIN))
            is_too_wide |= TOO_WIDE in top
            headers = [
                (grid, number, recognise(cells, self._chosen, synonyms))
                for number, cells in enumerate(top, 1)
                if not isinstance(cells, str) and any(cells)
            ]
            layouts += [max(headers, key=_merit)] if headers else []
        if is_too_wide and not any(columns.positions for _, _, columns in layouts):
            raise InputError(f"{self.name} has more than {MAX_COLUMNS:,} columns, the limit for a table.")
        if not layouts:
            raise InputError(f"{self.name} is empty, or holds no table.")
        best = max(layouts, key=_merit)
        header = best[2].header
        twins = sum(columns.header == header for _, _, columns in layouts)
        if best[2].positions and len(header) > 1 and twins > 1:
            raise InputError(f"{self.name} has {twins} sheets with the same columns. Put their rows on one sheet.")
        return best


def _merit(layout: tuple[Grid, int, Columns]) -> tuple[int, int, int]:
    """With nothing recognised, the first of the widest rows is shown for the user to choose from."""
    found, header = layout[2].positions, layout[2].header
    return len(_TELLING & found.keys()), len(found), 0 if found else sum(map(bool, map(plain, header)))


def _is_prose(fields: Mapping[str, str]) -> bool:
    """A line of a broken row's note, such as "fever, cough, chills", can have as many cells as a row."""
    return not (_CODE.match(fields["code"]) if fields.get("code") else _KEY.fullmatch(fields.get("id", "")[:200]))


def read_table(path: Path, required: Sequence[str], chosen: Mapping[str, str] | None = None) -> Iterator[Row]:
    named = [name for name, header in (chosen or {}).items() if header]
    return Table(path, chosen).require(*required, *named).rows(required)
