"""The rows of delimited text. A broken row gives up only its first line, so it cannot swallow those after it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from engine.errors import InputError
from engine.notes.documents import MAX_NOTE_CHARACTERS

MAX_ROW_CHARACTERS = 4 * MAX_NOTE_CHARACTERS
MAX_COLUMNS = 20_000
TOO_WIDE = f"The row has more than {MAX_COLUMNS:,} cells, the limit for a table."
_TOO_LONG = f"A cell is longer than {MAX_NOTE_CHARACTERS:,} characters, the limit for a note."
_BAD_QUOTE = "A quotation mark is not closed, or stands alone inside a cell."

Cells = list[str] | str  # a row's cells, or why the row is broken


class _Lines:
    """A file's lines, of which a broken row's can be put back."""

    def __init__(self, lines: Iterable[str], name: str) -> None:
        self.taken: list[str] = []  # by the row being read
        self._lines, self._name = iter(lines), name
        self._again: deque[str] = deque()
        self._row_length = 0
        self._allowance = 2 * MAX_ROW_CHARACTERS  # for reading twice; without one, bad quoting takes quadratic time

    def __iter__(self) -> Iterator[str]:
        while self._again or self._fetch():
            self.taken.append(line := self._again.popleft())
            self._row_length += len(line)
            if self._row_length > MAX_ROW_CHARACTERS:
                raise csv.Error
            yield line

    def end_row(self) -> None:
        self.taken, self._row_length = [], 0

    def put_back(self) -> None:
        """All of the row's lines but its first."""
        self._again.extendleft(reversed(self.taken[1:]))
        self._allowance -= self._row_length
        if self._allowance < 0:
            raise InputError(f"{self._name} has too many unclosed quotation marks to tell its rows apart.")

    def _fetch(self) -> bool:
        if line := next(self._lines, ""):
            self._again.append(line)
            self._allowance += 4 * len(line)
        return bool(line)


def delimited_rows(text: Iterable[str], delimiter: str, name: str) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines, width = _Lines(text, name), 0
    while True:
        try:
            for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
                if len(lines.taken) > 1 and _holds_rows(cells, lines.taken, width, delimiter):
                    raise csv.Error
                width = len(cells) if len(cells) > 1 else width
                lines.end_row()
                yield _within_limit(cells)
            return
        except csv.Error:
            mended = _unquoted(lines.taken, width, delimiter)
            lines.put_back()
            lines.end_row()
            yield _within_limit(mended) if mended else _BAD_QUOTE


def _within_limit(cells: list[str]) -> Cells:
    if len(cells) > MAX_COLUMNS:
        return TOO_WIDE
    return _TOO_LONG if max(map(len, cells), default=0) > MAX_NOTE_CHARACTERS else cells


def _holds_rows(cells: list[str], lines: list[str], width: int, delimiter: str) -> bool:
    """Whether a quote was left open until a later row's happened to close it.

    The further lines then all have a row's delimiters, and either start as the first does or leave the cells too few.
    """
    further = [line for line in lines[1:] if line.strip()]
    if width < 2 or not all(line.count(delimiter) >= width - 1 for line in further):
        return False
    starts = {re.sub(r"\d+", "0", line.partition(delimiter)[0]) for line in (lines[0], *further)}
    return len(cells) < width or (len(starts) == 1 and "0" in starts.pop())


def _unquoted(lines: list[str], width: int, delimiter: str) -> list[str] | None:
    """A line whose quotes are only text (`"It hurts" he said`), as programs write it that never quote a cell."""
    cells = lines[0].rstrip("\r\n").split(delimiter)
    if len(lines) > 1 or len(cells) != width or any(cell.count('"') % 2 for cell in cells):
        return None
    return [re.sub(r'^ *"([^"]*)" *$', r"\1", cell) for cell in cells]
