"""Rows of a CSV, TSV or XLSX table, by field."""

import csv
import gzip
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from engine.errors import InputError
from engine.notes.columns import recognise
from engine.notes.documents import MAX_NOTE_CHARACTERS
from engine.notes.text import decode

SUFFIXES = (".csv", ".tsv", ".xlsx", ".gz")
_HEADER_WITHIN = 30


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet would show it
    fields: dict[str, str]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_table(path: Path, required: Sequence[str], chosen: Mapping[str, str] | None = None) -> Iterator[Row]:
    """The rows under the first header that has the `required` fields. Empty rows are passed over."""
    for rows in _layouts(path):
        numbered = enumerate(rows, 1)
        try:
            headers = ((recognise(row, chosen or {}), number) for number, row in islice(numbered, _HEADER_WITHIN))
            columns, number = next(found for found in headers if all(field in found[0] for field in required))
        except (StopIteration, csv.Error):
            continue
        try:
            for number, row in numbered:
                if any(cell.strip() for cell in row):
                    yield Row(number, {field: row[at] if at < len(row) else "" for field, at in columns.items()})
        except csv.Error as error:
            raise InputError(f"{path.name}, row {number + 1}: {error}.") from error
        return
    raise InputError(f"{path.name} has no header with the columns {', '.join(required)}. Name them with --column.")


def _layouts(path: Path) -> Iterator[Iterator[list[str]]]:
    """Each way in which the file might be a table: its sheets, or its text split by each delimiter."""
    try:
        if path.suffix.lower() == ".xlsx":
            from python_calamine import load_workbook

            book = load_workbook(path)
            sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
            yield from (([str(cell).removesuffix(".0") for cell in row] for row in sheet) for sheet in sheets)
            return
        data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    except Exception as error:
        raise InputError(f"{path.name} is missing or damaged.") from error
    text = decode(data, path.name)
    csv.field_size_limit(MAX_NOTE_CHARACTERS)
    for delimiter in ",;\t|":
        yield csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
