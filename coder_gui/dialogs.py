"""What all dialogs share: a form, a line for problems, and background work that closing cancels."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QProgressBar, QWidget

from coder_gui.child import Child
from coder_gui.widgets import Label, button, column, row
from engine.audit.files import discard_unfinished
from engine.background import Work
from engine.errors import InputError, in_words


class Dialog(QDialog):
    """Subclasses fill `form`, and do their job in `proceed`, which may raise InputError."""

    def __init__(self, parent: QWidget, title: str, action: str, width: int = 520) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self._fields = QWidget()
        self.form = QFormLayout(self._fields)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.message, self._busy = Label(wraps=True), QProgressBar(maximum=0, textVisible=False)
        self.ok, self.cancel = button(action, self._try), button("Cancel", self.reject)
        self.ok.setDefault(True)
        self.buttons = row(None, self.cancel, self.ok)
        layout = column(self._fields, self.message, self._busy, self.buttons, grow=self._fields, margin=14)
        layout.setSpacing(10)
        self.setLayout(layout)
        self._making: Path | None = None
        self.child = Child(self)
        self.child.progressed.connect(lambda news: self.say(str(news[-1]), "quiet"))
        self.child.refused.connect(self.refuse)
        self.child.finished.connect(lambda outcome: self.finish(outcome))
        self.set_busy(False)
        self.say("")

    def proceed(self) -> None:
        self.accept()

    def finish(self, outcome: object) -> None:
        """The child's work is done."""
        self.accept()

    def run(self, work: Work, *arguments: object, makes: Path | None = None) -> None:
        """Cancelling kills the child, so what it has written of `makes` is cleared away here."""
        self._making = makes
        self.set_busy(True)
        self.say("Starting…", "quiet")
        self.child.start(work, *arguments)

    def set_busy(self, is_busy: bool) -> None:
        self._busy.setVisible(is_busy)
        self._fields.setDisabled(is_busy)
        self.ok.setDisabled(is_busy)

    def say(self, text: str, kind: str = "quiet") -> None:
        self.message.say(text, kind)
        self.message.setVisible(bool(text))

    def refuse(self, text: str) -> None:
        self.set_busy(False)
        self.say(text, "warning")

    def reject(self) -> None:
        if self.ok.isEnabled() or self.child.is_running:  # work in a thread cannot be called back
            super().reject()

    def done(self, result: int) -> None:
        was_running = self.child.is_running
        self.child.stop()
        if was_running and self._making:
            with suppress(OSError):  # the dialog closes all the same
                discard_unfinished(self._making)
        super().done(result)

    def _try(self) -> None:
        try:
            self.proceed()
        except (InputError, OSError) as error:
            self.refuse(in_words(error))


class PathField(QWidget):
    changed = Signal()

    def __init__(self, hint: str, kinds: str, takes_folder: bool = False, is_new: bool = False) -> None:
        super().__init__()
        self.line = QLineEdit(placeholderText=hint)
        self._announced = ""
        ask_file = QFileDialog.getSaveFileName if is_new else QFileDialog.getOpenFileName
        buttons = [button("Choose…", lambda: self.set(ask_file(self, hint, self.line.text(), kinds)[0]))]
        if takes_folder:
            buttons.append(button("Folder…", lambda: self.set(QFileDialog.getExistingDirectory(self, hint))))
        self.setLayout(row(self.line, *buttons, grow=self.line))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # or its label's Alt key would pass it by
        self.setFocusProxy(self.line)
        self.line.editingFinished.connect(self._announce)

    @property
    def path(self) -> Path | None:
        text = self.line.text().strip().strip('"')  # Windows quotes a copied path
        return Path(text).expanduser() if text else None

    def set(self, path: Path | str | None) -> None:
        if path:
            self.line.setText(str(path))
            self._announce()

    def _announce(self) -> None:
        if self._announced != self.line.text():
            self._announced = self.line.text()
            self.changed.emit()
