"""The Audit menu: making, opening and closing audits, and what can be done with an open one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QMenu

from coder_gui.audit.forms import AddNoteDialog, CrossCheckDialog, ErrorKeysDialog, ExportDialog, SampleDialog
from coder_gui.audit.import_dialog import AUDIT_FILTER, ImportDialog
from coder_gui.audit.overview import Overview, figures_of
from coder_gui.audit.passphrase import PassphraseDialog
from coder_gui.audit.review import Review
from coder_gui.dialogs import Dialog
from coder_gui.widgets import add_action, add_choices
from engine.audit.audit import Audit
from engine.audit.finding import SENSITIVITIES, Record, Sensitivity
from engine.audit.importing import import_in_words
from engine.audit.sampling import Design, draw_sample
from engine.audit.verdict import KINDS
from engine.audit.worklist import Worklist
from engine.model.library import keep
from engine.paths import audits_folder

if TYPE_CHECKING:
    from coder_gui.window import Window
    from training.adapt.crosscheck import CrossCheck


class Auditing:
    def __init__(self, window: Window) -> None:
        self._window, self._desk, self._jobs = window, window.desk, window.jobs
        self.review: Review | None = None
        self._for_audit: list[QAction] = []
        self._for_episode: list[QAction] = []
        self._desk.note_changed.connect(self._enable)

    def fill(self, menu: QMenu) -> None:
        def add(
            to: QMenu, text: str, keys: str, act: Callable[[Review], object], needs_episode: bool = False
        ) -> QAction:
            action = add_action(to, text, keys, lambda: self.review and act(self.review))
            (self._for_episode if needs_episode else self._for_audit).append(action)
            return action

        add_action(menu, "&New audit…", "Ctrl+Shift+N", self.new)
        add_action(menu, "&Open audit…", "Ctrl+Shift+O", self.ask_to_open)
        add(menu, "&Close audit", "Ctrl+W", lambda _: self.close())
        menu.addSeparator()
        verdicts = menu.addMenu("&Verdict")
        for key, (kind, name) in enumerate(KINDS.items(), 1):
            add(
                verdicts, name, str(key), partial(lambda kind, review: review.bar.choose(kind), kind), True
            ).setAutoRepeat(False)
        add(verdicts, "Comment", "C", lambda review: review.bar.comment.setFocus(), True)
        add(verdicts, "Undo the last verdict", "Ctrl+Z", Review.undo, True)
        worklist = menu.addMenu("&Worklist")
        add(worklist, "Go to the worklist", "Ctrl+0", Review.return_to_worklist)
        add(worklist, "Next episode", "J", lambda review: review.panel.step(1), True)
        add(worklist, "Previous episode", "K", lambda review: review.panel.step(-1), True)
        for text, keys, status in (
            ("all episodes", "F2", None),
            ("the flags", "F3", "flagged"),
            ("the sample", "F4", "sampled"),
        ):
            add(worklist, f"Show {text}", keys, partial(lambda status, review: review.panel.show_only(status), status))
        self._sensitivities = add_choices(
            menu.addMenu("F&lags"), SENSITIVITIES, self._desk.sensitivity, self._set_sensitivity
        )
        add(menu, "&Flag this note into the audit…", "Ctrl+G", self._add_note)
        menu.addSeparator()
        add(
            menu, "Stop or resume &scoring", "F5", lambda r: r.stop_scoring() if r.scorer.is_running else self._score(r)
        )
        add(menu, "Score a&gain with the current model", "Shift+F5", partial(self._score, again=True))
        add(menu, "Learn from &these episodes…", "Ctrl+T", self._cross_check)
        add(menu, "Random sa&mple…", "Ctrl+D", self._ask_for_sample)
        menu.addSeparator()
        add(menu, "Overv&iew", "F6", self._show_overview)
        add(menu, "&Report and export…", "Ctrl+P", self._export)
        add(menu, "Error &keys…", "", self._edit_keys)
        add(menu, "&Back up…", "", self._back_up)
        add(menu, "Change the &passphrase…", "", self._change_passphrase)
        self._enable()

    def new(self, episodes: Path | None = None) -> None:
        dialog = ImportDialog(self._window, self._jobs, episodes)
        dialog.imported.connect(lambda path, passphrase, sample: self.open(path, passphrase, None, True, sample))
        dialog.open()

    def ask_to_open(self, path: Path | None = None) -> None:
        if (
            name := path
            or QFileDialog.getOpenFileName(self._window, "Open an audit", str(audits_folder()), AUDIT_FILTER)[0]
        ):
            PassphraseDialog(self._window, f"Open {Path(name).name}", False, partial(self.open, Path(name))).open()

    def open(
        self, path: Path, passphrase: str, dialog: Dialog | None = None, is_new: bool = False, sample: bool = False
    ) -> None:
        def read() -> tuple[Audit, Worklist]:
            audit = Audit.open(path, passphrase)
            return audit, Worklist(audit)

        def show(opened: tuple[Audit, Worklist]) -> None:
            self.close()
            review = self._begin(opened[0], passphrase, opened[1])
            if is_new:
                self._window.notify(import_in_words(review.audit))
            if sample:  # no episode is shown before the draw, since the desk would give the model's opinion of it
                asking = self._ask_for_sample(review)
                asking.rejected.connect(review.panel.refresh)
                asking.finished.connect(lambda: self._resume(review))
            else:
                review.panel.refresh()
                self._resume(review)

        self._work(read, show, dialog)

    def close(self) -> None:
        if self.review:
            self._jobs.wait()  # a backup or a cross-check's findings may be on their way to the disk
            self.review.close()
            self.review = None
            self._window.setWindowTitle("HoPI Coder")
            self._window.dismiss()
            self._sensitivities[self._desk.sensitivity].setChecked(True)
            if not self._desk.own_note:
                self._desk.show_note(self._desk.note_set_aside)
            self._desk.note_set_aside = ""
            self._enable()

    def _begin(self, audit: Audit, passphrase: str, worklist: Worklist) -> Review:
        review = self.review = Review(self._desk, audit, passphrase, worklist)
        review.refused.connect(self._window.refuse)
        self._window.sides.insertWidget(0, review.panel)
        self._window.sides.setSizes([290, 710])
        self._window.sides.setStretchFactor(1, 1)
        self._window.setWindowTitle(f"{review.path.stem} – HoPI Coder")
        self._sensitivities[audit.sensitivity].setChecked(True)
        review.panel.table.setFocus()
        self._enable()
        return review

    def _work(self, work: Callable[[], object], done: Callable, dialog: Dialog | None = None) -> None:
        """Work on the audit file, off the main thread. Its dialog cannot be closed meanwhile."""

        def finish(outcome: object) -> None:
            if dialog:
                dialog.accept()
            done(outcome)

        self._jobs.start(f"audit {id(work)}", work, finish, dialog.refuse if dialog else None)

    def _rebuild(self, review: Review, change: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        """For a change that replaces findings or adds episodes."""

        def read() -> Worklist:
            change()
            return Worklist(review.audit)

        def show(worklist: Worklist) -> None:
            if review is self.review:
                review.panel.worklist = worklist
                review.reread()
                then()

        self._work(read, show)

    def _enable(self) -> None:
        for action in self._for_audit:
            action.setEnabled(self.review is not None)
        for action in self._for_episode:
            action.setEnabled(self._desk.filed is not None)

    def _resume(self, review: Review) -> None:
        if len(review.panel.worklist.unscored()):
            self._score(review)

    def _pause(self, review: Review) -> Callable[[], object]:
        """Stops scoring, and returns what takes it up again if it was running."""
        was_scoring = review.scorer.is_running
        review.stop_scoring()
        return lambda: self._score(review) if was_scoring else None

    def _score(self, review: Review, again: bool = False) -> None:
        identity, path = self._window.model_identity, self._window.model_path
        earlier = review.audit.store.setting("model")
        if not identity:
            self._window.refuse("No model is loaded, so nothing can be scored.")
        elif earlier == identity:
            review.score(path)
        elif earlier and not again:
            self._window.refuse(
                f"This audit was scored with {earlier['name']}. "
                "Open that model to go on, or score again with the current one (Shift+F5)."
            )
        else:
            review.stop_scoring()
            self._rebuild(review, partial(review.audit.start_scoring, identity), partial(review.score, path))

    def _cross_check(self, review: Review) -> None:
        def save(found: CrossCheck) -> None:
            review.audit.start_scoring(found.identity, found.scored)
            if found.model:
                keep(found.model)

        go_on = self._pause(review)
        dialog = CrossCheckDialog(self._window, review.path, review.passphrase)
        dialog.rejected.connect(go_on)
        dialog.checked.connect(lambda found: self._rebuild(review, partial(save, found)))
        dialog.open()

    def _set_sensitivity(self, sensitivity: Sensitivity) -> None:
        if review := self.review:
            with review.reporting():
                review.audit.change("sensitivity", sensitivity)
                review.reread()
        else:
            self._window.change("sensitivity", sensitivity)

    def _ask_for_sample(self, review: Review) -> Dialog:
        def draw(design: Design, dialog: Dialog) -> None:
            review.save_seen()
            self._work(partial(draw_sample, review.audit, design), show, dialog)

        def show(_: None) -> None:
            review.reread()
            review.panel.show_only("sampled")

        dialog = SampleDialog(self._window, review.audit, len(review.panel.worklist.values["coder"]), draw)
        dialog.open()
        return dialog

    def _add_note(self, review: Review) -> None:
        desk, typed, finding = self._desk, self._desk.recorded.code.text(), self._desk.finding
        if desk.filed or finding is None:
            self._window.refuse("Paste or open a note (Ctrl+N, Ctrl+O) and enter its recorded code; then flag it.")
            return

        def add(name: str) -> None:
            record = Record.typed(typed, desk.recorded.patient)
            number = review.audit.add_by_hand(name, desk.editor.toPlainText(), typed, record, finding)
            go_on = self._pause(review)  # findings that came in meanwhile would be missing from the new worklist
            self._rebuild(review, lambda: None, partial(show, number, go_on))

        def show(number: int, go_on: Callable[[], object]) -> None:
            review.go_to(number)
            go_on()

        AddNoteDialog(self._window, add).open()

    def _show_overview(self, review: Review) -> None:
        self._work(
            partial(figures_of, review.audit, review.panel.worklist),
            lambda figures: Overview(self._window, figures).open(),
        )

    def _export(self, review: Review) -> None:
        go_on = self._pause(review)  # so that the report's counts are of one moment
        dialog = ExportDialog(self._window, review.audit, review.passphrase)
        dialog.accepted.connect(lambda: self._window.notify(f"Wrote {dialog.target.path}"))
        dialog.finished.connect(go_on)
        dialog.open()

    def _edit_keys(self, review: Review) -> None:
        dialog = ErrorKeysDialog(self._window, review.audit)
        dialog.accepted.connect(review.show_episode)
        dialog.open()

    def _back_up(self, review: Review) -> None:
        if name := QFileDialog.getSaveFileName(
            self._window, "Back up", str(review.path.with_stem(f"{review.path.stem} backup")), AUDIT_FILTER
        )[0]:
            copy = partial(review.audit.store.back_up, Path(name), review.passphrase)
            self._work(copy, lambda _: self._window.notify(f"Backed up to {name}, under the same passphrase."))

    def _change_passphrase(self, review: Review) -> None:
        def change(passphrase: str, dialog: Dialog) -> None:
            def changed(_: None) -> None:
                review.passphrase = passphrase
                self._window.notify("The passphrase is changed. Earlier backups keep the old one.")
                go_on()

            self._work(partial(review.audit.store.change_passphrase, passphrase), changed, dialog)

        go_on = self._pause(review)
        dialog = PassphraseDialog(self._window, "Change the passphrase", True, change)
        dialog.rejected.connect(go_on)
        dialog.open()
