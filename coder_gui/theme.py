"""Light and dark colours, and the few styles that Fusion lacks."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True, slots=True)
class Colours:
    window: str
    base: str
    text: str
    quiet: str
    line: str
    accent: str
    selection: str
    supports: str
    warning: str
    warning_back: str
    good_back: str


LIGHT = Colours(
    "#f3f5f8",
    "#ffffff",
    "#1b2430",
    "#5b6675",
    "#d5dae1",
    "#1f66c1",
    "#d9e8fb",
    "#14804a",
    "#a84300",
    "#fdeedd",
    "#e3f4ea",
)
DARK = Colours(
    "#1c2128",
    "#252b34",
    "#e4e8ee",
    "#9aa5b3",
    "#3b4450",
    "#6aa9f7",
    "#2c4466",
    "#55cf8f",
    "#ffad66",
    "#45301c",
    "#1e3a2c",
)

THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


def colours() -> Colours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def tint(colour: str, opacity: float) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(opacity)
    return tinted


def apply_theme(name: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    c = DARK if name == "dark" or (name != "light" and system_is_dark) else LIGHT
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.base), QColor(c.window))
    for colour, roles in (
        (c.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (c.base, (role.Base, role.ToolTipBase, role.Button)),
        (c.window, (role.AlternateBase,)),
        (c.quiet, (role.PlaceholderText,)),
        (c.selection, (role.Highlight,)),
        (c.accent, (role.Link, role.Accent)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, tint(c.quiet, 0.7))
    application.setPalette(palette)
    application.setStyleSheet(f"""
        QPlainTextEdit, QTextBrowser, QTreeView, QTableView, QListView, QLineEdit {{
            border: 1px solid {c.line}; border-radius: 6px; background: {c.base}; }}
        QPlainTextEdit:focus, QTreeView:focus, QTableView:focus, QLineEdit:focus {{ border-color: {c.accent}; }}
        QLineEdit {{ padding: 4px 6px; }}
        QPushButton {{ border: 1px solid {c.line}; border-radius: 6px; padding: 5px 10px; background: {c.base}; }}
        QPushButton:hover, QPushButton:focus, QPushButton:default {{ border-color: {c.accent}; }}
        QPushButton:checked, QPushButton:pressed {{ background: {c.selection}; border-color: {c.accent}; }}
        QTabBar::tab {{ height: 2.6em; padding: 0 4px; border-bottom: 2px solid transparent; color: {c.quiet}; }}
        QTabBar::tab:selected {{ border-color: {c.accent}; color: {c.text}; }}
        QHeaderView::section {{ border: none; border-bottom: 1px solid {c.line}; padding: 4px 6px;
            background: {c.base}; color: {c.quiet}; }}
        QProgressBar {{ border: none; border-radius: 3px; background: {c.line}; max-height: 6px; }}
        QProgressBar::chunk {{ border-radius: 3px; background: {c.accent}; }}
        QSplitter::handle {{ background: transparent; }}
        QStatusBar {{ border-top: 1px solid {c.line}; }}
        QStatusBar::item {{ border: none; }}
        QLabel[kind="heading"] {{ font-weight: 600; }}
        QLabel[kind="quiet"] {{ color: {c.quiet}; }}
        QLabel[kind="plain"], QLabel[kind="good"], QLabel[kind="warning"] {{ border-radius: 6px; }}
        QLabel[kind="plain"] {{ background: {c.base}; border: 1px solid {c.line}; }}
        QLabel[kind="good"] {{ background: {c.good_back}; border: 1px solid {c.supports}; }}
        QLabel[kind="warning"] {{ background: {c.warning_back}; border: 1px solid {c.warning}; }}
    """)
