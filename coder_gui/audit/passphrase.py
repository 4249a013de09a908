"""Asking for a passphrase."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from coder_gui.dialogs import Dialog
from coder_gui.widgets import Label, column, row
from engine.audit.store import SHORTEST_PASSPHRASE, check_passphrase
from engine.errors import InputError


class NewPassphrase(QWidget):
    def __init__(self) -> None:
        super().__init__()
        hidden = QLineEdit.EchoMode.Password
        self.first = QLineEdit(echoMode=hidden, placeholderText=f"{SHORTEST_PASSPHRASE} characters or more")
        self.again = QLineEdit(echoMode=hidden, placeholderText="The same again")
        warning = Label("It cannot be recovered: without it nobody can open the audit, not even IT.", "heading")
        self.setLayout(column(row(self.first, self.again), warning))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.first)

    def value(self) -> str:
        check_passphrase(self.first.text())
        if self.first.text() != self.again.text():
            raise InputError("The two passphrases differ.")
        return self.first.text()


class PassphraseDialog(Dialog):
    """`use` gets the passphrase and the dialog, which it then accepts or has refuse."""

    def __init__(self, parent: QWidget, title: str, is_new: bool, use: Callable[[str, Dialog], object]) -> None:
        super().__init__(parent, title, "Change" if is_new else "Open")
        self._use = use
        self.field = NewPassphrase() if is_new else QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.form.addRow("&Passphrase", self.field)
        self.field.setFocus()

    def proceed(self) -> None:
        passphrase = self.field.value() if isinstance(self.field, NewPassphrase) else self.field.text()
        self.set_busy(True)
        self._use(passphrase, self)

    def refuse(self, text: str) -> None:
        super().refuse(text)
        self.field.setFocus()
        if isinstance(self.field, QLineEdit):
            self.field.selectAll()
