"""The two kinds of chart, painted here because Qt's own are under the GPL."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from coder_gui.theme import colours, tint
from engine.audit.summary import Bar

_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class BarChart(QWidget):
    def __init__(self, bars: Sequence[Bar], shows_shares: bool = False) -> None:
        """Lengths compare the counts, or with `shows_shares` each count with its own whole."""
        super().__init__()
        self.bars, self._shows_shares = bars, shows_shares
        self._pitch = self.fontMetrics().height() + 6
        self.setFixedHeight(self._pitch * max(1, len(bars)))
        self.setAccessibleDescription("; ".join(f"{bar.label}: {bar.figure}" for bar in bars))

    def paintEvent(self, event: QPaintEvent) -> None:
        c, metrics, width = colours(), self.fontMetrics(), self.width()
        figures = max((metrics.horizontalAdvance(bar.figure) for bar in self.bars), default=0) + 10
        labels, longest = int((width - figures) * 0.62), max((bar.count for bar in self.bars), default=0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.bars:
                painter.setPen(QColor(c.quiet))
                painter.drawText(self.rect(), _LEFT, "None so far.")
            for at, bar in enumerate(self.bars):
                line = QRectF(0, at * self._pitch, width, self._pitch)
                painter.setPen(QColor(c.text))
                painter.drawText(line, _LEFT, metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, labels - 8))
                painter.drawText(line, _RIGHT, bar.figure)
                track = QRectF(labels, line.center().y() - 5, width - labels - figures, 10)
                share = bar.count / ((bar.out_of if self._shows_shares else longest) or 1)
                painter.setPen(Qt.PenStyle.NoPen)
                for colour, part in ((tint(c.quiet, 0.18), float(self._shows_shares)), (QColor(c.accent), share)):
                    painter.setBrush(colour)
                    painter.drawRoundedRect(track.adjusted(0, 0, (part - 1) * track.width(), 0), 3, 3)


class ReliabilityPlot(QWidget):
    """How often each model is right against how sure it is. The second has squares and dashes, not only a colour."""

    def __init__(self, curves: Mapping[str, Sequence[tuple[float, float]]]) -> None:
        super().__init__()
        self._curves = curves
        self.setMinimumSize(330, 250)

    def paintEvent(self, event: QPaintEvent) -> None:
        c, line = colours(), self.fontMetrics().height()
        area = QRectF(self.rect()).adjusted(3.6 * line, line / 2, -line, -2.4 * line)

        def place(x: float, y: float) -> QPointF:
            return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(c.line))
            painter.drawRect(area)
            painter.drawLine(place(0, 0), place(1, 1))
            painter.setPen(QColor(c.quiet))
            for tick in (0, 0.5, 1):
                painter.drawText(QRectF(0, place(0, tick).y() - line / 2, area.left() - 4, line), _RIGHT, f"{tick:.0%}")
                painter.drawText(
                    QRectF(place(tick, 0).x() - 30, area.bottom(), 60, line),
                    Qt.AlignmentFlag.AlignCenter,
                    f"{tick:.0%}",
                )
            painter.drawText(
                QRectF(area.left(), area.bottom() + line, area.width(), line),
                Qt.AlignmentFlag.AlignCenter,
                "Probability of the top category",
            )
            for at, (name, points) in enumerate(self._curves.items()):
                colour = QColor((c.accent, c.warning)[at])
                painter.setPen(QPen(colour, 2, Qt.PenStyle.DashLine if at else Qt.PenStyle.SolidLine))
                painter.drawPolyline([place(*point) for point in points])
                key = area.topLeft() + QPointF(line, line * (at + 1))
                for centre in (*(place(*point) for point in points), key):
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(colour)
                    (painter.drawRect if at else painter.drawEllipse)(QRectF(centre.x() - 4, centre.y() - 4, 8, 8))
                painter.setPen(QColor(c.text))
                painter.drawText(key + QPointF(10, line / 4), name)
            painter.setPen(QColor(c.quiet))
            painter.rotate(-90)
            painter.drawText(
                QRectF(-area.bottom(), 0, area.height(), line), Qt.AlignmentFlag.AlignCenter, "Share right"
            )
