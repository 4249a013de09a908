import multiprocessing
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from coder_gui.theme import apply_theme
from coder_gui.window import Window
from engine.settings import Settings


class Coder:
    """Drives the window as a person would."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = Window(Settings.load())
        self.desk = self.window.desk
        self.window.show()
        self.settle()

    def settle(self):
        self.wait(lambda: self.desk.is_settled)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)

    def focus(self):
        top = QApplication.activeModalWidget() or self.window
        top.activateWindow()
        self.wait(top.isActiveWindow)
        return top.focusWidget() or top

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            self.qtbot.keyClick(self.focus(), combination.key(), combination.keyboardModifiers())
        self.settle()

    def type(self, text):
        self.qtbot.keyClicks(self.focus(), text, Qt.KeyboardModifier.NoModifier)
        self.settle()

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")

    @property
    def dialog(self):
        self.wait(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    @property
    def banner(self):
        return self.desk.recorded.banner.text()

    @property
    def problem(self):
        return self.window.problem.text() if self.window.problem.isVisible() else None


@pytest.fixture
def coder(qtbot):
    threads = set(threading.enumerate())
    apply_theme("light")
    coder = Coder(qtbot)
    yield coder
    while dialog := QApplication.activeModalWidget():
        dialog.done(0)
    coder.window.close()
    coder.window.deleteLater()
    assert {thread for thread in set(threading.enumerate()) - threads if not thread.daemon} == set()
    assert multiprocessing.active_children() == []
