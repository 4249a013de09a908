import numpy as np
import pytest

from engine.audit.suspicion import Suspicion
from engine.model.file import ErrorModel


@pytest.fixture(scope="module")
def suspect(model, book):
    """The suspicion of a recorded code under made-up probabilities; the rest is spread as codes are used."""
    usage = model.labels.to_leaves(model.file.usage)

    def suspect(recorded, chances, **errors):
        leaves = (1 - sum(chances.values())) * usage / usage.sum()
        for code, p in chances.items():
            leaves[book.leaf_range(book[code])] += p
        return Suspicion(model, ErrorModel(**errors))(book.sum_up(leaves), book[recorded])

    return suspect


def test_a_note_that_says_nothing_leaves_about_the_base_rate_for_common_and_rare_codes(suspect):
    assert np.all([0.02 < suspect(code, {}) < 0.2 for code in ("486", "410.71", "046.11", "277.86")])


def test_a_confident_other_disease_is_suspect_and_agreement_is_not(suspect):
    assert suspect("486", {"410.71": 0.995}) > 0.5
    assert suspect("410.71", {"410.71": 0.9}) < 0.01


def test_a_symptom_against_its_disease_is_no_finding_but_the_reverse_may_be(suspect):
    assert suspect("410.71", {"786.50": 0.97, "410.71": 0.005}) < 0.02
    assert suspect("786.50", {"410.71": 0.995}) > 0.5


def test_an_unspecified_sister_code_is_more_defensible_than_a_specific_one(suspect):
    assert suspect("410.91", {"410.71": 0.99}) < suspect("410.41", {"410.71": 0.99})


def test_a_confusion_that_auditors_found_raises_suspicion(suspect):
    chances = {"507.0": 0.8, "486": 0.05}
    assert suspect("486", chances, confusions=(("486", "507.0", 20),)) > 3 * suspect("486", chances)
