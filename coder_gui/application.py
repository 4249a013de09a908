"""Starting Qt and the window, and what happens after an unexpected error."""

import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from coder_gui.theme import apply_theme
from coder_gui.widgets import tell
from coder_gui.window import Window
from engine.cli.shell import say
from engine.log import log_error, log_file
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
    def check() -> None:
        if window.desk.is_settled:
            node = window.desk.codes.node
            say(f"Self-test passed: {node.code} {node.title}" if node else f"Self-test failed. {window.problem.text()}")
            window.jobs.close()
            application.exit(0 if node else 1)

    timer = QTimer(window, interval=10)
    timer.timeout.connect(check)
    timer.start()
    return application.exec()
