"""A new audit from an export."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from coder_gui.audit.passphrase import NewPassphrase
from coder_gui.dialogs import Dialog, PathField
from coder_gui.jobs import Jobs
from coder_gui.source_form import SourceForm
from engine.audit.files import check_new
from engine.audit.importing import import_to_file
from engine.audit.store import SUFFIX
from engine.errors import InputError
from engine.paths import audits_folder

AUDIT_FILTER = f"Audits (*{SUFFIX})"


class ImportDialog(Dialog):
    imported = Signal(Path, str, bool)  # the file, its passphrase, and whether a sample is to be drawn first

    def __init__(self, parent: QWidget, jobs: Jobs, episodes: Path | None) -> None:
        super().__init__(parent, "New audit", "Import", width=980)
        self.source = SourceForm(jobs)
        self.target = PathField("The audit file to make", AUDIT_FILTER, is_new=True)
        self._proposed: Path | None = None
        self.passphrase = NewPassphrase()
        self.sample_first = QCheckBox(
            "&Draw a random sample before any flag is shown. Only a sample gives an accuracy."
        )
        self.form.addRow(self.source)
        self.form.addRow("&Save as", self.target)
        self.form.addRow("&Passphrase", self.passphrase)
        self.form.addRow("", self.sample_first)
        self.source.previewed.connect(lambda problem: self.say(problem, "warning"))
        self.source.episodes.changed.connect(self._propose_target)
        self.source.episodes.set(episodes)
        self.source.episodes.setFocus()

    def proceed(self) -> None:
        source, path = self.source.source, self.target.path
        if path is None:
            raise InputError("Choose where to save the audit.")
        self._path = path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)
        check_new(self._path)
        self.run(import_to_file, source, self._path, self.passphrase.value(), makes=self._path)

    def finish(self, outcome: object) -> None:
        self.accept()
        self.imported.emit(self._path, self.passphrase.value(), self.sample_first.isChecked())

    def _propose_target(self) -> None:
        if (episodes := self.source.episodes.path) and self.target.path in (None, self._proposed):
            self._proposed = audits_folder() / (episodes.name.partition(".")[0] + SUFFIX)
            self.target.set(self._proposed)
