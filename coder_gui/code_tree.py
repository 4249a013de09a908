"""Codes with a bar and a figure each, as the whole tree or as a flat list."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTreeView

from coder_gui.theme import colours, tint
from coder_gui.widgets import tooltip
from engine.codebook.rules import Patient, failed_edits
from engine.codebook.tree import Node, codebook
from engine.model.prediction import Prediction, percent

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
UNLIKELY = 0.005


class CodeModel(QAbstractItemModel):
    """Rows are worked out only for the parents that a view opens, so a new prediction costs almost nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.book = codebook()
        self.prediction: Prediction | None = None
        self.patient: Patient | None = None
        self.recorded_path: list[Node] = []
        self.listed: Sequence[Node] | None = None  # when set, these alone are shown, flat
        self.kept: list[Node] = []  # shown however unlikely
        self.sort_by_code = self.hide_unlikely = False
        self._rows: dict[Node | None, Sequence[Node]] = {}

    def refresh(self) -> None:
        self.beginResetModel()
        self._rows.clear()
        self.endResetModel()

    def rows(self, parent: Node | None) -> Sequence[Node]:
        if self.listed is not None:
            return () if parent else self.listed
        if parent not in self._rows:
            nodes = self.book.children(parent)
            if (prediction := self.prediction) is not None:
                if self.hide_unlikely:
                    kept = {*self.kept, *self.recorded_path}
                    nodes = [node for node in nodes if prediction.of(node) >= UNLIKELY or node in kept]
                if not self.sort_by_code:
                    nodes = sorted(nodes, key=prediction.of, reverse=True)
            self._rows[parent] = nodes
        return self._rows[parent]

    def node(self, index: Index) -> Node | None:
        return self.book.nodes[index.internalId()] if index.isValid() else None

    def index_of(self, node: Node) -> QModelIndex:
        siblings = self.rows(None if self.listed is not None or node.parent < 0 else self.book.nodes[node.parent])
        return self.createIndex(siblings.index(node), 0, node.number) if node in siblings else ROOT

    def marks(self, node: Node) -> list[str]:
        marks = []
        if node in self.recorded_path:
            marks.append("◆ recorded" if node == self.recorded_path[-1] else "◆")
        if self.listed is not None and node.billable and failed_edits(node, self.patient):
            marks.append("fails a rule")
        return marks

    def index(self, row: int, column: int, parent: Index = ROOT) -> QModelIndex:
        rows = self.rows(self.node(parent))
        return self.createIndex(row, column, rows[row].number) if 0 <= row < len(rows) else ROOT

    def parent(self, index: Index) -> QModelIndex:  # type: ignore[override]
        node = self.node(index)
        return (
            ROOT
            if not node or self.listed is not None or node.parent < 0
            else self.index_of(self.book.nodes[node.parent])
        )

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows(self.node(parent)))

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) or not (node := self.node(index)):
            return None
        figure = [percent(self.prediction.of(node))] if self.prediction else []
        text = "  ".join([node.code, node.title, *figure, *self.marks(node)])
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(text)


class CodeRow(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, option.fontMetrics.height() + 7)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, c, metrics = index.model(), colours(), option.fontMetrics
        assert isinstance(model, CodeModel)
        node = model.book.nodes[index.internalId()]
        area, unit = QRect(option.rect).adjusted(5, 0, -6, 0), metrics.horizontalAdvance("0")
        left, right = (
            Qt.AlignmentFlag.AlignVCenter | side for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
        )
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(c.selection))
        is_faint = False
        if model.prediction:
            p = model.prediction.of(node)
            is_faint = p < UNLIKELY
            track = QRectF(area.right() - 8 * unit, area.center().y() - 2, 8 * unit, 6)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, share in ((tint(c.quiet, 0.18), 1.0), (QColor(c.accent), p)):
                painter.setBrush(colour)
                painter.drawRoundedRect(
                    QRectF(track.topLeft(), track.size()).adjusted(0, 0, (share - 1) * track.width(), 0), 3, 3
                )
            area.setRight(area.right() - 9 * unit)
            painter.setPen(QColor(c.quiet if is_faint else c.text))
            painter.drawText(area, right, percent(p))
            area.setRight(area.right() - 7 * unit)
        if marks := "  ".join(model.marks(node)):
            painter.setPen(QColor(c.warning))
            painter.drawText(area, right, marks)
            area.setRight(area.right() - metrics.horizontalAdvance(marks) - unit)
        bold = QFont(option.font)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setPen(QColor(c.quiet if is_faint else c.text))
        painter.setFont(bold)
        painter.drawText(area, left, node.code)
        shortest = 0 if model.listed is None else 6 * unit
        area.setLeft(area.left() + max(shortest, QFontMetrics(bold).horizontalAdvance(node.code)) + unit)
        painter.setFont(option.font)
        # Sister codes differ at the end of their long titles, so the middle is what gives way.
        painter.drawText(area, left, metrics.elidedText(node.title, Qt.TextElideMode.ElideMiddle, area.width()))
        painter.restore()


class CodeView(QTreeView):
    chosen = Signal(object)  # the user moved to this node

    def __init__(self, name: str, listed: Sequence[Node] | None = None) -> None:
        super().__init__(headerHidden=True, uniformRowHeights=True, indentation=14, rootIsDecorated=listed is None)
        self.setAccessibleName(name)
        self._opened_by_user: set[Node] = set()
        self._is_arranging = False
        self.codes = CodeModel()
        self.codes.listed = listed
        self.setModel(self.codes)
        self.setItemDelegate(CodeRow(self))
        self.expanded.connect(lambda index: self._note_opening(index, True))
        self.collapsed.connect(lambda index: self._note_opening(index, False))
        self.clicked.connect(lambda index: self.chosen.emit(self.codes.node(index)))

    def arrange(self, selected: Node | None, afresh: bool = False) -> None:
        """Show the model's present state, with the likely and the recorded paths open."""
        codes, self._is_arranging = self.codes, True
        if afresh:
            self._opened_by_user.clear()
        position = 0 if afresh else self.verticalScrollBar().value()
        codes.kept = codes.book.path(selected) if selected else []
        codes.refresh()
        if codes.listed is None:
            likely = codes.prediction.likely_nodes() if codes.prediction else []
            for node in {*likely, *codes.recorded_path[:-1], *codes.kept[:-1], *self._opened_by_user}:
                self.expand(codes.index_of(node))
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(position)
        if selected and (index := codes.index_of(selected)).isValid():
            self.setCurrentIndex(index)
        self._is_arranging = False

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not self._is_arranging and current.isValid():
            self.chosen.emit(self.codes.node(current))

    def _note_opening(self, index: QModelIndex, is_open: bool) -> None:
        if not self._is_arranging and (node := self.codes.node(index)):
            (self._opened_by_user.add if is_open else self._opened_by_user.discard)(node)
