"""Making, opening and closing audits. A window has at most one open."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from coder_gui.audit.import_dialog import AUDIT_FILTER, ImportDialog
from coder_gui.audit.passphrase import PassphraseDialog
from coder_gui.audit.review import Review
from coder_gui.audit.tasks import Tasks, work_on_audit
from coder_gui.dialogs import Dialog
from engine.audit.audit import Audit
from engine.audit.finding import Sensitivity
from engine.audit.importing import import_in_words
from engine.audit.worklist import Worklist
from engine.paths import audits_folder

if TYPE_CHECKING:
    from coder_gui.window import Window


class Auditing(QObject):
    changed = Signal()  # an audit was opened or closed

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._desk = window, window.desk
        self.review: Review | None = None

    @property
    def sensitivity(self) -> Sensitivity:
        return self.review.audit.sensitivity if self.review else self._desk.sensitivity

    def set_sensitivity(self, sensitivity: Sensitivity) -> None:
        if review := self.review:
            with review.reporting():
                review.audit.change("sensitivity", sensitivity)
                review.reread()
        else:
            self._window.change("sensitivity", sensitivity)

    def new(self, episodes: Path | None = None) -> None:
        dialog = ImportDialog(self._window, self._window.jobs, episodes)
        dialog.imported.connect(lambda path, passphrase, sample: self.open(path, passphrase, None, True, sample))
        dialog.open()

    def ask_to_open(self, path: Path | None = None) -> None:
        name = path or QFileDialog.getOpenFileName(self._window, "Open an audit", str(audits_folder()), AUDIT_FILTER)[0]
        if name:
            PassphraseDialog(self._window, f"Open {Path(name).name}", False, partial(self.open, Path(name))).open()

    def open(
        self, path: Path, passphrase: str, dialog: Dialog | None = None, is_new: bool = False, sample: bool = False
    ) -> None:
        def read() -> tuple[Audit, Worklist]:
            audit = Audit.open(path, passphrase)
            return audit, Worklist(audit)

        def show(opened: tuple[Audit, Worklist]) -> None:
            self.close()
            review = self._begin(opened[0], passphrase, opened[1])
            tasks = Tasks(self._window, review)
            if is_new:
                self._window.notify(import_in_words(review.audit))
            if sample:  # no episode is shown before the draw, since the desk would give the model's opinion of it
                asking = tasks.ask_for_sample()
                asking.rejected.connect(review.panel.refresh)
                asking.finished.connect(lambda: tasks.score_what_waits())
            else:
                review.panel.refresh()
                tasks.score_what_waits()

        work_on_audit(self._window.jobs, read, show, dialog)

    def close(self) -> None:
        if self.review:
            self._window.jobs.wait()  # a backup or a cross-check's findings may be on their way to the disk
            self.review.close()
            self.review = None
            self._window.setWindowTitle("HoPI Coder")
            self._window.dismiss()
            if not self._desk.own_note:
                self._desk.show_note(self._desk.note_set_aside)
            self._desk.note_set_aside = ""
            self.changed.emit()

    def _begin(self, audit: Audit, passphrase: str, worklist: Worklist) -> Review:
        review = self.review = Review(self._desk, audit, passphrase, worklist)
        review.refused.connect(self._window.refuse)
        self._window.sides.insertWidget(0, review.panel)
        self._window.sides.setSizes([290, 710])
        self._window.sides.setStretchFactor(1, 1)
        self._window.setWindowTitle(f"{review.path.stem} – HoPI Coder")
        review.panel.table.setFocus()
        self.changed.emit()
        return review
