"""The cells of a delimited or XLSX file, compressed or not, a row at a time."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from engine.codebook.column import Numeric
from engine.errors import InputError
from engine.notes.documents import MAX_NOTE_CHARACTERS
from engine.notes.text import encoding_of

PACKINGS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".zip", *PACKINGS)
MAX_TABLE_BYTES = 20_000_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked; a workbook is read whole
MAX_WORKBOOK_CELLS = 30_000_000
_MAX_LINE = 4 * MAX_NOTE_CHARACTERS

Cells = list[str] | str  # a row's cells, or why the row is broken
Grid = Callable[[], Iterator[Cells]]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{path.name} mixes text encodings. Save it again as UTF-8.") from error
    except (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut short or protected by a password"
        raise InputError(f"{path.name} cannot be read: {cause}.") from error


def grids(path: Path) -> list[Grid]:
    """Each way in which the file might be a table: its sheets, or its text split by each delimiter."""
    with reading(path), _open(path) as file:
        start = file.read(4)
        if start == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{path.name} is an old or password-protected workbook. Save it as XLSX or CSV.")
        file.seek(0)
        if start == b"PK\x03\x04":
            return _sheets(file.read(MAX_WORKBOOK_BYTES), path.name)
        encoding = encoding_of(_telling_bytes(file, path.name), path.name)
    return [lambda delimiter=delimiter: _delimited(path, encoding, delimiter) for delimiter in ",\t;|"]  # type: ignore[misc]


def _open(path: Path) -> IO[bytes]:
    _check_size(path.stat().st_size, path.name)
    if path.suffix.lower() != ".zip":
        return PACKINGS.get(path.suffix.lower(), open)(path, "rb")
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not (entry.is_dir() or "__MACOSX" in entry.filename)]
        if len(entries) != 1:
            raise InputError(f"{path.name} holds {len(entries)} files. Unpack it, and choose the table.")
        _check_size(entries[0].file_size, path.name)
        return archive.open(entries[0])


def _check_size(size: int, name: str) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{name} is larger than {MAX_TABLE_BYTES // 10**9} GB, the limit for a table.")


def _telling_bytes(file: IO[bytes], name: str) -> bytes:
    """The first lines that are not plain ASCII, which alone can show the encoding."""
    while block := file.read(1 << 20):
        rest_of_line = file.readline(_MAX_LINE)
        if len(rest_of_line) == _MAX_LINE and b"\r" not in rest_of_line:
            raise InputError(f"{name} has a line of more than {_MAX_LINE:,} characters, so it is no table.")
        block += rest_of_line
        if not block.isascii() or b"\0" in block:
            return block + (file.read(1) if len(block) % 2 and b"\0" in block else b"")  # UTF-16 ends a line a byte on
        _check_size(file.tell(), name)
    return b""


def _delimited(path: Path, encoding: str, delimiter: str) -> Iterator[Cells]:
    """When a row does not parse, only its first line is given up, so an unclosed quote cannot swallow what follows."""
    csv.field_size_limit(MAX_NOTE_CHARACTERS)
    again: deque[str] = deque()
    taken: list[str] = []
    widest = 0
    with reading(path), io.TextIOWrapper(_open(path), encoding, newline="") as file:

        def lines() -> Iterator[str]:
            while line := again.popleft() if again else file.readline(_MAX_LINE):
                taken.append(line)
                yield line

        while True:
            try:
                for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
                    if len(taken) > 1 and _holds_rows(cells, taken, widest, delimiter):
                        raise csv.Error
                    widest = max(widest, len(cells)) if len(taken) == 1 and not widest > 1 else widest
                    taken.clear()
                    yield cells
                return
            except csv.Error as error:
                again.extendleft(reversed(taken[1:]))
                is_long = "field limit" in str(error) and len(taken) == 1
                taken.clear()
                yield (
                    f"A cell is longer than {MAX_NOTE_CHARACTERS:,} characters, the limit for a note."
                    if is_long
                    else "A quotation mark is not closed, or stands alone inside a cell."
                )


def _holds_rows(cells: list[str], lines: list[str], width: int, delimiter: str) -> bool:
    """An unclosed quote that a later row's quote happens to close: the cells come out too few, and lines look like rows."""
    return len(cells) < width and all(line.count(delimiter) >= width - 1 for line in lines[1:])


def _sheets(data: bytes, name: str) -> list[Grid]:
    from python_calamine import CalamineError, load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name} unpacks to more than 1 GB, the limit for a workbook. Save it as CSV.")
        # The reader lays a sheet out in full, so one stray cell in a far corner would take all memory.
        for entry in archive.namelist():
            with archive.open(entry) as sheet:
                corner = re.search(rb'<dimension ref="[A-Z\d]+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            columns = corner and sum(26**at * (letter - 64) for at, letter in enumerate(reversed(corner[1])))
            if corner and columns and columns * int(corner[2]) > MAX_WORKBOOK_CELLS:
                raise InputError(f"{name} spans more than {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV.")

    def rows(sheet_name: str) -> Iterator[Cells]:
        try:
            for row in book.get_sheet_by_name(sheet_name).iter_rows():
                yield [_cell(value) for value in row]
        except CalamineError as error:
            raise InputError(f"{name} is a damaged workbook.") from error

    try:
        book = load_workbook(io.BytesIO(data))
    except CalamineError as error:
        raise InputError(f"{name} is damaged, or is not an XLSX workbook.") from error
    return [lambda sheet_name=sheet_name: rows(sheet_name) for sheet_name in book.sheet_names]  # type: ignore[misc]


def _cell(value: object) -> str:
    return Numeric(f"{value:.15g}") if isinstance(value, float) or type(value) is int else str(value)
