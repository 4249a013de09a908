import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.codebook.rules import Patient
from engine.model.evidence import Evidence
from engine.model.model import on_every_core
from engine.model.prediction import NO_TEXT, NOT_CLINICAL
from engine.notes.terms import Context, terms
from engine.paths import SAMPLES

NOTES = {path.stem: path.read_text() for path in SAMPLES.glob("*.txt")}
FILLER = "She lives with her sister and enjoys the garden. "


@pytest.mark.parametrize(("name", "code"), [("chest-pain", "410"), ("knee-clinic", "715"), ("icu-transfer", "038")])
def test_the_samples_get_their_category(model, name, code):
    assert model.predict(NOTES[name]).top("major", 1)[0][0].code == code


@given(st.text(max_size=60) | st.lists(st.sampled_from(NOTES["chest-pain"].split()), max_size=12).map(" ".join))
def test_a_node_is_the_sum_of_its_children(model, book, text):
    prediction = model.predict(text)
    has_parent = book.parents >= 0
    sums = np.bincount(book.parents[has_parent], prediction.p[has_parent], len(book.nodes))
    sums[book.leaf_numbers] = prediction.p[book.leaf_numbers]
    assert np.allclose(sums, prediction.p, atol=1e-12)
    assert prediction.p[~has_parent].sum() == pytest.approx(0 if prediction.abstained else 1)


def test_a_result_does_not_depend_on_the_other_notes(model):
    texts = [*NOTES.values(), "cough"] * 2
    for text, together in zip(texts, on_every_core(model.predict, texts), strict=True):
        assert np.array_equal(together.p, model.predict(text).p)


def test_a_word_processors_punctuation_changes_nothing(model):
    plain, typeset = 'Crohn\'s flare - "cramps" for 2 days', "Crohn’s flare – “cramps” for 2\xa0days"
    assert np.array_equal(model.predict(plain).p, model.predict(typeset).p)


def test_every_billable_code_but_the_e_codes_can_be_predicted(model, book):
    p = model.predict("unwell with a fever").p
    assert all((p[leaf.number] > 0) != leaf.is_external_cause for leaf in book.leaves)


def test_a_late_finding_counts_and_a_cut_is_reported(model, book):
    opening = NOTES["knee-clinic"][slice(*model.predict(NOTES["knee-clinic"]).span)] * 3
    late = model.predict(opening + " CT now shows acute appendicitis with an appendicolith, for appendectomy.")
    assert not late.is_cut and late.of(book["540"]) > 10 * model.predict(opening).of(book["540"])
    text = "Acute appendicitis. " + FILLER * 1000
    cut = model.predict(text)
    assert cut.is_cut and 10_000 < cut.span[1] < len(text)
    assert np.allclose(cut.p, model.predict(text[: cut.span[1]]).p)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", NO_TEXT),
        ("12 34 -- 56", NOT_CLINICAL),
        ("The committee will vote on the new library's opening hours at its meeting in June.", NOT_CLINICAL),
        ("Whisk the eggs with sugar, then add the melted chocolate and chill overnight.", NOT_CLINICAL),
        ("pneumonia", None),
        ("CHF exacerbation", None),
        ("fell off a ladder, wrist hurts", None),
    ],
)
def test_only_clinical_text_gets_a_code(model, text, reason):
    assert model.predict(text).abstained == reason


def test_age_and_sex_rule_codes_out_only_when_a_table_states_them(model, book):
    text = "Man with a rising PSA and Gleason 7 adenocarcinoma on biopsy."
    assert model.predict(text).of(book["185"]) > 0.5
    assert model.predict(text, patient=Patient(sex="female")).of(book["185"]) == 0
    assert model.predict(NOTES["newborn"]).top("chapter", 1)[0][0].code in ("V01-V91", "760-779")


@pytest.mark.parametrize(
    ("text", "word", "context"),
    [
        ("Admitted with a cough.", "cough", Context.OPENING),
        ("Denies fever, chills or cough.", "cough", Context.NEGATED),
        ("No fever but a cough.", "cough", Context.OPENING),
        ("History of gout.", "gout", Context.PAST),
        ("A two day history of gout.", "gout", Context.OPENING),
        ("Family history of gout.", "gout", Context.FAMILY),
    ],
)
def test_a_term_knows_its_context(text, word, context):
    assert [found for term, _, _, found in terms(text) if term == word] == [context]


def test_deleting_the_evidence_hurts_far_more_than_deleting_random_words(model):
    rng, losses = random.Random(0), np.zeros(2)
    for report in NOTES.values():
        text = report[slice(*model.predict(report).span)]
        prediction = model.predict(text)
        node, p = prediction.top("major", 1)[0]
        spans = [clue.span for clue in Evidence(model, text, prediction.span).clues(node) if clue.strength > 0]
        words = text.split()
        dropped = set(rng.sample(range(len(words)), len(spans)))
        without_clues = "".join(c for at, c in enumerate(text) if not any(start <= at < end for start, end in spans))
        without_random = " ".join(word for at, word in enumerate(words) if at not in dropped)
        losses += [p - model.predict(shorter).of(node) for shorter in (without_clues, without_random)]
    assert losses[0] > 1 and losses[0] > 3 * losses[1]
