"""The worklist's rows. The table holds episode numbers, and fetches only the rows that are drawn."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor

from coder_gui.code_tree import ROOT, Index
from coder_gui.theme import colours
from coder_gui.widgets import tooltip
from engine.audit.audit import Audit, Entry
from engine.audit.finding import Sensitivity
from engine.audit.verdict import KINDS
from engine.model.prediction import percent

HEADERS = ("Suspicion", "Episode", "Recorded", "Model", "Verdict")
_PAGE = 40


class WorklistTable(QAbstractTableModel):
    def __init__(self, audit: Audit) -> None:
        super().__init__()
        self._audit = audit
        self._sensitivity: Sensitivity = "usual"
        self._entries: dict[int, Entry] = {}
        self.numbers = np.zeros(0, int)
        self.seen: set[int] = set()  # episodes whose flag, or lack of one, has been drawn

    def show_episodes(self, numbers: np.ndarray) -> None:
        self.beginResetModel()
        self.numbers, self._sensitivity = numbers, self._audit.sensitivity
        self._entries.clear()
        self.endResetModel()

    def reread(self, row: int) -> None:
        self._entries.pop(row, None)
        self.dataChanged.emit(self.index(row, 0), self.index(row, len(HEADERS) - 1))

    def entry(self, row: int) -> Entry:
        if row not in self._entries:
            if len(self._entries) > 50 * _PAGE:
                self._entries.clear()
            self._entries.update(enumerate(self._audit.entries(self.numbers[row : row + _PAGE]), row))
        return self._entries[row]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.numbers)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return HEADERS[section] if role == _TEXT and orientation == Qt.Orientation.Horizontal else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (_TEXT, _COLOUR, _TIP):
            return None
        entry = self.entry(index.row())
        episode, finding = entry.episode, entry.finding
        if role == _COLOUR:
            if index.column() == 0 and finding and finding.status(self._sensitivity) == "flagged":
                return QColor(colours().warning)
            return QColor(colours().quiet) if entry.verdict and index.column() < 4 else None
        if role == _TIP:
            return tooltip(" · ".join(filter(None, (episode.id, episode.coder, episode.specialty, episode.date))))
        if finding:
            self.seen.add(episode.number)
        return (
            self._standing(entry),
            episode.id,
            episode.code.node.code if episode.code.node else episode.raw_code,
            finding.suggested.code if finding and finding.suggested else "",
            KINDS[entry.verdict.kind].split()[0] if entry.verdict else "",
        )[index.column()]

    def _standing(self, entry: Entry) -> str:
        finding = entry.finding
        if finding is None:
            return "Sample" if entry.is_blind else "Waiting"
        if finding.suspicion is None:
            return "Not scored"
        figure = "Rule" if finding.edits else "By hand" if entry.is_added else percent(finding.suspicion)
        return f"⚑ {figure}" if finding.status(self._sensitivity) == "flagged" else figure


# Looking these up takes longer than the rest of `data`, which Qt calls seven times a cell.
_TEXT, _COLOUR, _TIP = (
    role.value for role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ForegroundRole, Qt.ItemDataRole.ToolTipRole)
)
