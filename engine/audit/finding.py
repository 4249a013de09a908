"""What the rules and the model make of one recorded code. The window and the commands both ask here."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from engine.audit.suspicion import Suspicion
from engine.codebook.rules import Edit, Patient, failed_edits
from engine.codebook.tree import LEVEL_NAMES, Level, Node, codebook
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
_ODDS_FACTORS = {"fewer": 3.0, "usual": 1.0, "more": 1 / 3}
_CONFIDENT = 0.7


@dataclass(frozen=True, slots=True)
class Finding:
    status: Status
    reason: str
    recorded: Node | None
    suspicion: float | None = None
    edits: tuple[Edit, ...] = ()
    level: Level | None = None  # where the model and the record part
    suggested: Node | None = None
    suggested_p: float | None = None
    recorded_p: float | None = None
    disagrees: bool = False  # the paper's test: the model is confident of another category


def threshold(usual: float, sensitivity: Sensitivity) -> float:
    odds = usual / max(1 - usual, 1e-9) * _ODDS_FACTORS.get(sensitivity, 1.0)
    return odds / (1 + odds)


class Checker:
    def __init__(self, model: Model) -> None:
        self._suspicion = Suspicion(model)

    def check(
        self,
        typed: str,
        prediction: Prediction | None,
        patient: Patient | None = None,
        secondary: Collection[Node] = (),
        sensitivity: Sensitivity = "usual",
    ) -> Finding:
        """A failed rule flags the code with suspicion 1, with or without a prediction."""
        recorded = codebook().find(typed)
        if not typed.strip():
            return Finding("not_scored", "No code is recorded.", None)
        if recorded is None or recorded.is_group:
            recorded, edits = None, [Edit("invalid_code", "The recorded code is not an ICD-9-CM diagnosis code.")]
        else:
            edits = failed_edits(recorded, patient, secondary)
        finding = self.opinion(recorded, prediction, patient, secondary, sensitivity)
        if not edits:
            return finding
        reason = " ".join(edit.reason for edit in edits)
        return replace(finding, status="flagged", suspicion=1.0, edits=tuple(edits), reason=reason)

    def opinion(
        self,
        recorded: Node | None,
        prediction: Prediction | None,
        patient: Patient | None = None,
        secondary: Collection[Node] = (),
        sensitivity: Sensitivity = "usual",
    ) -> Finding:
        """The model's view alone, without the rules."""
        if prediction is None or prediction.abstained:
            return Finding("not_scored", prediction and prediction.abstained or "There is no note.", recorded)
        book, suggested = codebook(), prediction.best_under(None)
        finding = Finding("not_scored", "", recorded, suggested=suggested, suggested_p=prediction.of(suggested))
        if recorded is None:
            return finding
        level = book.parting_level(recorded, suggested)
        finding = replace(finding, level=level, recorded_p=prediction.of(recorded))
        if not self._suspicion.knows(recorded):
            return replace(finding, reason=f"The model has learnt nothing of {recorded.code}'s category to judge it by.")
        suspicion = self._suspicion(prediction.p, recorded)
        major, confidence = prediction.top("major", 1)[0]
        disagrees = confidence >= _CONFIDENT and major not in book.path(recorded)
        is_suspect = suspicion >= threshold(self._suspicion.errors.threshold, sensitivity)
        is_flagged = level is not None and (disagrees if sensitivity == "disagreements" else is_suspect)
        return replace(
            finding,
            status="flagged" if is_flagged else "not_flagged",
            reason=_reason(prediction, recorded, suggested, level, failed_edits(suggested, patient), secondary),
            suspicion=suspicion,
            disagrees=disagrees,
        )


def _reason(
    prediction: Prediction,
    recorded: Node,
    suggested: Node,
    level: Level | None,
    refusals: list[Edit],
    secondary: Collection[Node],
) -> str:
    if level is None:
        return f"The model agrees with {recorded.code} ({percent(prediction.of(recorded))})."
    ours, theirs = (codebook().at_level(node, level) or node for node in (suggested, recorded))
    sentences = [
        f"The model parts from the record at the {LEVEL_NAMES[level]}: {ours.code} has "
        f"{percent(prediction.of(ours))}, the recorded {theirs.code} has {percent(prediction.of(theirs))}.",
        f"It suggests {suggested.code}, {suggested.title}.",
    ]
    if suggested in secondary:
        sentences.append("That is already a secondary code, so this is a question of sequencing.")
    elif suggested.is_symptom and not recorded.is_symptom:
        sentences.append("That is a symptom, which study may have explained.")
    elif recorded.is_symptom and not suggested.is_symptom:
        sentences.append("The recorded code is a symptom; the record may support a diagnosis.")
    return " ".join([*sentences, *(edit.reason for edit in refusals)])
