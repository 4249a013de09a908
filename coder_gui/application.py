"""Starting Qt and the window, and what happens after an unexpected error."""

import sys
import time
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from coder_gui.child import Child
from coder_gui.theme import apply_theme
from coder_gui.widgets import tell
from coder_gui.window import Window
from engine.cli.shell import say
from engine.log import log_error, log_file
from engine.model.model import Model
from engine.paths import ASSETS, SAMPLES
from engine.settings import Settings

FIRST_SAMPLE = SAMPLES / "chest-pain.txt"


def open_window(file: Path | None, is_self_test: bool) -> int:
    application = QApplication(["hopi-coder"])
    application.setApplicationName("HoPI Coder")
    application.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
    application.setStyle("Fusion")
    settings = Settings() if is_self_test else Settings.load()
    apply_theme(settings.theme)
    window = Window(settings)
    application.styleHints().colorSchemeChanged.connect(lambda: window.change("theme", settings.theme))
    if file or settings.is_first_start:
        window.open_file(file or FIRST_SAMPLE)
    window.show()
    if is_self_test:
        return _self_test(application, window)
    report_errors(window)
    return application.exec()


def report_errors(window: Window) -> None:
    """The window stays open, with its note and its audit as they were."""

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        log_error(error)
        if not window.findChildren(QMessageBox):  # an error in painting would otherwise open boxes without end
            text = f"Something went wrong ({kind.__name__}). Your note and saved verdicts are kept."
            where = f"The log says where, and holds no patient text:\n{log_file()}"
            tell(window, "Unexpected error", f"{text}\n\n{where}", QMessageBox.Icon.Warning)

    sys.excepthook = report


def _self_test(application: QApplication, window: Window) -> int:
    """The window codes the sample, and then a child process does, as audits and learning run in one."""

    def end(status: int, message: str) -> None:
        say(f"Self-test {'failed' if status else 'passed'}: {message}")
        window.jobs.close()
        application.exit(status)

    def check() -> None:
        if not window.desk.is_settled:
            return
        timer.stop()
        if node := window.desk.codes.node:
            say(f"The window shows {node.code} after {time.process_time():.2f} s of processor time.")
            child.start(_code_sample)
        else:
            end(1, window.problem.text())

    child, timer = Child(window), QTimer(window, interval=10)
    child.finished.connect(partial(end, 0))
    child.refused.connect(partial(end, 1))
    timer.timeout.connect(check)
    timer.start()
    return application.exec()


def _code_sample(progress: object) -> str:
    [(node, _)] = Model.load(None).predict(FIRST_SAMPLE.read_text(encoding="utf-8")).top("terminal", 1)
    return f"a child process suggests {node.code} {node.title}"
