"""The main window: its frame, the files that it opens, and which model is loaded."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QSplitter

from coder_gui.audit.auditing import Auditing
from coder_gui.desk import Desk
from coder_gui.jobs import Jobs
from coder_gui.menus import add_menus
from coder_gui.theme import apply_theme
from coder_gui.widgets import Label, OneLine, button, column, panel, row
from engine.audit.finding import Checker
from engine.audit.scoring import identity
from engine.audit.store import SUFFIX as AUDIT_SUFFIX
from engine.codebook.icd10 import equivalents
from engine.codebook.search import word_index
from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.model.model import Model
from engine.notes.tables import is_table
from engine.settings import Settings


class Loaded(NamedTuple):
    path: Path | None
    model: Model
    checker: Checker
    identity: dict[str, str]


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.setWindowTitle("HoPI Coder")
        self.setAcceptDrops(True)
        self.settings = settings
        self.jobs = Jobs(self)
        self.desk = Desk(self.jobs, settings)
        self.sides = QSplitter(childrenCollapsible=False, handleWidth=12)
        self.sides.addWidget(self.desk)
        self.problem = Label(kind="warning", wraps=True)
        self._problem_bar = panel(row(self.problem, button("Dismiss", self.dismiss, "Escape"), grow=self.problem))
        self._problem_bar.hide()
        self.setCentralWidget(panel(column(self._problem_bar, self.sides, grow=self.sides, margin=10)))
        self.model_line = OneLine("Loading the model…")
        self.model_line.setContentsMargins(8, 0, 0, 0)
        self.statusBar().addWidget(self.model_line, 1)
        self.statusBar().addPermanentWidget(Label(f"{codebook().edition} · offline", "quiet"))
        self.model_identity: dict[str, str] = {}
        self.model_path: Path | None = None
        self.auditing = Auditing(self)
        add_menus(self)
        self.jobs.refused.connect(self.refuse)
        self.desk.editor.file_dropped.connect(self.open_file)
        if not self.restoreGeometry(QByteArray.fromHex(settings.geometry.encode())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1360, 820)))
        self._apply_settings()
        self.desk.editor.setFocus()
        self._open_first_model()

    def ask_for_file(self, title: str, kinds: str) -> None:
        if name := QFileDialog.getOpenFileName(self, title, "", f"{kinds};;All files (*)")[0]:
            self.open_file(Path(name))

    def open_file(self, path: Path) -> None:
        self.dismiss()
        if path.suffix.lower() == ".hopi":
            self.open_model(path)
        elif path.suffix.lower() == AUDIT_SUFFIX:
            self.auditing.ask_to_open(path)
        elif is_table(path):
            self.auditing.new(path)
        else:
            self.desk.open_document(path)

    def open_model(self, path: Path | None) -> None:
        """None is the default model. The one in use stays until the new one has loaded."""

        def use(loaded: Loaded) -> None:
            self.settings.model = str(path.resolve()) if path else ""
            self._use_model(loaded)

        def refuse(message: str) -> None:
            self.refuse(message)
            if self.desk.model is None:  # this job took the place of the one that loads a model at the start
                self._open_first_model()

        self.jobs.start("model", partial(_load, path), use, refuse)

    def refuse(self, message: str) -> None:
        self.notify(message, "warning")

    def notify(self, message: str, kind: str = "plain") -> None:
        self.problem.say(message, kind)
        self._problem_bar.show()

    def dismiss(self) -> None:
        self._problem_bar.hide()

    def copy_code(self) -> None:
        if node := self.desk.codes.node:
            QApplication.clipboard().setText(node.code)
            self.desk.codes.remark.say(f"Copied {node.code}")

    def change(self, setting: str, value: object) -> None:
        setattr(self.settings, setting, value)
        if setting == "theme":
            apply_theme(self.settings.theme)
        self._apply_settings()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_file(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.desk.model = None  # so that a pause still running starts no job
        self.auditing.close()
        self.jobs.close()
        self.settings.geometry = bytes(self.saveGeometry().toHex().data()).decode()
        self.settings.is_first_start = False
        with suppress(InputError, OSError):  # a read-only profile is no reason to stay open
            self.settings.save()

    def _open_first_model(self) -> None:
        def fall_back(message: str) -> None:
            self.model_line.say("No model is loaded.")
            self.refuse(message + (" The default model is used instead." if remembered else ""))
            if remembered:
                self.jobs.start("model", partial(_load, None), self._use_model)

        remembered = Path(self.settings.model) if self.settings.model else None
        self.jobs.start("model", partial(_load, remembered), self._use_model, fall_back)

    def _use_model(self, loaded: Loaded) -> None:
        card, self.model_path, self.model_identity = loaded.model.file.card, loaded.path, loaded.identity
        marking = " · PATIENT DATA" if card.patient_data else ""
        self.model_line.say(f"{card.name} ({card.recipe}){marking} · trained on {card.trained_on}")
        self.desk.use_model(loaded.model, loaded.checker)
        self.jobs.start("tables", word_index)

    def _apply_settings(self) -> None:
        self.desk.codes.set_order(self.settings.sort_by_code, self.settings.hide_unlikely)
        self.desk.show_results()


def _load(path: Path | None) -> Loaded:
    model = Model.load(path)
    equivalents(codebook().leaves[0])  # read now, off the main thread, what the first selection will need
    return Loaded(path, model, Checker(model), identity(model, path))
