"""The main window: menus, the status bar, and which model is loaded."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QSplitter

from coder_gui.about import ABOUT, describe_model, list_keys
from coder_gui.audit.auditing import Auditing
from coder_gui.desk import Desk
from coder_gui.jobs import Jobs
from coder_gui.learn_dialog import LearnDialog
from coder_gui.models_dialog import MODEL_FILTER, ModelsDialog
from coder_gui.theme import THEMES, apply_theme
from coder_gui.widgets import Label, OneLine, add_action, add_choices, add_switch, button, column, panel, row, tell
from engine.audit.finding import Checker
from engine.audit.scoring import identity
from engine.audit.store import SUFFIX as AUDIT_SUFFIX
from engine.codebook.icd10 import equivalents
from engine.codebook.search import word_index
from engine.codebook.tree import codebook
from engine.model.model import Model
from engine.notes.documents import SUFFIXES
from engine.notes.tables import is_table
from engine.paths import SAMPLES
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
        self._add_menus()
        self.jobs.refused.connect(self.refuse)
        self.desk.editor.file_dropped.connect(self.open_file)
        if not self.restoreGeometry(QByteArray.fromHex(settings.geometry.encode())):
            self.resize(self.screen().availableSize().boundedTo(QSize(1360, 820)))
        self._apply_settings()
        self.desk.editor.setFocus()
        self._open_first_model()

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

    def closeEvent(self, event: QCloseEvent) -> None:
        self.desk.model = None  # so that a pause still running starts no job
        self.auditing.close()
        self.jobs.close()
        self.settings.geometry = bytes(self.saveGeometry().toHex().data()).decode()
        self.settings.is_first_start = False
        with suppress(OSError):  # a read-only profile is no reason to stay open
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

    def _ask_for_file(self, title: str, kinds: str) -> None:
        if name := QFileDialog.getOpenFileName(self, title, "", f"{kinds};;All files (*)")[0]:
            self.open_file(Path(name))

    def _add_menus(self) -> None:
        desk, settings, bar = self.desk, self.settings, self.menuBar()
        file = bar.addMenu("&File")
        add_action(file, "&New note", "Ctrl+N", desk.start_note)
        documents = f"Documents ({' '.join('*' + suffix for suffix in SUFFIXES)})"
        add_action(file, "&Open note…", "Ctrl+O", partial(self._ask_for_file, "Open a note", documents))
        samples = file.addMenu("&Sample notes")
        for sample in sorted(SAMPLES.glob("*.txt")):
            add_action(samples, sample.stem.replace("-", " ").capitalize(), "", partial(self.open_file, sample))
        file.addSeparator()
        add_action(file, "Score se&lection", "Ctrl+Return", desk.score_selection)
        add_action(file, "&Copy selected code", "Ctrl+Shift+C", self.copy_code)
        file.addSeparator()
        add_action(file, "&Quit", "Ctrl+Q", self.close)

        self.auditing.fill(bar.addMenu("&Audit"))

        model = bar.addMenu("&Model")
        add_action(model, "&Open a model…", "Ctrl+Shift+M", partial(self._ask_for_file, "Open a model", MODEL_FILTER))
        add_action(model, "&Models…", "Ctrl+M", lambda: ModelsDialog(self).open())
        add_action(model, "&Learn from coded episodes…", "Ctrl+Shift+L", lambda: LearnDialog(self).open())
        add_action(
            model, "&About this model", "Ctrl+I", lambda: desk.model and tell(self, "Model", describe_model(desk.model))
        )

        view = bar.addMenu("&View")
        for text, keys, name in (
            ("Sort the tree by &code", "Ctrl+B", "sort_by_code"),
            ("Hide &unlikely codes", "Ctrl+U", "hide_unlikely"),
            ("Show &evidence", "Ctrl+E", "show_evidence"),
        ):
            add_switch(view, text, keys, getattr(settings, name), partial(self.change, name))
        add_choices(view.addMenu("&Theme"), THEMES, settings.theme, partial(self.change, "theme"))
        view.addSeparator()
        add_action(view, "Go to the &note", "Ctrl+1", desk.editor.setFocus)
        add_action(view, "Go to the &suggestions", "Ctrl+2", desk.codes.suggestions.setFocus)
        add_action(view, "Go to the t&ree", "Ctrl+3", desk.codes.tree.setFocus)
        add_action(view, "Go to the recorded c&ode", "Ctrl+R", desk.recorded.start_typing)
        add_action(view, "&Find a code", "Ctrl+F", desk.codes.start_search)
        add_action(view, "Next &level of suggestions", "Ctrl+L", desk.codes.next_level)

        help_menu = bar.addMenu("&Help")
        add_action(help_menu, "&Keys", "F1", lambda: tell(self, "Keys", list_keys(bar)))
        add_action(help_menu, "&About HoPI Coder", "", lambda: tell(self, "About HoPI Coder", ABOUT))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        super().keyPressEvent(event)


def _load(path: Path | None) -> Loaded:
    model = Model.load(path)
    equivalents(codebook().leaves[0])  # read now, off the main thread, what the first selection will need
    return Loaded(path, model, Checker(model), identity(model, path))
