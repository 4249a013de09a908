"""The left-hand side in an audit: filters over the worklist."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QGridLayout, QHeaderView, QLineEdit, QProgressBar, QTableView, QWidget

from coder_gui.audit.worklist_table import WorklistTable
from coder_gui.widgets import Label, OneLine, column, given, row
from engine.audit.audit import Audit, Entry
from engine.audit.summary import NOT_GIVEN, chapter_name
from engine.audit.worklist import FLAGGED, Selection, Worklist
from engine.codebook.tree import LEVEL_NAMES

_STATUSES = {"flagged": "Flagged", "sampled": "Sample", "not_flagged": "Not flagged", "not_scored": "Not scored"}
_ORDERS = {
    ("suspicion", False): "Most suspect",
    ("suspicion", True): "Least suspect",
    ("number", False): "As imported",
    ("level", False): "By level",
    ("chapter", False): "By chapter",
    ("coder", False): "By coder",
    ("specialty", False): "By specialty",
    ("date", False): "Oldest first",
    ("date", True): "Newest first",
    ("verdict", True): "By verdict",
}


class WorklistPanel(QWidget):
    moved = Signal()  # another episode, or none, is current

    def __init__(self, audit: Audit, worklist: Worklist) -> None:
        super().__init__()
        self.worklist, self.rows = worklist, WorklistTable(audit)
        self.number: int | None = None  # the current episode
        self._is_user_placed = self._is_refreshing = False
        values, unit = worklist.values, self.fontMetrics().horizontalAdvance("0")
        self.filters = {
            "status": self._box("All episodes", _STATUSES),
            "is_reviewed": self._box("Any verdict", {False: "To review", True: "Reviewed"}),
            "level": self._box("Any level", {level: f"Parts at {name}" for level, name in LEVEL_NAMES.items()}),
            "chapter": self._box("Any chapter", {code: chapter_name(code) for code in values["chapter"]}),
            "coder": self._box("Any coder", {name: name or NOT_GIVEN for name in values["coder"]}),
            "specialty": self._box("Any specialty", {name: name or NOT_GIVEN for name in values["specialty"]}),
        }
        self.order = self._box(None, dict(enumerate(_ORDERS.values())))
        self.since, self.until = (
            QLineEdit(placeholderText="From y-m-d"),
            QLineEdit(placeholderText="To y-m-d"),
        )
        for field in (self.since, self.until):
            field.setValidator(QRegularExpressionValidator(QRegularExpression(r"[\d-]{0,10}"), self))
            field.setToolTip("A date or its start, such as 2014-03-21, 2014-03 or 2014")
            field.setEnabled(any(values["date"]))
            field.textEdited.connect(self._start_over)
        self.counts, self.scoring = OneLine(), given(QProgressBar(textVisible=False), visible=False)

        self.table = table = given(QTableView(showGrid=False, wordWrap=False), tabKeyNavigation=False)
        table.setAccessibleName("Worklist")
        table.setModel(self.rows)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.verticalHeader().hide()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(self.counts.alignment())
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        for place, width in ((0, 11), (2, 10), (3, 8), (4, 11)):
            header.resizeSection(place, width * unit)
        table.selectionModel().currentRowChanged.connect(self._row_changed)

        grid = QGridLayout()
        for at, widget in enumerate((*self.filters.values(), self.since, self.until, self.order)):
            grid.addWidget(widget, at // 3, at % 3)
            grid.setColumnStretch(at % 3, 1)
        self.setLayout(
            column(
                row(Label("Worklist", "heading"), self.counts, grow=self.counts), self.scoring, grid, table, grow=table
            )
        )
        self.setMinimumWidth(52 * unit)

    @property
    def entry(self) -> Entry | None:
        at = self.table.currentIndex().row()
        return self.rows.entry(at) if at >= 0 else None

    def refresh(self) -> None:
        """Order the list anew. The auditor keeps their place; until there is a flag to read, the top row is shown."""
        sort, is_reversed = list(_ORDERS)[self.order.currentIndex()]
        chosen = {name: box.currentData() for name, box in self.filters.items()}
        selection = Selection(
            **chosen, since=self.since.text(), until=self.until.text(), sort=sort, is_reversed=is_reversed
        )
        before, scroll = self.table.currentIndex().row(), self.table.verticalScrollBar()
        position, self._is_refreshing = scroll.value(), True
        self.rows.show_episodes(self.worklist.select(selection))
        is_reading = self.number is not None and self.worklist.statuses()[self.number - 1] == FLAGGED
        found = np.flatnonzero((self.rows.numbers == self.number) & (self._is_user_placed or is_reading))
        at = int(found[0]) if len(found) else 0
        self.table.selectRow(at)
        scroll.setValue(position + at - before if len(found) and self._is_user_placed else 0)
        self._is_refreshing = False
        self._announce()
        self.count()

    def count(self) -> None:
        worklist = self.worklist
        is_flagged, is_open = worklist.statuses() == FLAGGED, worklist.verdicts < 0
        parts = [f"{len(self.rows.numbers):,} shown", f"{(is_flagged & is_open).sum():,} flags to review"]
        if worklist.is_sampled.any():
            parts.append(f"{(worklist.is_sampled & is_open).sum():,} sampled")
        self.counts.say(" · ".join(parts))

    def keep_place(self) -> None:
        self._is_user_placed = True

    def step(self, rows: int) -> None:
        self.table.selectRow(max(0, self.table.currentIndex().row() + rows))

    def next_to_review(self) -> bool:
        """After a verdict. The order stands, so that nothing jumps under the auditor's eyes."""
        at = self.table.currentIndex().row()
        self.rows.reread(at)
        self.count()
        waiting = np.flatnonzero(self.worklist.verdicts[self.rows.numbers - 1] < 0)
        if len(waiting):
            # Scoring may have put flags above the one that was offered first.
            following = np.searchsorted(waiting, at) % len(waiting) if self._is_user_placed else 0
            self.table.selectRow(int(waiting[following]))
        self.keep_place()
        return bool(len(waiting))

    def go_to(self, number: int) -> None:
        self.number, self._is_user_placed = number, True
        self.refresh()
        if self.number != number:  # a filter hides it
            self.show_only(None)
            self.table.selectRow(int(np.flatnonzero(self.rows.numbers == number)[0]))
        self.table.scrollTo(self.table.currentIndex())

    def show_only(self, status: str | None) -> None:
        for box in self.filters.values():
            box.setCurrentIndex(0)
        self.since.clear()
        self.until.clear()
        self.filters["status"].setCurrentIndex(max(0, self.filters["status"].findData(status)))
        self._start_over()

    def _start_over(self) -> None:
        self._is_user_placed, self.number = False, None
        self.refresh()
        if self.number is None:
            self.moved.emit()

    def _box(self, anything: str | None, choices: Mapping[Any, str]) -> QComboBox:
        box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setAccessibleName(anything or "Order")
        for value, text in ({None: anything, **choices} if anything else choices).items():
            box.addItem(text, value)
        box.setEnabled(len(choices) > 1)
        box.view().setMinimumWidth(min(520, box.view().sizeHintForColumn(0) + 30))
        box.activated.connect(self._start_over)
        return box

    def _row_changed(self) -> None:
        if not self._is_refreshing:
            self._is_user_placed = True
            self._announce()

    def _announce(self) -> None:
        entry = self.entry
        if (number := entry.episode.number if entry else None) != self.number:
            self.number = number
            self.moved.emit()
