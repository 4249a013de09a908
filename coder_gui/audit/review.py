"""One open audit at work: scoring it, showing its episodes on the desk, and saving verdicts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from coder_gui.audit.verdict_bar import VerdictBar
from coder_gui.audit.worklist_panel import WorklistPanel
from coder_gui.child import Child
from coder_gui.desk import Desk, Filed
from engine.audit.audit import Audit, Entry, Scored
from engine.audit.scoring import score_file
from engine.audit.verdict import KINDS, Verdict
from engine.audit.worklist import Worklist
from engine.codebook.spelling import spell
from engine.errors import InputError

_REORDER_SECONDS = 3  # while scoring; more often, and the list would not keep still enough to read


class Review(QObject):
    refused = Signal(str)

    def __init__(self, desk: Desk, audit: Audit, passphrase: str, worklist: Worklist) -> None:
        super().__init__(desk)
        self.desk, self.audit, self.passphrase = desk, audit, passphrase
        self.panel, self.bar = WorklistPanel(audit, worklist), VerdictBar()
        self.scorer = Child(self, interval_ms=400)
        self._shown: Entry | None = None
        self._reordered = 0.0
        desk.note_column.addWidget(self.bar)
        self.bar.hide()
        self.panel.moved.connect(self.show_episode)
        self.panel.table.clicked.connect(self.return_to_worklist)
        self.bar.given.connect(self._save)
        self.bar.begun.connect(self.panel.keep_place)
        self.bar.left.connect(self.panel.table.setFocus)
        self.desk.note_changed.connect(self._note_changed)
        self.scorer.progressed.connect(self._take)
        self.scorer.finished.connect(self.stop_scoring)
        self.scorer.refused.connect(self._scoring_failed)

    @property
    def path(self) -> Path:
        assert self.audit.store.path
        return self.audit.store.path

    def close(self) -> None:
        self.scorer.stop()
        with self.reporting():
            self.save_seen()
        self.panel.table.setModel(None)
        self.audit.close()
        self.desk.note_changed.disconnect(self._note_changed)
        for part in (self.panel, self.bar, self):
            part.deleteLater()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.refused.emit(str(error))

    def save_seen(self) -> None:
        if seen := self.panel.rows.seen:
            self.audit.mark_seen(seen)
            seen.clear()

    def reread(self) -> None:
        """After a change that may alter any row."""
        self.panel.worklist.reread()
        self.panel.refresh()
        self.show_episode()

    def return_to_worklist(self) -> None:
        """From a note of the coder's own, too."""
        if self.desk.filed is None:
            self.show_episode()
        self.panel.table.setFocus()

    def go_to(self, number: int) -> None:
        self.panel.go_to(number)
        self.show_episode()

    def show_episode(self) -> None:
        entry = self.panel.entry
        if entry is None:
            if self.desk.filed:
                self.desk.show_note("")
            return
        episode = entry.episode
        if entry.is_blind:
            remark = f"Sampled for blind review: any finding shows after your verdict. {episode.code.remark}"
        else:
            remark = "Not scored yet."
            self.panel.rows.seen.add(episode.number)  # scored or not, the desk shows the model's opinion
        node = episode.code.node
        filed = Filed(
            text=self.audit.notes([episode.number])[0],
            code=node.code if node else episode.raw_code,
            recorded=node,
            patient=episode.patient,
            finding=entry.finding,
            is_blind=entry.is_blind,
            sensitivity=self.audit.sensitivity,
            remark=remark,
            details=_details(entry),
        )
        self._shown = entry  # only now: had the note failed to read, a verdict would be on the one still shown
        self.desk.show_episode(filed)
        self.bar.show_entry(entry, self.audit.error_keys)

    def score(self, model: Path | None) -> None:
        """Whatever is still waiting."""
        if len(waiting := self.panel.worklist.unscored()):
            self.scorer.start(score_file, self.path, self.passphrase, model, waiting)
            self.panel.scoring.setRange(0, len(self.panel.worklist))
            self.panel.scoring.setValue(len(self.panel.worklist) - len(waiting))
            self.panel.scoring.show()

    def stop_scoring(self) -> None:
        self.scorer.stop()
        self.panel.scoring.hide()
        self._reorder()

    def undo(self) -> None:
        with self.reporting():
            if (number := self.audit.undo()) is None:
                self.bar.state.say("There is no verdict to undo.")
                return
            self.panel.worklist.reread()
            self.go_to(number)
            self.bar.state.say("Undone.")

    def _save(self, verdict: Verdict) -> None:
        assert self._shown
        episode = self._shown.episode
        try:
            self.audit.give_verdict(episode.number, verdict)
        except InputError as error:
            self.bar.state.say(f"Not saved. {error}", "heading")
            return
        with self.reporting():
            self.save_seen()
        self.panel.worklist.take_verdict(episode.number, verdict.kind)
        self.panel.table.setFocus()
        saved = f"✓ Saved {episode.id}: {KINDS[verdict.kind].lower()} {spell(verdict.code) or ''}".rstrip()
        if self.panel.next_to_review():
            self.bar.state.say(f"{saved}. Ctrl+Z undoes it.", "quiet")
        else:
            self.show_episode()
            self.bar.state.say(f"{saved}. Every episode in this list is reviewed.", "quiet")

    def _take(self, news: list[list[Scored]]) -> None:
        scored = [each for batch in news for each in batch]
        try:
            self.audit.save_findings(scored)
        except InputError as error:
            self._scoring_failed(str(error))
            return
        self.panel.worklist.take(scored)
        self.panel.scoring.setValue(self.panel.scoring.value() + len(scored))
        if time.monotonic() - self._reordered > _REORDER_SECONDS:
            self._reorder()

    def _reorder(self) -> None:
        self._reordered = time.monotonic()
        self.panel.blockSignals(bool(self.desk.own_note))  # scoring never puts an episode over the coder's own note
        try:
            self.panel.refresh()
        finally:
            self.panel.blockSignals(False)
        if self.desk.filed and (entry := self.panel.entry) and entry.finding != self.desk.filed.finding:
            self.desk.update_finding(entry.finding)

    def _scoring_failed(self, message: str) -> None:
        self.stop_scoring()
        self.refused.emit(f"Scoring has stopped. {message}")

    def _note_changed(self) -> None:
        self.bar.setVisible(self.desk.filed is not None)
        if self.desk.filed is None:
            self.panel.keep_place()  # to come back to


def _details(entry: Entry) -> str:
    episode = entry.episode
    node, secondary = episode.code.node, ", ".join(other.code for other in episode.secondary)
    typed = f"typed as {episode.raw_code}" if node and episode.raw_code.strip() != node.code else ""
    parts = (episode.id, episode.date, episode.coder, episode.specialty, typed, secondary and f"secondary {secondary}")
    return " · ".join(filter(None, parts))
