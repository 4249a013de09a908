"""The `tfidf-atomic` model and its l2 search (4.1). Needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto
from tqdm import tqdm

from engine.codebook.tree import Level
from engine.model import treebank
from training.graphs import Graph
from training.paper.documents import Dataset, Documents, tfidf
from training.paper.logistic import Regression
from training.paper.ontology import ontology


@dataclass(frozen=True, slots=True)
class Linear:
    """Only the labels of the training fold have weights. The others have a bias of minus infinity."""

    vocabulary: treebank.Vocabulary
    weights: np.ndarray  # [vocabulary, labels seen]
    bias: np.ndarray  # over all the level's labels
    l2: float
    featuriser = treebank.TFIDF

    def scores(self, documents: Documents) -> np.ndarray:
        scores = np.zeros((len(documents), len(self.bias)), np.float32)
        scores[:, np.isfinite(self.bias)] = tfidf(documents, self.vocabulary) @ self.weights
        return scores

    def graph(self) -> bytes:
        graph, is_seen = Graph(), np.isfinite(self.bias)
        with_zeros = np.pad(self.weights.astype(np.float16), ((0, 0), (1, 0)))  # column 0 serves every unseen label
        vectors = graph.Cast(graph.Gather(with_zeros, graph.flat("ids")), to=TensorProto.FLOAT)
        columns = graph.sum_by_row(graph.Mul(vectors, graph.Reshape("weights", [-1, 1])))
        return graph.finish(graph.Gather(columns, is_seen * np.cumsum(is_seen), axis=1))


def l2_grid(level: Level, is_quick: bool = False) -> np.ndarray:
    """The paper tries 50 coefficients; for terminal labels, 32 of them that it does not name."""
    count = 5 if is_quick else 32 if level == "terminal" else 50
    return np.logspace(2, -2, 50)[np.linspace(0, 49, count).round().astype(int)]


def search(dataset: Dataset, level: Level, grid: Sequence[float] | np.ndarray, workers: int | None = None) -> Linear:
    """The model with the best weighted recall, which is accuracy, on the validation fold. The larger l2 wins a tie."""
    tree, vocabulary = ontology(), dataset.vocabulary
    seen, targets = np.unique(tree.targets(dataset.training.codes, level), return_inverse=True)
    regression = Regression(tfidf(dataset.training.documents, vocabulary), targets, workers)
    matrix, truth = tfidf(dataset.validation.documents, vocabulary), tree.targets(dataset.validation.codes, level)
    most_right = -1
    for l2 in tqdm(sorted(grid, reverse=True), f"tfidf-atomic, {level}", unit="l2"):
        regression.fit(l2)
        weights = regression.weights
        right = np.sum(seen[(matrix @ weights[:-1] + weights[-1]).argmax(axis=1)] == truth)
        if right > most_right:
            most_right, best, best_l2 = right, weights.copy(), float(l2)
    bias = np.full(len(tree.labels[level]), -np.inf, np.float32)
    bias[seen] = best[-1]
    return Linear(vocabulary, best[:-1], bias, best_l2)
