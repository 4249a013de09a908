"""The small dialogs of an open audit."""

import secrets
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from coder_gui.dialogs import Dialog, PathField
from coder_gui.widgets import Label, given
from engine.audit.audit import Audit, write_from
from engine.audit.export import export_corrections, export_findings, export_rejections
from engine.audit.report import write_report
from engine.audit.sampling import Design, advice, design_of
from engine.errors import InputError
from training.options import Options


class SampleDialog(Dialog):
    def __init__(self, parent: QWidget, audit: Audit, coders: int, draw: Callable[[Design, Dialog], object]) -> None:
        earlier = design_of(audit)
        super().__init__(parent, "Random sample", "Enlarge" if earlier else "Draw")
        self._draw, self._coders = draw, coders
        design = earlier or Design(min(200, len(audit)), secrets.randbelow(100_000))
        self.episodes = QSpinBox(minimum=1, maximum=len(audit), value=design.size)
        self.seed = given(QSpinBox(maximum=2**31 - 1, value=design.seed), enabled=not earlier)
        self.per_coder = given(
            QCheckBox("For each &coder"), checked=design.is_per_coder, enabled=coders > 1 and not earlier
        )
        self.advice = Label(kind="plain", wraps=True)
        self.form.addRow("&Episodes", self.episodes)
        self.form.addRow("", self.per_coder)
        self.form.addRow("&Seed", self.seed)
        self.form.addRow(self.advice)
        blind = (
            "The model's opinion of a sampled episode stays hidden until its verdict. "
            "A sample can grow later, but cannot be drawn again."
        )
        self.form.addRow(Label(blind, "quiet", wraps=True))
        self.episodes.valueChanged.connect(self._advise)
        self.per_coder.toggled.connect(self._advise)
        self._advise()
        self.episodes.setFocus()
        self.episodes.selectAll()

    def proceed(self) -> None:
        self.set_busy(True)
        self._draw(Design(self.episodes.value(), self.seed.value(), self.per_coder.isChecked()), self)

    def _advise(self) -> None:
        self.advice.say(advice(self.episodes.value(), self._coders if self.per_coder.isChecked() else 1))


class ExportDialog(Dialog):
    _KINDS = (
        ("Report (PDF)", "report.pdf", write_report),
        ("Report (XLSX)", "report.xlsx", write_report),
        ("Findings (XLSX)", "findings.xlsx", export_findings),
        ("Findings (CSV)", "findings.csv", export_findings),
        ("Corrections (XLSX)", "corrections.xlsx", export_corrections),
        ("Corrections (CSV)", "corrections.csv", export_corrections),
        ("Rejected input rows (CSV)", "rejected rows.csv", export_rejections),
    )

    def __init__(self, parent: QWidget, audit: Audit, passphrase: str) -> None:
        super().__init__(parent, "Report and export", "Write", width=620)
        assert audit.store.path
        self._audit, self._path, self._passphrase = audit, audit.store.path, passphrase
        self._may_replace: Path | None = None
        self.kind = QComboBox()
        self.kind.addItems([name for name, _, _ in self._KINDS])
        self.target = PathField("The file to write", "", is_new=True)
        self.identified = QCheckBox("Show episode and patient &ids, and comments")
        self.form.addRow("&What", self.kind)
        self.form.addRow("&Save as", self.target)
        self.form.addRow("", self.identified)
        self.kind.currentIndexChanged.connect(self._propose)
        self._propose()
        self.kind.setFocus()

    def proceed(self) -> None:
        write: Callable[..., None] = self._KINDS[self.kind.currentIndex()][2]
        if (target := self.target.path) is None:
            raise InputError("Choose where to save the file.")
        if target.exists() and target != self._may_replace:
            self._may_replace = target
            raise InputError(f"{target.name} exists already. Write again to replace it.")
        if write is export_findings:
            self._audit.mark_all_seen()
        if write is write_report:
            write = partial(write_report, is_identified=self.identified.isChecked())
        self.run(write_from, self._path, self._passphrase, write, target, makes=target)

    def _propose(self) -> None:
        _, ending, write = self._KINDS[self.kind.currentIndex()]
        self.target.set(self._path.with_name(f"{self._path.stem} {ending}"))
        self.identified.setEnabled(write is write_report)
        self.say("" if write is write_report else "This file holds episode ids, and is not encrypted.")


class ErrorKeysDialog(Dialog):
    def __init__(self, parent: QWidget, audit: Audit) -> None:
        super().__init__(parent, "Error keys", "Save")
        self._audit = audit
        self.text = QPlainTextEdit(
            "\n".join(f"{key} {meaning}" for key, meaning in audit.error_keys.items()), tabChangesFocus=True
        )
        self.form.addRow(
            Label("One key a line, followed by its meaning. Verdicts keep the keys that they have.", "quiet")
        )
        self.form.addRow(self.text)

    def proceed(self) -> None:
        lines = [line.split() for line in self.text.toPlainText().splitlines() if line.strip()]
        if not lines:
            raise InputError("Give at least one key.")
        self._audit.change("error_keys", {key: " ".join(meaning) for key, *meaning in lines})
        self.accept()


class AddNoteDialog(Dialog):
    def __init__(self, parent: QWidget, add: Callable[[str], object]) -> None:
        super().__init__(parent, "Flag this note", "Add to the audit")
        self._add = add
        self.episode_id = QLineEdit(placeholderText="So that the auditor can pull the record")
        self.form.addRow("Episode &id", self.episode_id)
        self.episode_id.setFocus()

    def proceed(self) -> None:
        self._add(self.episode_id.text().strip())
        self.accept()


class CrossCheckDialog(Dialog):
    checked = Signal(object)

    def __init__(self, parent: QWidget, path: Path, passphrase: str) -> None:
        super().__init__(parent, "Learn from these episodes", "Learn and cross-check")
        self._path, self._passphrase = path, passphrase
        self.keeps_model = QCheckBox("Also &keep a model trained on all of them (it is patient data)")
        explanation = (
            "Each episode is scored again, by a model that has learnt from the audit's other episodes and from your "
            "corrections, but never from that episode, its patient or a copy of its note. The bundled model's opinion "
            "stays beside the new one, and your verdicts stand."
        )
        self.form.addRow(Label(explanation, wraps=True))
        self.form.addRow(self.keeps_model)

    def proceed(self) -> None:
        work, options = "training.adapt.crosscheck:cross_check_file", Options(f"Learnt on {date.today()}")
        self.run(work, self._path, self._passphrase, options, self.keeps_model.isChecked())

    def finish(self, outcome: object) -> None:
        self.accept()
        self.checked.emit(outcome)
