"""Choosing an export: its files, a preview of its rows, and which column holds what."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from coder_gui.dialogs import PathField
from coder_gui.jobs import Jobs
from coder_gui.widgets import Label, OneLine, given, grid
from engine.errors import InputError
from engine.notes.episodes import Source, open_tables
from engine.notes.grids import SUFFIXES
from engine.notes.tables import Row, Table

_TABLES = f"Tables ({' '.join('*' + suffix for suffix in SUFFIXES)});;All files (*)"
_FIELDS = {
    "id": "Episode id",
    "code": "Principal code",
    "text": "Note",
    "patient": "Patient",
    "age": "Age",
    "sex": "Sex",
    "date": "Date",
    "coder": "Coder",
    "specialty": "Specialty",
    "secondary": "Secondary codes",
    "sequence": "Code number",
    "line": "Note line",
}
_NOTE_FIELDS = {"id": "Notes: episode id", "text": "Notes: text", "line": "Notes: line"}
_DATE_ORDERS = {"From the column": None, "Day first": "dmy", "Month first": "mdy"}


class Preview(NamedTuple):
    table: Table
    notes: Table | None
    rows: list[Row]


class SourceForm(QWidget):
    previewed = Signal(str)  # a problem, or empty

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._chosen: dict[str, str] = {}
        self._chosen_for_notes: dict[str, str] | None = None
        self.episodes = PathField("A CSV, TSV or XLSX table, or a MIMIC folder", _TABLES, takes_folder=True)
        self.notes = PathField("Only if the notes are apart: a table, or a folder named by episode", _TABLES, True)
        self.boxes = {field: QComboBox() for field in _FIELDS}
        self.note_boxes = {field: QComboBox() for field in _NOTE_FIELDS}
        self.date_order = QComboBox()
        self.date_order.addItems(list(_DATE_ORDERS))
        self.rows = given(QTableWidget(), wordWrap=False, tabKeyNavigation=False)
        self.rows.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.rows.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.rows.setFixedHeight(self.fontMetrics().height() * 9)
        self.rows.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.remark = OneLine()

        cells = grid(10, 6)
        names = [*_FIELDS.values(), *_NOTE_FIELDS.values(), "Date order"]
        for at, (name, box) in enumerate(
            zip(names, [*self.boxes.values(), *self.note_boxes.values(), self.date_order], strict=True)
        ):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            cells.addWidget(Label(name, "quiet"), at // 4, at % 4 * 2, Qt.AlignmentFlag.AlignRight)
            cells.addWidget(box, at // 4, at % 4 * 2 + 1)
            cells.setColumnStretch(at % 4 * 2 + 1, 1)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Episodes", self.episodes)
        form.addRow("&Notes", self.notes)
        for item in (cells, self.rows, self.remark):
            form.addRow(item)

        self.episodes.changed.connect(self._start_afresh)
        self.notes.changed.connect(self._start_afresh)
        for field, box in self.boxes.items():
            box.activated.connect(lambda _, field=field: self._choose(field))
        for box in self.note_boxes.values():
            box.activated.connect(self._choose_for_notes)
        self._show(None)

    @property
    def source(self) -> Source:
        if self.episodes.path is None:
            raise InputError("Choose the table of episodes first.")
        source = Source(self.episodes.path, self.notes.path, dict(self._chosen), self._chosen_for_notes)
        return replace(source, date_order=_DATE_ORDERS[self.date_order.currentText()])  # type: ignore[arg-type]

    def hideEvent(self, event: object) -> None:
        self._jobs.drop("preview")

    def _start_afresh(self) -> None:
        self._chosen, self._chosen_for_notes = {}, None
        self._preview()

    def _choose(self, field: str) -> None:
        self._chosen[field] = self.boxes[field].currentData()
        self._preview()

    def _choose_for_notes(self) -> None:
        self._chosen_for_notes = {field: box.currentData() for field, box in self.note_boxes.items()}

    def _preview(self) -> None:
        def refuse(problem: str) -> None:
            self._show(None)
            self.previewed.emit(problem)

        if self.episodes.path:
            source = self.source
            self._jobs.start("preview", lambda: _look_into(source), self._show, refuse)

    def _show(self, preview: Preview | None) -> None:
        for boxes, table in ((self.boxes, preview and preview.table), (self.note_boxes, preview and preview.notes)):
            for field, box in boxes.items():
                box.clear()
                box.setEnabled(bool(table))
                for header in ("", *(table.columns.header if table else ())):
                    box.addItem(header[:60] or "–", header)
                box.setCurrentIndex(table.columns.positions.get(field, -1) + 1 if table else 0)
        fields = [field for field in _FIELDS if preview and field in preview.table]
        rows = preview.rows if preview else []
        self.rows.setColumnCount(len(fields))
        self.rows.setRowCount(len(rows))
        self.rows.setHorizontalHeaderLabels([_FIELDS[field] for field in fields])
        self.rows.setVerticalHeaderLabels([str(row.number) for row in rows])
        for at, row in enumerate(rows):
            for place, field in enumerate(fields):
                text = " ".join(row.fields.get(field, "(broken row)")[:200].split())
                self.rows.setItem(at, place, QTableWidgetItem(text if len(text) < 45 else text[:44] + "…"))
        further = [preview.table.columns.header[at] for at in preview.table.columns.further_codes] if preview else []
        self.remark.say(f"Further codes are read from {', '.join(further)}." if further else "")
        self.previewed.emit("")


def _look_into(source: Source) -> Preview | None:
    """A MIMIC folder has known columns, and so no preview."""
    if source.episodes.is_dir():
        return None
    table, notes = open_tables(source)
    return Preview(table, notes, list(islice(table.rows(), 20)))
