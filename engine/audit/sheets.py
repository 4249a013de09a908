"""Tables written as CSV or XLSX, in which text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.saving import replacing

MAX_XLSX_ROWS = 200_000  # a workbook is built in memory, because the other way passes through temporary files
_MAX_CELL = 32_767

Cell = str | float | None


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[Cell]]


def write_csv(sheet: Sheet, path: Path) -> None:
    with replacing(path) as unfinished, unfinished.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(sheet.header)
        writer.writerows([_inert(cell) for cell in row] for row in sheet.rows)


def check_xlsx_rows(count: int) -> None:
    if count > MAX_XLSX_ROWS:
        raise InputError(f"An XLSX file takes up to {MAX_XLSX_ROWS:,} rows. Write CSV instead.")


def write_xlsx(sheets: Iterable[Sheet], path: Path) -> None:
    from xlsxwriter import Workbook

    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8EEF7"})
        text, prose = book.add_format({"num_format": "@"}), book.add_format({"text_wrap": True, "valign": "top"})
        for sheet in sheets:
            _fill(book.add_worksheet(sheet.name[:31]), sheet, heading, prose if len(sheet.header) == 1 else text)
    with replacing(path) as unfinished:
        unfinished.write_bytes(data.getvalue())


def _fill(page: Any, sheet: Sheet, heading: Any, text: Any) -> None:
    widths, number = [len(name) + 2 for name in sheet.header], 0
    for column, name in enumerate(sheet.header):
        page.write_string(0, column, name, heading)
    for number, row in enumerate(sheet.rows, 1):
        check_xlsx_rows(number)
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                _write_text(page, number, column, cell, text)
                widths[column] = max(widths[column], len(cell))
            elif cell is not None:
                page.write_number(number, column, cell)
    for column, width in enumerate(widths):
        page.set_column(column, column, min(width + 2, 130 if len(widths) == 1 else 70))
    page.freeze_panes(1, 0)
    if len(widths) > 2:
        page.autofilter(0, 0, number, len(widths) - 1)


def _write_text(page: Any, row: int, column: int, cell: str, style: Any) -> None:
    shown = cell if len(cell) <= _MAX_CELL else cell[: _MAX_CELL - 20] + " [cut: cell is full]"
    if shown.startswith("<r>") and shown.endswith("</r>"):  # XlsxWriter would take it for its own markup
        page.write_rich_string(row, column, shown[0], shown[1], shown[2:], style)
    elif shown:
        page.write_string(row, column, shown, style)


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(cell, float):
        return f"{cell:.6f}"
    return "'" + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
