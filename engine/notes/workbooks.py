"""The rows of an XLSX workbook's sheets."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from engine.codebook.column import Numeric
from engine.errors import InputError

MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked; a workbook is read whole
MAX_SHEET_CELLS = 30_000_000

# Cells that hold a value, past column Z and past row 999. The size that a sheet declares counts formatting too.
_FAR_COLUMN = re.compile(rb"""r=["']([A-Za-z]{2,12})\d+["'][^>/]{0,99}>\s*<[^/]""")
_FAR_ROW = re.compile(rb"""r=["'][A-Za-z]+(\d{4,20})["'][^>/]{0,99}>\s*<[^/]""")


def sheets(data: bytes, name: str) -> list[Callable[[], Iterator[list[str]]]]:
    from python_calamine import load_workbook

    def rows(sheet: str) -> Iterator[list[str]]:
        with _parsing(name):
            found = book.get_sheet_by_name(sheet, load_merged_cells=False)
            values = found.iter_rows() if found.start else ()
        for row in values:
            yield [_cell(value) for value in row]

    with _parsing(name):
        _check_size(data, name)
        book = load_workbook(io.BytesIO(data))
    return [partial(rows, sheet) for sheet in book.sheet_names]


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise InputError(f"{name} is damaged, or is not an XLSX workbook.") from error


def _check_size(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name} unpacks to more than 1 GB, the limit for a workbook. Save it as CSV.")
        for entry in archive.infolist():
            with archive.open(entry) as part:
                if _extent(part) > MAX_SHEET_CELLS:
                    raise InputError(f"{name} has a sheet of more than {MAX_SHEET_CELLS:,} cells. Save it as CSV.")


def _extent(part: IO[bytes]) -> int:
    """The reader lays a sheet out in full, so one stray value in a far corner would take all memory."""
    columns, rows, block = 26, 999, b""
    while more := part.read(1 << 22):
        block = block[-200:] + more
        for letters in set(_FAR_COLUMN.findall(block)):
            columns = max(columns, sum(26**at * (letter & 31) for at, letter in enumerate(reversed(letters))))
        rows = max([rows, *map(int, set(_FAR_ROW.findall(block)))])
    return columns * rows


def _cell(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return Numeric(int(value) if float(value).is_integer() else f"{value:.15g}")
