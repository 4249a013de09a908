from dataclasses import replace

import numpy as np
import pytest

from engine.audit.finding import SENSITIVITIES, TOO_VAGUE, Checker, Finding, Record, by_rules
from engine.codebook.rules import Patient
from engine.model.model import Model
from engine.model.prediction import NOT_CLINICAL, Prediction


@pytest.fixture(scope="module")
def checker(model):
    return Checker(model)


@pytest.fixture
def believing(book):
    def prediction(shares):
        leaves = np.full(len(book.leaves), 1e-9)
        for code, p in shares.items():
            leaves[book.leaf_range(book[code])] = p
        return Prediction((0, 1), None, False, None, book.sum_up(leaves / leaves.sum()))

    return prediction


@pytest.mark.parametrize(("code", "rule"), [("428", "incomplete_code"), ("999.99", "invalid_code")])
def test_a_failed_rule_flags_with_or_without_a_note(checker, believing, code, rule):
    for prediction in (None, believing({"428.0": 1})):
        finding = checker.check(Record.typed(code), prediction)
        assert (finding.suspicion, finding.edits) == (1, (rule,))
        assert {finding.status(sensitivity) for sensitivity in SENSITIVITIES} == {"flagged"}


def test_what_cannot_be_judged_is_not_scored_and_says_why(checker, believing):
    prediction = believing({"486": 1})
    for code, given, reason in [
        ("486", None, "There is no note."),
        ("486", replace(prediction, abstained=NOT_CLINICAL), NOT_CLINICAL),
        ("486", believing({}), TOO_VAGUE),
        ("J18.9", prediction, "ICD-10"),
        ("81.54", prediction, "procedure"),
        ("", prediction, "No code"),
    ]:
        finding = checker.check(Record.typed(code), given)
        assert finding.status() == "not_scored" and reason in finding.reason


def test_agreement_and_confident_disagreement(checker, believing):
    prediction = believing({"540.9": 0.99, "486": 0.00001})
    agreed, parted = (checker.check(Record.typed(code), prediction) for code in ("540.9", "486"))
    assert (agreed.status(), agreed.level) == ("not_flagged", None)
    assert (parted.status("disagreements"), parted.level, parted.suggested.code) == ("flagged", "chapter", "540.9")
    assert parted.suspicion > agreed.suspicion


def test_a_best_code_outside_the_best_chapter_is_not_called_the_models_view(checker, believing):
    finding = checker.check(Record.typed("486"), believing({"786.2": 0.4, "486": 0.3, "485": 0.3}))
    assert finding.reason.startswith("Only the model's best single code")


def test_a_subdivided_code_is_scored_at_its_node(checker, believing):
    finding = checker.check(replace(Record.typed("276.5"), date="2004-05-01"), believing({"276.51": 1}))
    assert (finding.status(), finding.edits) == ("not_flagged", ())
    assert finding.recorded_p > 0.99 and "until 2005" in finding.reason


def test_a_secondary_suggestion_is_a_question_of_sequencing(checker, believing, book):
    record = replace(Record.typed("486"), secondary=[book["428.0"]])
    assert "sequencing" in checker.check(record, believing({"428.0": 1})).reason


def test_a_code_that_the_model_never_trained_on_is_not_suspect_for_that(model, believing):
    is_cholera = np.array([label.startswith("001") for label in model.file.labels])
    untaught = Model(replace(model.file, usage=np.where(is_cholera, 0, model.file.usage)))
    assert Checker(untaught).check(Record.typed("001.9"), believing({"009.1": 1})).status() == "not_scored"


@pytest.mark.parametrize("recorded", ["486", "428", "J18.9", "999.99"])
def test_a_suggestion_that_a_rule_would_refuse_says_so(book, recorded):
    finding = by_rules(Record.typed(recorded, Patient(30, "male")), Finding("", suggested=book["650"]))
    assert "refuse the suggestion: 650 is for female patients" in finding.reason
