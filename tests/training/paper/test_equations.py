"""The paper's equations, against numbers worked out by hand or by another route."""

import math

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from engine.model.treebank import TfIdf, TokenSequence
from training.corpus import Example
from training.options import Options
from training.paper import linear, network, neural
from training.paper.documents import prepare, tfidf
from training.paper.gru import Gru
from training.paper.logistic import Regression
from training.paper.ontology import NO_NODE, ontology
from training.paper.vectors import node_vectors

WORDS = np.random.default_rng(0).standard_normal((9, 6), np.float32)


def paper_gru(gru, direction, inputs):
    """Equations 6 to 9 as printed, a step at a time."""
    weights = torch.cat([gru.input_weights, gru.state_weights], 1)[direction].detach().numpy()
    wz, wr, wo = np.split(weights.T, 3)
    bz, br, bo = np.split(gru.bias[direction, 0].detach().numpy(), 3)
    o, outputs = np.zeros(gru.units), []
    for x in inputs:
        z, r = expit(wz @ np.r_[x, o] + bz), expit(wr @ np.r_[x, o] + br)
        o = z * o + (1 - z) * np.tanh(wo @ np.r_[x, r * o] + bo)
        outputs.append(o)
    return np.array(outputs)


def test_tfidf():
    dataset = prepare([Example(text, "486") for text in ("a a a b rare", "a b b b b", "a Rare")], [])
    assert dataset.vocabulary.words == ["a", "b"]  # five times each; the rest share id 0
    everywhere, twice = math.log(4 / 4 + 1), math.log(4 / 3 + 1)
    expected = [[twice, 3 * everywhere, twice], [0, everywhere, 4 * twice], [twice, everywhere, 0]]
    np.testing.assert_allclose(tfidf(dataset.training.documents, dataset.vocabulary).toarray(), expected, 1e-6)
    features = TfIdf(dataset.vocabulary.pack())("a a a b rare")
    np.testing.assert_allclose(np.bincount(features.ids[0], features.weights[0]), expected[0], 1e-6)


def test_reading_stops_at_500_tokens_and_needs_a_known_word():
    read = TokenSequence(prepare([Example("a , " * 600, "486")], []).vocabulary.pack())
    assert (read("a " * 501).ids.shape, read("a " * 501).read_to) == ((1, 500), 999)
    assert read("a " * 500).read_to == 1000
    assert read("other , words").ids.shape == read("").ids.shape == (1, 0)


def test_one_gru_unit_by_hand():
    gru = Gru(1, 1)
    gru.input_weights.data[:], gru.state_weights.data[:] = torch.tensor([-1.0, 1, 0]), torch.tensor([0.0, 0, 2])
    first = 0.5 * math.tanh(1)  # x = 1 and the biases are 1, so z = 1/2
    second = expit(2) * first + (1 - expit(2)) * math.tanh(2 * 0.5 * first + 1)  # x = -1, so r = 1/2
    outputs = gru([torch.tensor([[[1.0]]]), torch.tensor([[[-1.0]]])])
    assert [output.item() for output in outputs] == pytest.approx([first, second])


def test_readers_follow_the_equations_whatever_the_padding():
    ids, lengths = torch.tensor([[3, 1, 4, 0, 0], [5, 2, 6, 8, 7]]), torch.tensor([3, 5])
    vectors = WORDS[[3, 1, 4]]
    reader = network.GruReader(WORDS).eval()
    both = np.hstack([paper_gru(reader.gru, 0, vectors), paper_gru(reader.gru, 1, vectors[::-1])[::-1]])
    np.testing.assert_allclose(reader(ids, lengths)[0].detach(), both.mean(axis=0), atol=1e-6)
    reader = network.MeanReader(WORDS).eval()
    projected = np.tanh(vectors @ reader.projection_weights.detach().numpy())
    np.testing.assert_allclose(reader(ids, lengths)[0].detach(), projected.mean(axis=0), atol=1e-6)


def test_labels_are_composed_from_paths_of_three_and_four_nodes():
    paths = np.array([[0, 1, 2, NO_NODE], [0, 1, 2, 3]])
    means = network.MeanLabels(WORDS, paths).eval()().detach()
    np.testing.assert_allclose(means, [WORDS[:3].mean(axis=0), WORDS[:4].mean(axis=0)], atol=1e-6)
    labels = network.GruLabels(WORDS, paths).eval()
    np.testing.assert_allclose(labels().detach(), paper_gru(labels.gru, 0, WORDS[:4])[2:], atol=1e-6)


def test_a_sequence_keeps_one_dropout_mask():
    torch.manual_seed(0)
    reader = network.MeanReader(np.ones((1, 100), np.float32))
    reader.projection_weights.data = torch.eye(100)
    means = reader(torch.zeros(200, 7, dtype=torch.long), torch.full((200,), 7)).detach().numpy()
    assert np.unique(means.round(4)) == pytest.approx([0, math.tanh(1 / 0.7)], abs=1e-4)
    assert (means == 0).mean() == pytest.approx(0.3, abs=0.02)
    assert not np.array_equal(means[0], means[1])


def test_only_the_mean_labels_learn_embeddings():
    for recipe in ("mean-atomic", "gru-atomic", "gru-mean", "gru-gru"):
        learnt = dict(neural.build(neural.Design(recipe, "chapter"), WORDS, None, 0).named_parameters())
        embeddings = [name for name in learnt if not name.endswith(("weights", "bias"))]
        assert embeddings == (["labels.nodes"] if recipe == "gru-mean" else [])


def test_the_tree_and_equation_11():
    tree = ontology()
    assert [len(tree.labels[level]) for level in ("chapter", "major", "terminal")] == [19, 1234, 17553]
    major, fourth, fifth = tree.paths("terminal")[tree.targets(["410", "410.7", "410.71"])]
    assert major[3] == NO_NODE and fourth[3] != fifth[3] and list(major[:3]) == list(fourth[:3]) == list(fifth[:3])
    p = np.zeros((1, 17553))
    p[0, tree.targets(["410", "410.71", "428.0", "486"])] = 0.1, 0.2, 0.3, 0.4
    assert tree.truncate(p, "major")[0, tree.labels["major"].index("410")] == pytest.approx(0.3)
    assert tree.labels["chapter"][tree.truncate(p, "chapter").argmax()] == "390-459"
    first, stop = tree.ranges(["410.71"])[0, 2]
    assert tree.labels["terminal"][first:stop] == [code for code in tree.labels["terminal"] if code[:3] == "410"]


def test_node_initialisations():
    tree, given = ontology(), {"480.0": np.arange(8.0)}
    random, pretrained = (node_vectors(name, 8, given, 0) for name in ("random", "pretrained"))
    assert np.flatnonzero((random != pretrained).any(axis=1)).tolist() == [tree.node_of("480.0")]
    for name, start in {"random-composed": random, "pretrained-composed": pretrained}.items():
        composed = node_vectors(name, 8, given, 0)
        total = start[[tree.node_of(f"480.{digit}") for digit in "012389"]].sum(axis=0)
        np.testing.assert_allclose(composed[tree.node_of("480")], (total - total.mean()) / total.std(), atol=1e-5)
        np.testing.assert_allclose(composed.std(axis=1), 1, 1e-4)


def test_batches_are_full_and_stay_in_their_buckets():
    rng = np.random.default_rng(0)
    lengths = rng.permutation(38_588)
    batches = neural.batches(lengths, rng)
    assert len(batches) == 9 * (4000 // 128) + 2588 // 128
    assert len(np.unique(batches)) == 128 * len(batches)
    assert all(len(set(lengths[batch] // 4000)) == 1 for batch in batches)
    assert sorted(*neural.batches([4, 2, 9], rng)) == [0, 1, 2]


def test_training_stops_four_epochs_after_its_best_and_returns_to_it(examples, capsys):
    # Training never meets the validation label, so the validation loss only rises.
    dataset = prepare(examples, [Example(examples[0].text, "V30.00")])
    words = np.ones((len(dataset.vocabulary), 4), np.float32)
    design = neural.Design("mean-atomic", "chapter")
    stopped = neural.search(design, dataset, words, None, [0], Options())
    assert "at epoch 1 of 5." in capsys.readouterr().err
    assert (
        stopped.validation_loss == neural.search(design, dataset, words, None, [0], Options(epochs=1)).validation_loss
    )


def test_the_l2_searches(examples):
    assert [len(linear.l2_grid(level)) for level in ("major", "terminal")] == [50, 32]
    assert set(linear.l2_grid("terminal")) < set(linear.l2_grid("major"))
    assert neural.l2_grid("gru-atomic") == pytest.approx([0, *(10.0**power for power in range(-7, 1))])
    dataset = prepare(examples[:121], examples[121:])
    assert linear.search(dataset, "major", [1e9, 1, 0.1]).l2 == 1  # the first learns nothing, and the others tie
    words = np.eye(len(dataset.vocabulary), dtype=np.float32)
    assert neural.search(neural.Design("mean-atomic", "major"), dataset, words, None, [1, 0], Options(epochs=9)).l2 == 0


def test_regression_finds_scikit_learns_optimum_along_the_path():
    rng = np.random.default_rng(0)
    counts, targets = rng.poisson(0.3, (400, 60)).astype(np.float32), np.r_[np.arange(70), rng.zipf(1.5, 330) % 70]
    counts[np.arange(400), targets % 60] += 2
    regression = Regression(sparse.csr_array(counts), targets)
    for l2 in (30, 3, 0.3):
        regression.fit(l2, 1e-7)
        expected = LogisticRegression(C=1 / l2, tol=1e-8, max_iter=2000).fit(counts.astype(float), targets)
        p = softmax(counts @ regression.weights[:-1] + regression.weights[-1], axis=1)
        np.testing.assert_allclose(p, expected.predict_proba(counts), atol=3e-3)
