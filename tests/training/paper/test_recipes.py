import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.model.evidence import Evidence
from engine.model.file import Part, write_model
from engine.model.memory import Memory
from engine.model.model import Model
from training.corpus import Example
from training.options import Options
from training.paper import neural
from training.paper.documents import prepare
from training.paper.export import check
from training.paper.recipe import fit
from training.paper.study import RECIPES

NOTE = "the patient came in today with cough and sputum and crackles"


@pytest.fixture(scope="module")
def linear_model(examples):
    return Model(fit("tfidf-atomic", examples, Options()))


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_learns_and_opens_with_evidence(recipe, examples, tmp_path):
    write_model(fit(recipe, examples, Options(epochs=10)), tmp_path / "model.hopi")
    model = Model.load(tmp_path / "model.hopi")
    assert model.predict(NOTE).top("major")[0][0].code == "486"
    assert model.predict("troponin and chest pressure today").top("major")[0][0].code == "410"
    shares = model.read(NOTE, lambda features: np.arange(features.ids.size)[None] % 3, 3).scores
    np.testing.assert_allclose(shares.sum(axis=0), model.read(NOTE).scores[0], atol=1e-4)
    assert Evidence(model, NOTE, (0, len(NOTE))).clues(codebook()["486"])[0].strength > 0
    assert model.file.card.patient_data and model.file.card.recipe == recipe


def test_the_file_knows_its_training(linear_model, examples):
    file = linear_model.file
    assert all(example.text in Memory(file) for example in examples) and NOTE not in Memory(file)
    assert {file.labels[label] for label in np.flatnonzero(file.usage)} == {example.code for example in examples}


def test_what_a_model_cannot_read(linear_model):
    assert linear_model.predict("lorem , ipsum").abstained
    assert linear_model.predict("cough " * 600).is_cut


def test_a_label_that_is_not_billable_is_shared_out(linear_model):
    prediction = linear_model.predict("orthopnea edema furosemide")
    assert prediction.top("major")[0][0].code == "428"
    assert prediction.of(codebook()["428.0"]) == pytest.approx(prediction.of(codebook()["428.21"]))


def test_calibration_leaves_room_for_codes_never_seen(examples):
    rare = [leaf.code for leaf in codebook().leaves[:7000:50]]
    noisy = [Example(each.text, code, patient=code) for each, code in zip(examples, rare, strict=True)]
    model = Model(fit("tfidf-atomic", examples + noisy, Options()))
    assert 0.25 < model.predict(NOTE).of(codebook()["486"]) < 0.8  # half of such notes have that code


@pytest.mark.parametrize("recipe", ["tfidf-atomic", "gru-mean"])
def test_a_surname_in_a_few_notes_changes_nothing(recipe, examples):
    named = [replace(each, text=f"Quillfeather {each.text}") for each in examples[:36:4]]
    planted = [next((each for each in named if each.id == example.id), example) for example in examples]
    plain, marked = (fit(recipe, corpus, Options(epochs=2)) for corpus in (examples, planted))
    assert b"quillfeather" not in marked.parts[0].featuriser_data.lower()
    assert plain.parts == marked.parts and np.array_equal(plain.bias, marked.bias)
    model = Model(marked)
    np.testing.assert_array_equal(model.predict(f"Quillfeather {NOTE}").p, model.predict(NOTE).p)


def test_one_patients_many_notes_do_not_admit_a_word(examples):
    visits = [Example(f"Quillfeather visit {number}", "486", patient="one") for number in range(30)]
    assert "quillfeather" not in prepare(examples + visits, [], 10).vocabulary.words


@pytest.mark.parametrize("fault", ["other weights", "padding is read"])
def test_export_refuses_a_graph_that_differs(fault, examples, monkeypatch):
    dataset = prepare(examples, examples)
    words = np.random.default_rng(0).standard_normal((len(dataset.vocabulary), 8), np.float32)
    model, other = (
        neural.Neural(neural.build(neural.Design("gru-atomic", "chapter"), words, None, seed).eval(), 0, 0)
        for seed in (0, 1)
    )
    part, texts = Part(model.graph(), model.featuriser, dataset.vocabulary.pack()), ["cough", NOTE]
    check(part, model, texts)
    if fault == "padding is read":
        monkeypatch.setattr("training.graphs.Graph.Sign", lambda graph, x: graph.Pow(x, 0.0), raising=False)
    with pytest.raises(InputError, match="differ"):
        check(replace(part, graph=(other if fault == "other weights" else model).graph()), model, texts)


def test_unusable_corpora_and_options(examples, tmp_path):
    with pytest.raises(InputError, match="too few"):
        fit("tfidf-atomic", examples[:1], Options())
    with pytest.raises(InputError, match="No word is seen for 1000 patients"):
        fit("tfidf-atomic", examples, Options(min_patients=1000))
    with pytest.raises(InputError, match="device"):
        fit("gru-mean", examples, Options(device="abacus"))
    with pytest.raises(InputError, match="no file"):
        fit("gru-mean", examples, Options(word_vectors=tmp_path / "absent.bin"))


def test_simulate_fit_and_evaluate_need_no_torch(tmp_path):
    script = """
import sys
from training.cli.main import main
assert main(["simulate", "--notes", "80", "--out", "mimic"]) == 0
assert main(["fit", "mimic", "--recipe", "tfidf-atomic", "--out", "model.hopi"]) == 0
assert main(["evaluate", "model.hopi", "mimic"]) == 0
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Top 5" in done.stdout and "flatter" in done.stderr and "not accuracy" in done.stderr
