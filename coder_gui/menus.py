"""Every action of the window, with its key."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from coder_gui.about import ABOUT, describe_model, list_keys
from coder_gui.audit.review import Review
from coder_gui.audit.tasks import Tasks
from coder_gui.learn_dialog import LearnDialog
from coder_gui.models_dialog import MODEL_FILTER, ModelsDialog
from coder_gui.theme import THEMES
from coder_gui.widgets import add_action, add_choices, add_switch, tell
from engine.audit.finding import SENSITIVITIES
from engine.audit.verdict import KINDS
from engine.notes.documents import SUFFIXES
from engine.paths import SAMPLES

if TYPE_CHECKING:
    from coder_gui.window import Window


def add_menus(window: Window) -> None:
    for title, fill in (("&File", _file), ("&Audit", _audit), ("&Model", _model), ("&View", _view), ("&Help", _help)):
        fill(window, window.menuBar().addMenu(title))


def _file(window: Window, menu: QMenu) -> None:
    documents = f"Documents ({' '.join('*' + suffix for suffix in SUFFIXES)})"
    add_action(menu, "&New note", "Ctrl+N", window.desk.start_note)
    add_action(menu, "&Open note…", "Ctrl+O", partial(window.ask_for_file, "Open a note", documents))
    samples = menu.addMenu("&Sample notes")
    for sample in sorted(SAMPLES.glob("*.txt")):
        add_action(samples, sample.stem.replace("-", " ").capitalize(), "", partial(window.open_file, sample))
    menu.addSeparator()
    add_action(menu, "Score se&lection", "Ctrl+Return", window.desk.score_selection)
    add_action(menu, "&Copy selected code", "Ctrl+Shift+C", window.copy_code)
    menu.addSeparator()
    add_action(menu, "&Quit", "Ctrl+Q", window.close)


def _audit(window: Window, menu: QMenu) -> None:
    auditing = window.auditing
    for_audit: list[QAction] = []
    for_episode: list[QAction] = []

    def add(to: QMenu, text: str, keys: str, act: Callable[[Review], object], among: list = for_episode) -> QAction:
        among.append(add_action(to, text, keys, lambda: auditing.review and act(auditing.review)))
        return among[-1]

    def add_task(text: str, keys: str, task: Callable[[Tasks], object]) -> None:
        add(menu, text, keys, lambda review: task(Tasks(window, review)), for_audit)

    def enable() -> None:
        for action in for_audit:
            action.setEnabled(auditing.review is not None)
        for action in for_episode:
            action.setEnabled(window.desk.filed is not None)

    add_action(menu, "&New audit…", "Ctrl+Shift+N", auditing.new)
    add_action(menu, "&Open audit…", "Ctrl+Shift+O", auditing.ask_to_open)
    add(menu, "&Close audit", "Ctrl+W", lambda _: auditing.close(), for_audit)
    menu.addSeparator()

    verdicts = menu.addMenu("&Verdict")
    for key, (kind, name) in enumerate(KINDS.items(), 1):
        add(verdicts, name, str(key), partial(lambda kind, review: review.bar.choose(kind), kind)).setAutoRepeat(False)
    add(verdicts, "Comment", "C", lambda review: review.bar.comment.setFocus())
    add(verdicts, "Undo the last verdict", "Ctrl+Z", Review.undo)

    worklist = menu.addMenu("&Worklist")
    add(worklist, "Go to the worklist", "Ctrl+0", Review.return_to_worklist, for_audit)
    add(worklist, "Next episode", "J", lambda review: review.panel.step(1))
    add(worklist, "Previous episode", "K", lambda review: review.panel.step(-1))
    add(worklist, "Show all episodes", "F2", lambda review: review.panel.show_only(None), for_audit)
    add(worklist, "Show the flags", "F3", lambda review: review.panel.show_only("flagged"), for_audit)
    add(worklist, "Show the sample", "F4", lambda review: review.panel.show_only("sampled"), for_audit)

    choices = add_choices(menu.addMenu("F&lags"), SENSITIVITIES, auditing.sensitivity, auditing.set_sensitivity)
    add_task("&Flag this note into the audit…", "Ctrl+G", Tasks.add_note)
    menu.addSeparator()
    add_task("Stop or resume &scoring", "F5", Tasks.stop_or_resume_scoring)
    add_task("Score a&gain with the current model", "Shift+F5", partial(Tasks.score, again=True))
    add_task("Learn from &these episodes…", "Ctrl+T", Tasks.cross_check)
    add_task("Random sa&mple…", "Ctrl+D", Tasks.ask_for_sample)
    menu.addSeparator()
    add_task("Overv&iew", "F6", Tasks.show_overview)
    add_task("&Report and export…", "Ctrl+P", Tasks.export)
    add_task("Error &keys…", "", Tasks.edit_keys)
    add_task("&Back up…", "", Tasks.back_up)
    add_task("Change the &passphrase…", "", Tasks.change_passphrase)

    auditing.changed.connect(lambda: choices[auditing.sensitivity].setChecked(True))
    auditing.changed.connect(enable)
    window.desk.note_changed.connect(enable)
    enable()


def _model(window: Window, menu: QMenu) -> None:
    def describe() -> None:
        if model := window.desk.model:
            tell(window, "Model", describe_model(model))

    add_action(menu, "&Open a model…", "Ctrl+Shift+M", partial(window.ask_for_file, "Open a model", MODEL_FILTER))
    add_action(menu, "&Models…", "Ctrl+M", lambda: ModelsDialog(window).open())
    add_action(menu, "&Learn from coded episodes…", "Ctrl+Shift+L", lambda: LearnDialog(window).open())
    add_action(menu, "&About this model", "Ctrl+I", describe)


def _view(window: Window, menu: QMenu) -> None:
    desk, settings = window.desk, window.settings
    for text, keys, name in (
        ("Sort the tree by &code", "Ctrl+B", "sort_by_code"),
        ("Hide &unlikely codes", "Ctrl+U", "hide_unlikely"),
        ("Show &evidence", "Ctrl+E", "show_evidence"),
    ):
        add_switch(menu, text, keys, getattr(settings, name), partial(window.change, name))
    add_choices(menu.addMenu("&Theme"), THEMES, settings.theme, partial(window.change, "theme"))
    menu.addSeparator()
    add_action(menu, "Go to the &note", "Ctrl+1", desk.editor.setFocus)
    add_action(menu, "Go to the &suggestions", "Ctrl+2", desk.codes.suggestions.setFocus)
    add_action(menu, "Go to the t&ree", "Ctrl+3", desk.codes.tree.setFocus)
    add_action(menu, "Go to the recorded c&ode", "Ctrl+R", desk.recorded.start_typing)
    add_action(menu, "&Find a code", "Ctrl+F", desk.codes.start_search)
    add_action(menu, "Next &level of suggestions", "Ctrl+L", desk.codes.next_level)


def _help(window: Window, menu: QMenu) -> None:
    add_action(menu, "&Keys", "F1", lambda: tell(window, "Keys", list_keys(window.menuBar())))
    add_action(menu, "&About HoPI Coder", "", lambda: tell(window, "About HoPI Coder", ABOUT))
