import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from engine.model.file import write_model
from engine.model.model import Model
from training.cli.main import main
from training.corpus import Example
from training.evaluation import Band, by_frequency, calibration_error, evaluate, weighted_scores
from training.options import Options
from training.paper.recipe import fit


@pytest.fixture(scope="module")
def model_file():
    stories = [("cough sputum", "486"), ("troponin pressure", "410.71")] * 15
    examples = [Example(f"{text} {number}", code) for number, (text, code) in enumerate(stories)]
    return fit("tfidf-atomic", examples, Options(min_patients=3))


def by_scikit_learn(truth, guesses):
    precision, recall, f1, _ = precision_recall_fscore_support(truth, guesses, average="weighted", zero_division=0)
    return f1, precision, recall


def test_scores_and_intervals_equal_scikit_learns():
    rng = np.random.default_rng(1)
    truth = rng.zipf(1.6, 300)
    guesses = np.where(rng.random(300) < 0.4, truth, rng.zipf(1.6, 300))
    scores = np.array(weighted_scores(truth, guesses, 100, seed=5))
    np.testing.assert_allclose(scores[:, 0], by_scikit_learn(truth, guesses), 1e-12)
    draws = [
        by_scikit_learn(truth[rows], guesses[rows]) for rows in np.random.default_rng(5).integers(300, size=(100, 300))
    ]
    np.testing.assert_allclose(scores[:, 1:].T, np.percentile(draws, [2.5, 97.5], axis=0), 1e-12)


def test_equation_13_by_hand():
    # Label 0 has three notes, precision 1 and recall 2/3; label 1 has one, precision 1/2 and recall 1.
    scores = weighted_scores(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), 10)
    assert [score.value for score in scores] == pytest.approx([(3 * 0.8 + 2 / 3) / 4, 3.5 / 4, 3 / 4])


def test_calibration_error_does_not_let_opposite_gaps_cancel():
    confidence, is_right = np.array([0.9, 0.1, 0.5, 0.3, 0.7]), np.array([False, True, True, False, True])
    assert calibration_error(confidence, is_right) == pytest.approx((0.9 + 0.9 + 0.5 + 0.3 + 0.3) / 5)


def test_bands():
    bands = by_frequency(np.array([0, 1, 4, 100]), np.array([False, True, False, True]))
    assert bands == [Band("0", 1, 0), Band("1-4", 2, 0.5), Band("100+", 1, 1)]


def test_abstentions_miss_and_incomplete_codes_take_any_answer_under_them(model_file):
    cases = [("cough sputum 0", "486"), ("troponin", "410"), ("troponin", "410.11"), ("zzz", "486")]
    result = evaluate(Model(model_file), [Example(*case) for case in cases], 10)
    assert (result.notes, result.abstained, result.trained_on) == (4, 1, 1)
    assert [result.levels[level].scores.recall.value for level in ("major", "terminal")] == [0.75, 0.5]
    assert result.levels["major"].top5 == 0.75
    assert result.levels["terminal"].by_frequency[0] == Band("0", 1, 0)


def test_the_command_prints_json(model_file, tmp_path, capsys):
    write_model(replace(model_file, trained_hashes=b""), tmp_path / "model.hopi")
    (tmp_path / "notes.csv").write_text("id,text,code\n1,cough,486\n2,cough,410.71\n")
    assert main(["evaluate", str(tmp_path / "model.hopi"), str(tmp_path / "notes.csv"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["terminal"]["recall"] == {"value": 0.5, "low": 0, "high": 1}
    assert result["terminal"]["top5"] == 1
