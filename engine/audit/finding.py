"""What the rules and the model make of one recorded code. The window and the commands both ask here."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from engine.audit.suspicion import Suspicion
from engine.codebook.column import CodeColumn, CodeReading
from engine.codebook.rules import Edit, Patient, complete_until, failed_edits
from engine.codebook.tree import LEVEL_NAMES, Level, Node, codebook
from engine.model.file import ErrorModel
from engine.model.model import Model
from engine.model.prediction import Prediction, percent

Status = Literal["flagged", "not_flagged", "not_scored"]
Sensitivity = Literal["fewer", "usual", "more", "disagreements"]

SENSITIVITIES: dict[Sensitivity, str] = {
    "fewer": "Fewer flags",
    "usual": "The model's usual flags",
    "more": "More flags",
    "disagreements": "Confident disagreements",
}
FLAG_BITS = {name: 1 << at for at, name in enumerate(SENSITIVITIES)}
_ODDS_FACTORS: dict[Sensitivity, float] = {"fewer": 3.0, "usual": 1.0, "more": 1 / 3}
TRAINED_ON = "The model was trained on this note, and so on its code. Cross-check the episodes instead."
TOO_VAGUE = "The history points to no category clearly enough to judge a code by."
_LEAST_TELLING = 0.05  # with no category above this, the model is only repeating how common the codes are
_CONFIDENT = 0.7  # the paper's test: the model is this sure of another category


@dataclass(frozen=True, slots=True)
class Record:
    """What the hospital's record states."""

    code: CodeReading
    patient: Patient | None = None
    secondary: Collection[Node] = ()
    date: str | None = None  # as `failed_edits` takes it

    @classmethod
    def typed(cls, code: str, patient: Patient | None = None) -> "Record":
        return cls(CodeColumn([]).read(code), patient)


@dataclass(frozen=True, slots=True)
class Finding:
    reason: str
    suspicion: float | None = None  # None when neither a rule nor the model could judge the code
    flags: int = 0  # the FLAG_BITS of the sensitivities at which it is flagged
    edits: tuple[str, ...] = ()  # the rules that failed
    level: Level | None = None  # where the model and the record part
    suggested: Node | None = None
    suggested_p: float | None = None
    recorded_p: float | None = None
    second_opinion: str = ""  # the bundled model's, beside that of one which learnt this site's habits

    def status(self, sensitivity: Sensitivity = "usual") -> Status:
        if self.suspicion is None:
            return "not_scored"
        return "flagged" if self.flags & FLAG_BITS[sensitivity] else "not_flagged"


def by_rules(record: Record, opinion: Finding) -> Finding:
    """The model's `opinion`, overruled by the rules: one that fails flags the code with suspicion 1."""
    node, edits = record.code.node, _failed(record)
    if edits:
        rules = tuple(edit.rule for edit in edits)
        opinion = replace(opinion, suspicion=1.0, flags=sum(FLAG_BITS.values()), edits=rules)
        sentences = [edit.reason for edit in edits]
    elif node and not node.billable:
        whole = f"{node.code} was a complete code until {complete_until(node)}, and is judged as one."
        sentences = [whole, opinion.reason]
    else:
        sentences = [] if record.code.is_unreadable else [opinion.reason]
    if opinion.suggested and opinion.suggested != node:
        refusals = failed_edits(opinion.suggested, record.patient)
        sentences += [f"A rule would refuse the suggestion: {edit.reason}" for edit in refusals]
    return replace(opinion, reason=" ".join([record.code.remark, *sentences]).strip())


def _failed(record: Record) -> list[Edit]:
    if record.code.node:
        return failed_edits(record.code.node, record.patient, record.secondary, record.date)
    if record.code.is_unreadable:
        return []
    return [Edit("invalid_code", "The recorded code is not an ICD-9-CM diagnosis code.")]


class Checker:
    def __init__(self, model: Model, errors: ErrorModel | None = None) -> None:
        self._suspicion = Suspicion(model, errors)

    def check(self, record: Record, prediction: Prediction | None) -> Finding:
        return by_rules(record, self.opinion(record, prediction))

    def opinion(self, record: Record, prediction: Prediction | None) -> Finding:
        """The model's view alone."""
        if prediction is None or prediction.abstained:
            return Finding((prediction and prediction.abstained) or "There is no note.")
        if prediction.was_trained_on:
            return Finding(TRAINED_ON)
        major, confidence = prediction.top("major", 1)[0]
        if confidence < _LEAST_TELLING:
            return Finding(TOO_VAGUE)
        recorded, suggested = record.code.node, prediction.best_under(None)
        finding = Finding("", suggested=suggested, suggested_p=prediction.of(suggested))
        if recorded is None:
            return finding
        level = codebook().parting_level(recorded, suggested)
        finding = replace(finding, level=level, recorded_p=prediction.of(recorded))
        if not self._suspicion.knows(recorded):
            return replace(
                finding, reason=f"The model has learnt nothing of {recorded.code}'s category to judge it by."
            )
        suspicion, usual = self._suspicion(prediction.p, recorded), self._suspicion.errors.threshold
        if level is None:
            reason = f"The model agrees with {recorded.code} ({percent(prediction.of(recorded))})."
            return replace(finding, reason=reason, suspicion=suspicion)
        flags = sum(
            FLAG_BITS[name]
            for name, factor in _ODDS_FACTORS.items()
            if suspicion * (1 - usual) >= factor * usual * (1 - suspicion)
        )
        if confidence >= _CONFIDENT and major not in codebook().path(recorded):
            flags |= FLAG_BITS["disagreements"]
        reason = _disagreement(prediction, record, recorded, suggested, level)
        return replace(finding, reason=reason, suspicion=suspicion, flags=flags)


def _disagreement(prediction: Prediction, record: Record, recorded: Node, suggested: Node, level: Level) -> str:
    ours, theirs = (codebook().at_level(node, level) or node for node in (suggested, recorded))
    our_p, their_p = prediction.of(ours), prediction.of(theirs)
    who = "The model" if our_p > their_p else "Only the model's best single code"  # it can lie outside the best group
    sentences = [
        f"{who} parts from the record at the {LEVEL_NAMES[level]}: {ours.code} has {percent(our_p)}, "
        f"the recorded {theirs.code} has {percent(their_p)}.",
        f"It suggests {suggested.code}, {suggested.title}.",
    ]
    if suggested in record.secondary:
        sentences.append("That is already a secondary code, so this is a question of sequencing.")
    elif suggested.is_symptom and not recorded.is_symptom:
        sentences.append("That is a symptom, which study may have explained.")
    elif recorded.is_symptom and not suggested.is_symptom:
        sentences.append("The recorded code is a symptom; the record may support a diagnosis.")
    return " ".join(sentences)
