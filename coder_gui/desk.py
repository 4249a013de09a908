"""One note beside its codes. Keeps prediction, evidence and finding in step with what is typed."""

from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSplitter

from coder_gui.code_panel import CodePanel
from coder_gui.jobs import Jobs
from coder_gui.note_editor import NoteEditor
from coder_gui.recorded_code import RecordedCode
from coder_gui.widgets import Label, OneLine, button, column, panel, row
from engine.audit.finding import SENSITIVITIES, Checker, Finding, Record, Sensitivity
from engine.codebook.rules import Patient
from engine.codebook.tree import Node, codebook
from engine.model.evidence import Evidence
from engine.model.model import Model
from engine.model.prediction import Prediction
from engine.notes.documents import read_document
from engine.settings import Settings

_PAUSE_MS = 40  # long enough to gather a burst of keys, short enough to pass for instant


@dataclass(frozen=True, slots=True)
class Filed:
    """An episode of an audit. Its finding was settled when it was scored, and is shown as it stands."""

    text: str
    code: str
    recorded: Node | None  # as its column was judged: a damaged "389" spells a code, but may not mean it
    patient: Patient
    finding: Finding | None
    is_blind: bool  # sampled and not yet reviewed: nothing of the model's opinion may show
    sensitivity: Sensitivity
    remark: str  # stands in for a finding
    details: str


class Desk(QSplitter):
    note_changed = Signal()  # another note or episode is shown

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=12)
        self._jobs, self._settings = jobs, settings
        self.model: Model | None = None
        self.prediction: Prediction | None = None
        self.finding: Finding | None = None
        self.filed: Filed | None = None
        self._checker: Checker | None = None
        self._evidence: Evidence | None = None
        self._is_new_note = True
        self.note_set_aside = ""  # the last of the coder's own notes that made way for an episode
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)

        self.editor, self.recorded, self.codes = NoteEditor(), RecordedCode(), CodePanel(jobs)
        self.span_remark, self.legend, self.details = OneLine(), OneLine(), OneLine(kind="")
        tip = "Select part of the note and score only that. With nothing selected, find the history again. (Ctrl+Enter)"
        heading = row(
            Label("Note", "heading"),
            self.span_remark,
            button("Score selection", self.score_selection, tip),
            grow=self.span_remark,
        )
        self.note_column = column(heading, self.details, self.editor, self.legend, self.recorded, grow=self.editor)
        self.details.hide()
        self.addWidget(panel(self.note_column))
        self.addWidget(self.codes)
        self.setSizes([1000, 1000])

        self._pause.timeout.connect(self.predict)
        self.editor.textChanged.connect(self._text_changed)
        self.editor.refused.connect(jobs.refused)
        self.recorded.code_changed.connect(self.show_results)
        self.recorded.patient_changed.connect(self.predict)
        self.codes.selected.connect(self._mark_note)

    @property
    def is_settled(self) -> bool:
        return self._jobs.is_idle and not self._pause.isActive()

    @property
    def own_note(self) -> str:
        return "" if self.filed else self.editor.toPlainText()

    @property
    def sensitivity(self) -> Sensitivity:
        return next((known for known in SENSITIVITIES if known == self._settings.sensitivity), "usual")

    def use_model(self, model: Model, checker: Checker) -> None:
        self.model, self._checker = model, checker
        self.predict()

    def open_document(self, path: Path) -> None:
        """The note in the window stays until the new one has been read."""
        self._jobs.start("open", lambda: read_document(path), self.show_note)

    def start_note(self) -> None:
        self.show_note("")
        self.editor.setFocus()

    def show_note(self, text: str) -> None:
        """A note of the coder's own. The last one's code and patient must not be checked against it."""
        self._show(text, "", Patient(), None)

    def show_episode(self, filed: Filed) -> None:
        self.note_set_aside = self.own_note or self.note_set_aside
        self._show(filed.text, filed.code, filed.patient, filed)

    def update_finding(self, finding: Finding | None) -> None:
        """The episode that is shown has been scored meanwhile."""
        if self.filed:
            self.filed = replace(self.filed, finding=finding)
            self.show_results()

    def score_selection(self) -> None:
        self.editor.choose_selection()
        self.predict()

    def predict(self) -> None:
        self._pause.stop()
        self._jobs.drop("predict", "evidence")
        model, text, span, patient = (
            self.model,
            self.editor.toPlainText(),
            self.editor.chosen_span,
            self.recorded.patient,
        )
        if model is None or (self.filed and self.filed.is_blind):
            return

        def show(prediction: Prediction) -> None:
            self.prediction, self._evidence = prediction, None
            if self._is_new_note:
                self.editor.reveal(prediction.span)
            self.show_results()
            self._is_new_note = False
            if not prediction.abstained:
                self._jobs.start("evidence", lambda: Evidence(model, text, prediction.span), self._show_evidence)

        self._jobs.start("predict", lambda: model.predict(text, span, patient), show)

    def show_results(self) -> None:
        typed, patient, filed = self.recorded.code.text(), self.recorded.patient, self.filed
        recorded = filed.recorded if filed else codebook().find(typed)
        self.finding = None
        if filed:
            self.finding = filed.finding
        elif self._checker and typed.strip():
            self.finding = self._checker.check(Record.typed(typed, patient), self.prediction)
        sensitivity = filed.sensitivity if filed else self.sensitivity
        self.recorded.show_finding(recorded, self.finding, sensitivity, filed.remark if filed else "")
        self.codes.show_prediction(self.prediction, recorded, patient, self._is_new_note)
        abstained = self.prediction.abstained if self.prediction and self.editor.toPlainText().strip() else None
        self.codes.remark.say("Hidden until the verdict." if filed and filed.is_blind else abstained or "")
        self.span_remark.say(self._span_in_words())

    def _show(self, text: str, code: str, patient: Patient, filed: Filed | None) -> None:
        can_undo = filed is None and self.filed is None  # undo must not carry an episode's text out of its audit
        self.filed, self.prediction, self._evidence, self._is_new_note = filed, None, None, True
        self.editor.replace_note(text, can_undo)
        self.editor.set_read_only(filed is not None)
        self.legend.say("")  # it names the model's code, and a blind episode gets no prediction to replace it
        self.details.say(filed.details if filed else "")
        self.details.setVisible(filed is not None)
        self.recorded.fill(code, patient, filed is None)
        self.show_results()
        self.predict()
        self.note_changed.emit()

    def _text_changed(self) -> None:
        self._evidence = None  # its positions are the old text's
        self._jobs.drop("predict", "evidence")
        self._pause.start()

    def _show_evidence(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._mark_note()

    def _mark_note(self) -> None:
        if self._pause.isActive():
            return
        node = self.codes.node
        clues = self._evidence.clues(node) if self._evidence and node and self._settings.show_evidence else []
        self.editor.mark(self.prediction.span if self.prediction else None, clues)
        self.legend.say(f"Evidence on {node.code}: straight underline for, wavy against" if clues and node else "")

    def _span_in_words(self) -> str:
        prediction = self.prediction
        if prediction is None or prediction.span[0] == prediction.span[1]:
            return ""
        words = len(self.editor.toPlainText()[slice(*prediction.span)].split())
        if prediction.is_cut:
            return f"Too long to read whole: only the marked {words:,} words were scored"
        if self.editor.chosen_span:
            return f"Scored your selection ({words:,} words)"
        if prediction.heading:
            return f"Scored the history section ({words:,} words)"
        return f"No history heading: scored the whole text ({words:,} words)"
