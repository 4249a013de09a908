"""The verdict on the episode that is shown."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from coder_gui.widgets import OneLine, add_key, button, column, given, panel, row
from engine.audit.audit import Entry
from engine.audit.verdict import KINDS, Kind, Verdict, propose_key
from engine.codebook.rules import failed_edits
from engine.codebook.tree import codebook


class KeyBox(QComboBox):
    """Keeps what is typed into it, or the 4 of "PD4" would give the fourth verdict."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event.text().isalnum():
            is_command = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
            event.setAccepted(not is_command)
            return True
        return super().event(event)


class VerdictBar(QWidget):
    begun = Signal()  # a verdict is being written, so its episode must stay
    given = Signal(object)
    left = Signal()  # the auditor is done typing here

    def __init__(self) -> None:
        super().__init__()
        self._entry: Entry | None = None
        self.buttons = {
            kind: button(f"{key} {name.split()[0]}", partial(self.choose, kind), name)
            for key, (kind, name) in enumerate(KINDS.items(), 1)
        }
        for each in self.buttons.values():
            each.setCheckable(True)
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.code = given(
            QLineEdit(placeholderText="Right code"), maximumWidth=self.fontMetrics().horizontalAdvance("0") * 12
        )
        self.code_title, self.error_key = OneLine(kind=""), KeyBox()
        self._correction = panel(
            row(
                self.code, self.code_title, self.error_key, button("Save", self._confirm, "Enter"), grow=self.code_title
            )
        )
        self.comment = QLineEdit(placeholderText="Comment (C), saved with the verdict")
        self.state = OneLine()
        self.setLayout(column(row(*self.buttons.values()), self._correction, self.comment, self.state))
        self.code.textChanged.connect(self._code_changed)
        self.code.textEdited.connect(self.begun)
        self.comment.textEdited.connect(self.begun)
        for keys, action in (("Return", self._confirm), ("Enter", self._confirm), ("Escape", self._cancel)):
            add_key(self, keys, action)

    def show_entry(self, entry: Entry, error_keys: Mapping[str, str]) -> None:
        self._entry = entry
        verdict = entry.verdict
        self._mark_saved()
        self.error_key.clear()
        for key, meaning in {
            **({verdict.error_key: ""} if verdict and verdict.error_key else {}),
            **error_keys,
        }.items():
            self.error_key.addItem(key, key)
            self.error_key.setItemData(
                self.error_key.count() - 1, f"{key}: {meaning}", Qt.ItemDataRole.AccessibleTextRole
            )
        self.code.setText(verdict.code if verdict else "")
        if verdict:
            self.error_key.setCurrentText(verdict.error_key)
        self.comment.setText(verdict.comment if verdict else "")

    def choose(self, kind: Kind) -> None:
        """One key is enough, but for "incorrect", which asks for the right code and offers the model's."""
        if self._entry is None:
            return
        if kind != "incorrect":
            self._mark_saved()  # a click has checked the button, but saving may yet fail
            self.given.emit(Verdict(kind, comment=self.comment.text()))
            return
        self.begun.emit()
        self._mark(kind)
        finding = self._entry.finding
        suggested = finding.suggested if finding and finding.level else None
        if suggested and not self.code.text() and not failed_edits(suggested, self._entry.episode.patient):
            self.code.setText(suggested.code)
        self.code.setFocus()
        self.code.selectAll()

    def _mark(self, chosen: Kind | None) -> None:
        for kind, each in self.buttons.items():
            each.setChecked(kind == chosen)
        self._correction.setVisible(chosen == "incorrect")

    def _mark_saved(self) -> None:
        self._mark(self._entry.verdict.kind if self._entry and self._entry.verdict else None)

    def _code_changed(self, typed: str) -> None:
        node = codebook().find(typed)
        self.code_title.say(node.title if node else "")
        if node and self._entry:
            episode = self._entry.episode
            self.error_key.setCurrentText(propose_key(episode.code.node, node, episode.secondary))

    def _confirm(self) -> None:
        if self.buttons["incorrect"].isChecked():
            self.given.emit(Verdict("incorrect", self.code.text(), self.error_key.currentText(), self.comment.text()))
        elif self._entry and self._entry.verdict:
            self.choose(self._entry.verdict.kind)
        else:
            self.left.emit()

    def _cancel(self) -> None:
        self._mark_saved()
        self.left.emit()
