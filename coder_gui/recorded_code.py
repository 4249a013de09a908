"""The recorded code, the patient, and what the rules and the model make of them."""

from PySide6.QtCore import QRegularExpression, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from coder_gui.widgets import Label, OneLine, column, given, row
from engine.audit.finding import Finding, Sensitivity
from engine.codebook.rules import Patient
from engine.codebook.tree import Node
from engine.model.prediction import percent
from engine.notes.patients import read_patient


class RecordedCode(QWidget):
    code_changed = Signal()
    patient_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        unit = self.fontMetrics().horizontalAdvance("0")
        self.code = given(QLineEdit(placeholderText="Ctrl+R", maxLength=300), maximumWidth=11 * unit)
        self.age = given(QLineEdit(placeholderText="Age"), maximumWidth=7 * unit)
        self.age.setValidator(QRegularExpressionValidator(QRegularExpression(r"\d{0,3}"), self))
        self.sex = QComboBox()
        self.sex.addItems(["Sex", "Female", "Male"])
        for field, name in ((self.code, "Recorded code"), (self.age, "Age in years"), (self.sex, "Sex")):
            field.setAccessibleName(name)
        self.title = OneLine(kind="")
        self.banner = Label(wraps=True)
        fields = row(Label("Recorded code", "heading"), self.code, self.title, self.age, self.sex, grow=self.title)
        self.setLayout(column(fields, self.banner))
        self.code.textEdited.connect(self.code_changed)
        self.age.textEdited.connect(self.patient_changed)
        self.sex.activated.connect(self.patient_changed)
        self.show_finding(None, None)

    @property
    def patient(self) -> Patient:
        return read_patient(self.age.text(), self.sex.currentText())

    def start_typing(self) -> None:
        self.code.setFocus()
        self.code.selectAll()

    def fill(self, code: str, patient: Patient, is_editable: bool) -> None:
        self.code.setText(code)
        self.age.setText("" if patient.age is None else str(patient.age))
        self.sex.setCurrentText((patient.sex or "sex").capitalize())
        self.code.setReadOnly(not is_editable)
        self.age.setReadOnly(not is_editable)
        self.sex.setEnabled(is_editable)

    def show_finding(
        self, recorded: Node | None, finding: Finding | None, sensitivity: Sensitivity = "usual", otherwise: str = ""
    ) -> None:
        self.title.say(recorded.title if recorded else "")
        if finding is None:
            self.banner.say(otherwise or "Enter the code on the record to check it against the note.", "plain")
            return
        status, suspicion = finding.status(sensitivity), f"suspicion {percent(finding.suspicion or 0)}"
        if finding.edits:
            opening, kind = "⚑ Review: a coding rule fails.", "warning"
        elif status == "flagged":
            opening, kind = f"⚑ Review: suspected mis-coding ({suspicion}).", "warning"
        elif status == "not_scored":
            opening, kind = "Not scored.", "plain"
        else:
            opening, kind = (f"Not flagged ({suspicion}).", "plain") if finding.level else ("✓", "good")
        self.banner.say(f"{opening} {finding.reason} {finding.second_opinion}".strip(), kind)
