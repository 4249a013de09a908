"""The audit at a glance."""

from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from coder_gui.charts import BarChart
from coder_gui.dialogs import Dialog
from coder_gui.widgets import Label, column, grid
from engine.audit.audit import Audit
from engine.audit.chapters import accuracy_in_words
from engine.audit.summary import Bar, Summary
from engine.audit.worklist import Worklist

_MOST_BARS = 8


class Figures(NamedTuple):
    accuracy: str
    charts: dict[str, list[Bar]]


def figures_of(audit: Audit, worklist: Worklist) -> Figures:
    summary = Summary(audit, worklist)
    charts = {
        "Progress": summary.progress(),
        "Flags by coder": summary.flags_by("coder"),
        "Flags by recorded chapter": [bar for bar in summary.flags_by("chapter") if bar.count],
        "Commonest flags, recorded to suggested": summary.commonest_pairs(),
    }
    return Figures(" ".join(accuracy_in_words(summary)), charts)


class Overview(Dialog):
    def __init__(self, parent: QWidget, figures: Figures) -> None:
        super().__init__(parent, "Overview", "Close", width=1080)
        self.cancel.hide()
        cells = grid(36, 18)
        for at, (title, bars) in enumerate(figures.charts.items()):
            heading = title if len(bars) <= _MOST_BARS else f"{title} (first {_MOST_BARS})"
            cells.addLayout(
                column(Label(heading, "heading"), BarChart(bars[:_MOST_BARS], not at), None), at // 2, at % 2
            )
            cells.setColumnStretch(at % 2, 1)
        self.form.setVerticalSpacing(16)
        self.form.addRow(Label(figures.accuracy, "plain", wraps=True))
        self.form.addRow(cells)
