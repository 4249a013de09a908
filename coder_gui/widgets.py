"""Labels, layouts and menu entries, made the same way everywhere. Qt guesses whether text is HTML; these never do."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

Box = TypeVar("Box", bound=QBoxLayout)
Made = TypeVar("Made", bound=QWidget)
Key = TypeVar("Key", bound=str)


class Label(QLabel):
    def __init__(self, text: str = "", kind: str = "", wraps: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wraps)
        self.say(text, kind)

    def say(self, text: str, kind: str | None = None) -> None:
        """`kind` is one of the theme's: heading, quiet, or the banners plain, good and warning."""
        self.setText(text)
        if kind is not None and kind != self.property("kind"):
            self.setProperty("kind", kind)
            self.style().polish(self)
            # Not the style sheet's padding, which a label measures only once.
            self.setMargin(7 if kind in ("plain", "good", "warning") else 0)


class OneLine(Label):
    """Takes the room that is left, and shortens its text to fit."""

    def __init__(self, text: str = "", kind: str = "quiet") -> None:
        super().__init__(text, kind)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, text: str, kind: str | None = None) -> None:
        super().say(text, kind)
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        shortened = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width())
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), Qt.AlignmentFlag.AlignVCenter, shortened)


def given(made: Made, **properties: object) -> Made:
    """Sets Qt properties. Constructors take inherited ones too, but PySide's type stubs do not know it."""
    for name, value in properties.items():
        made.setProperty(name, value)
    return made


def grid(across: int, down: int) -> QGridLayout:
    layout = QGridLayout()
    layout.setHorizontalSpacing(across)
    layout.setVerticalSpacing(down)
    return layout


def tooltip(text: str) -> str:
    return f"<p>{html.escape(text)}</p>" if text else ""


def button(text: str, on_click: Callable[[], object], tip: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setToolTip(tooltip(tip))
    made.clicked.connect(lambda: on_click())
    return made


def row(*items: QWidget | QLayout | None, grow: QWidget | QLayout | None = None) -> QHBoxLayout:
    """None stands for stretch."""
    return _filled(QHBoxLayout(), items, grow)


def column(*items: QWidget | QLayout | None, grow: QWidget | QLayout | None = None, margin: int = 0) -> QVBoxLayout:
    layout = _filled(QVBoxLayout(), items, grow)
    layout.setContentsMargins(margin, margin, margin, margin)
    return layout


def panel(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def add_action(menu: QMenu, text: str, keys: str, on_trigger: Callable[[], object]) -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: on_trigger())
    return action


def add_key(widget: QWidget, keys: str, on_press: Callable[[], object]) -> None:
    """A key that acts only while the focus is within `widget`."""
    shortcut = QShortcut(QKeySequence(keys), widget)
    shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    shortcut.activated.connect(on_press)


def add_switch(menu: QMenu, text: str, keys: str, is_on: bool, on_change: Callable[[bool], object]) -> QAction:
    action = add_action(menu, text, keys, lambda: on_change(action.isChecked()))
    action.setCheckable(True)
    action.setChecked(is_on)
    return action


def add_choices(
    menu: QMenu, choices: Mapping[Key, str], chosen: str, on_choose: Callable[[Key], object]
) -> dict[Key, QAction]:
    group = QActionGroup(menu)
    for key, text in choices.items():
        group.addAction(add_switch(menu, text, "", key == chosen, lambda _, key=key: on_choose(key)))  # type: ignore[misc]
    return dict(zip(choices, group.actions(), strict=True))


def tell(
    parent: QWidget | None, title: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon
) -> QMessageBox:
    box = QMessageBox(icon, title, "", QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def _filled(layout: Box, items: tuple[QWidget | QLayout | None, ...], grow: QWidget | QLayout | None) -> Box:
    layout.setSpacing(6)
    layout.setContentsMargins(0, 0, 0, 0)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item, item is grow)
        else:
            layout.addWidget(item, item is grow)
    return layout
