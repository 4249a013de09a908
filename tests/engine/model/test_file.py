import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from engine.model.file import Card, ModelFile, Part, write_model
from engine.model.model import Model
from engine.model.phrases import KIND, pack
from training.graphs import Graph


@pytest.fixture
def path(tmp_path):
    """A model of two words: "cough" means 486, and "ulcer" the category 531."""
    graph = Graph()
    scores = graph.sum_by_row(graph.Gather(20 * np.eye(2), graph.flat("ids")))
    part = Part(graph.finish(scores), KIND, pack(["cough", "ulcer"], np.ones(2), [1] * 5))
    card, ones = Card("Two words", "test", "nothing", False, "2020-01-01"), np.ones(2)
    write_model(ModelFile(card, (part,), ("486", "531"), ones, ones, ones), tmp_path / "m.hopi")
    return tmp_path / "m.hopi"


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(copy := path.with_stem("changed"), "w") as archive:
        for member, data in members.items():
            archive.writestr(member, change(data) if member == name else data)
    return copy


def with_manifest(path, **changes):
    return rewritten(path, "manifest.json", lambda data: json.dumps(json.loads(data) | changes))


def test_a_label_that_is_not_billable_is_shared_among_its_codes(path, book):
    prediction = Model.load(path).predict("an ulcer")
    assert prediction.of(book["531"]) == pytest.approx(1)
    assert prediction.of(book["531.00"]) == pytest.approx(1 / 18)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: with_manifest(path, version=2), "newer"),
        (lambda path: with_manifest(path, format="other"), "not a HoPI Coder model"),
        (lambda path: with_manifest(path, edition="ICD-10-CM"), "another code book"),
        (lambda path: rewritten(path, "part0.onnx", lambda data: data[::-1]), "checksum"),
        (lambda path: path.with_stem("missing"), "cannot be opened"),
    ],
)
def test_a_bad_model_names_the_cause(path, spoil, cause):
    with pytest.raises(InputError, match=cause):
        Model.load(spoil(path))


@pytest.mark.parametrize(
    "change", [{"counts": np.full(2, np.nan)}, {"usage": np.zeros(2)}, {"bias": np.full(2, 1e300)}]
)
def test_numbers_that_would_fail_mid_audit_are_refused_on_opening(path, change):
    write_model(replace(Model.load(path).file, **change), path)
    with pytest.raises(InputError, match="damaged"):
        Model.load(path)


def test_a_graph_that_does_not_fit_its_labels_is_refused_on_opening(path):
    ones = np.ones(3)
    write_model(replace(Model.load(path).file, labels=("486", "531", "042"), counts=ones, usage=ones, bias=ones), path)
    with pytest.raises(InputError, match="cannot be run"):
        Model.load(path)


@pytest.mark.parametrize("idf", [[1], [1, np.nan]])
def test_a_fault_that_only_one_word_reaches_is_refused_and_gives_no_probabilities(path, idf):
    file = Model.load(path).file
    graph = Graph()
    weighed = graph.Mul(graph.Gather(np.eye(2), graph.flat("ids")), graph.Reshape("weights", [-1, 1]))
    data = json.dumps({"vocabulary": ["cough", "ulcer"], "idf": idf, "contexts": [1] * 5}).encode()
    write_model(replace(file, parts=(Part(graph.finish(graph.sum_by_row(weighed)), KIND, data),)), path)
    model = Model.load(path)
    with pytest.raises(InputError, match="Two words failed on a note"):
        model.predict("an ulcer")


def test_a_card_can_always_be_shown(path):
    card = json.loads(zipfile.ZipFile(path).read("manifest.json"))["card"]
    assert Model.load(with_manifest(path, card=card | {"name": "a\ud800"})).file.card.name == "a?"
    for change in ({"created": 2020}, {"details": []}):
        with pytest.raises(InputError, match="damaged"):
            Model.load(with_manifest(path, card=card | change))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_is_refused_or_reads_as_before(path, book, data):
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    (damaged := path.with_stem("damaged")).write_bytes(content)
    try:
        assert Model.load(damaged).predict("cough").of(book["486"]) > 0.99
    except InputError as error:
        assert "damaged.hopi" in str(error)
