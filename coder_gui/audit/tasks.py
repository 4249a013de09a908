"""What can be done with an open audit as a whole: scoring, sampling, reporting and keeping it safe."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from coder_gui.audit.forms import AddNoteDialog, CrossCheckDialog, ErrorKeysDialog, ExportDialog, SampleDialog
from coder_gui.audit.import_dialog import AUDIT_FILTER
from coder_gui.audit.overview import Overview, figures_of
from coder_gui.audit.passphrase import PassphraseDialog
from coder_gui.audit.review import Review
from coder_gui.dialogs import Dialog
from coder_gui.jobs import Jobs
from engine.audit.finding import Record
from engine.audit.sampling import Design, draw_sample
from engine.audit.worklist import Worklist
from engine.model.library import keep

if TYPE_CHECKING:
    from coder_gui.window import Window
    from training.adapt.crosscheck import CrossCheck


def work_on_audit(jobs: Jobs, work: Callable[[], object], done: Callable, dialog: Dialog | None = None) -> None:
    """Off the main thread, and never superseded. Its dialog cannot be closed meanwhile."""

    def finish(outcome: object) -> None:
        if dialog:
            dialog.accept()
        done(outcome)

    jobs.start(f"audit {id(work)}", work, finish, dialog.refuse if dialog else None)


class Tasks:
    def __init__(self, window: Window, review: Review) -> None:
        self._window, self._review, self._audit = window, review, review.audit
        self._work = partial(work_on_audit, window.jobs)

    def score(self, again: bool = False) -> None:
        review, identity, path = self._review, self._window.model_identity, self._window.model_path
        earlier = self._audit.store.setting("model")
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
            self._rebuild(partial(self._audit.start_scoring, identity), partial(review.score, path))

    def score_what_waits(self) -> None:
        if len(self._review.panel.worklist.unscored()):
            self.score()

    def stop_or_resume_scoring(self) -> None:
        if self._review.scorer.is_running:
            self._review.stop_scoring()
        else:
            self.score()

    def cross_check(self) -> None:
        def save(found: CrossCheck) -> None:
            self._audit.start_scoring(found.identity, found.scored)
            if found.model:
                keep(found.model)

        go_on = self._pause()
        dialog = CrossCheckDialog(self._window, self._review.path, self._review.passphrase)
        dialog.rejected.connect(go_on)
        dialog.checked.connect(lambda found: self._rebuild(partial(save, found)))
        dialog.open()

    def ask_for_sample(self) -> Dialog:
        review = self._review

        def draw(design: Design, dialog: Dialog) -> None:
            review.save_seen()
            self._work(partial(draw_sample, self._audit, design), show, dialog)

        def show(_: None) -> None:
            review.reread()
            review.panel.show_only("sampled")

        dialog = SampleDialog(self._window, self._audit, len(review.panel.worklist.values["coder"]), draw)
        dialog.open()
        return dialog

    def add_note(self) -> None:
        desk = self._window.desk
        typed, finding = desk.recorded.code.text(), desk.finding
        if desk.filed or finding is None:
            self._window.refuse("Paste or open a note (Ctrl+N, Ctrl+O) and enter its recorded code; then flag it.")
            return

        def add(name: str) -> None:
            record = Record.typed(typed, desk.recorded.patient)
            number = self._audit.add_by_hand(name, desk.editor.toPlainText(), typed, record, finding)
            go_on = self._pause()  # findings that came in meanwhile would be missing from the new worklist
            self._rebuild(lambda: None, partial(show, number, go_on))

        def show(number: int, go_on: Callable[[], object]) -> None:
            self._review.go_to(number)
            go_on()

        AddNoteDialog(self._window, add).open()

    def show_overview(self) -> None:
        count = partial(figures_of, self._audit, self._review.panel.worklist)
        self._work(count, lambda figures: Overview(self._window, figures).open())

    def export(self) -> None:
        go_on = self._pause()  # so that the report's counts are of one moment
        dialog = ExportDialog(self._window, self._audit, self._review.passphrase)
        dialog.accepted.connect(lambda: self._window.notify(f"Wrote {dialog.target.path}"))
        dialog.finished.connect(go_on)
        dialog.open()

    def edit_keys(self) -> None:
        dialog = ErrorKeysDialog(self._window, self._audit)
        dialog.accepted.connect(self._review.show_episode)
        dialog.open()

    def back_up(self) -> None:
        proposal = self._review.path.with_stem(f"{self._review.path.stem} backup")
        if name := QFileDialog.getSaveFileName(self._window, "Back up", str(proposal), AUDIT_FILTER)[0]:
            copy = partial(self._audit.store.back_up, Path(name), self._review.passphrase)
            self._work(copy, lambda _: self._window.notify(f"Backed up to {name}, under the same passphrase."))

    def change_passphrase(self) -> None:
        def change(passphrase: str, dialog: Dialog) -> None:
            def changed(_: None) -> None:
                self._review.passphrase = passphrase
                self._window.notify("The passphrase is changed. Earlier backups keep the old one.")
                go_on()

            self._work(partial(self._audit.store.change_passphrase, passphrase), changed, dialog)

        go_on = self._pause()
        dialog = PassphraseDialog(self._window, "Change the passphrase", True, change)
        dialog.rejected.connect(go_on)
        dialog.open()

    def _pause(self) -> Callable[[], object]:
        """Stops scoring, and returns what takes it up again if it was running."""
        was_scoring = self._review.scorer.is_running
        self._review.stop_scoring()
        return lambda: self.score() if was_scoring else None

    def _rebuild(self, change: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        """For a change that replaces findings or adds episodes."""

        def read() -> Worklist:
            change()
            return Worklist(self._audit)

        def show(worklist: Worklist) -> None:
            if self._review is self._window.auditing.review:
                self._review.panel.worklist = worklist
                self._review.reread()
                then()

        self._work(read, show)
