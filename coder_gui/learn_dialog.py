"""Learning from a site's coded episodes: choose the data, wait, compare, and decide."""

from __future__ import annotations

from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit

from coder_gui.charts import ReliabilityPlot
from coder_gui.dialogs import Dialog
from coder_gui.source_form import SourceForm
from coder_gui.widgets import Label, column, grid, row
from engine.codebook.tree import LEVEL_NAMES
from engine.model.library import keep
from training.options import Options

if TYPE_CHECKING:
    from coder_gui.window import Window
    from training.adapt.comparison import Comparison


class LearnDialog(Dialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "Learn from coded episodes", "Learn", width=980)
        self._window = window
        self.comparison: Comparison | None = None
        self.source, self.name = SourceForm(window.jobs), QLineEdit(f"Local model {date.today():%Y-%m}")
        self.form.addRow(self.source)
        self.form.addRow("&Model name", self.name)
        self.form.addRow(
            Label("Nothing leaves this machine, and the current model stays until you have compared the two.", "quiet")
        )
        self.source.previewed.connect(lambda problem: self.say(problem, "warning"))
        self.source.episodes.setFocus()

    def proceed(self) -> None:
        def use(path: Path) -> None:
            self._window.open_model(path)
            self.accept()

        if self.comparison is None:
            options = Options(self.name.text().strip() or "Local model")
            self.run(
                "training.adapt.comparison:learn_and_compare", self.source.source, self._window.model_path, options
            )
        else:
            self.set_busy(True)
            self._window.jobs.start("keep", partial(keep, self.comparison.model), use, self.refuse)

    def finish(self, outcome: Comparison) -> None:  # type: ignore[override]
        self.comparison = outcome
        for at in range(self.form.rowCount()):
            self.form.setRowVisible(at, False)
        models = {"New model": outcome.new, "Current model": outcome.current}
        cells = grid(28, 10)
        for line, name in enumerate(LEVEL_NAMES.values(), 1):
            cells.addWidget(Label(name.capitalize(), "quiet"), line, 0)
        for place, (title, evaluation) in enumerate(models.items(), 1):
            cells.addWidget(Label(title, "heading"), 0, place)
            for line, result in enumerate(evaluation.levels.values(), 1):
                value, low, high = result.scores.recall
                cells.addWidget(Label(f"{value:.0%}  ({low:.0%} to {high:.0%})"), line, place)
        method = (
            f"How often the top suggestion matched the recorded code on {outcome.new.notes:,} episodes that "
            "the new model had not seen, with 95% intervals. Where they overlap, the difference may be chance. "
            "In the plot, a model whose probabilities can be trusted lies on the diagonal."
        )
        if seen := outcome.current.trained_on:
            method += f" The current model was trained on {seen:,} of these episodes, which flatters it."
        method += "\n\n" + " ".join(outcome.remarks)
        plot = ReliabilityPlot({title: each.levels["major"].reliability for title, each in models.items()})
        self.form.addRow(row(column(cells, Label(method, "quiet", wraps=True), None), plot, grow=plot))
        self.set_busy(False)
        self.say(
            "The new model has since learnt those episodes too. It is patient data, and is not encrypted.", "plain"
        )
        self.ok.setText("Keep and use the new model")
        self.cancel.setText("Discard it")
        self.resize(self.width(), self.minimumSizeHint().height())
