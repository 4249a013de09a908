"""A sparse linear model over stems and phrases. A label's weights are its own plus its category's.

A term has a weight only for the nodes whose text it has appeared in. That keeps 13,000 labels over 100,000 terms
to a few megabytes, lets a single title give an unseen code a meaning, and needs no torch to train.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from sys import intern

import numpy as np
from onnx import TensorProto
from scipy import sparse

from engine.model import phrases
from engine.model.file import Part
from engine.notes.terms import terms
from training.corpus import Example
from training.graphs import Graph
from training.labels import label_space

# By `engine.notes.terms.Context`: plain, opening, negated, family, past.
CONTEXT_WEIGHTS = (1.0, 1.8, 0.35, 0.4, 0.85)
_DROPOUT = 0.3

Update = Callable[[np.ndarray], None]


def fit_featuriser(examples: Sequence[Example], at_least: int, public_texts: Iterable[str] = ()) -> bytes:
    """Keep the terms seen for `at_least` patients, and those of `public_texts`, which can name nobody."""
    by_patient: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        by_patient[example.patient or example.text].update(intern(term) for term, *_ in terms(example.text))
    seen = Counter(term for found in by_patient.values() for term in found)
    counts = Counter({term: count for term, count in seen.items() if count >= at_least})
    public = [{term for term, *_ in terms(text)} for text in public_texts]
    counts.update(term for found in public for term in found)
    vocabulary = sorted(counts)
    idf = np.log((len(by_patient) + len(public)) / (1 + np.array([counts[term] for term in vocabulary]))).clip(0) + 0.1
    # A phrase or a word's beginning mostly repeats what the words themselves say.
    kinds = [0.45 if " " in term else 0.3 if term.endswith("~") else 1.0 for term in vocabulary]
    return phrases.pack(vocabulary, idf * kinds, CONTEXT_WEIGHTS)


def term_matrix(featuriser: phrases.Phrases, texts: Iterable[str]) -> sparse.csr_array:
    """[texts, terms]"""
    ids, weights = [], []
    for features in map(featuriser, texts):
        ids.append(features.ids[0].astype(np.int32))
        weights.append(features.weights[0])
    starts = np.cumsum([0, *map(len, ids)])
    matrix = sparse.csr_array((np.concatenate(weights), np.concatenate(ids), starts), (len(ids), featuriser.size))
    matrix.sum_duplicates()
    return matrix


class Lexical:
    """`weights` is [terms, columns]: a column for each label, and then one for each category."""

    def __init__(self, weights: sparse.csr_array) -> None:
        self.weights = weights
        self._squares = np.full(weights.nnz, 0.01, np.float32)

    def scores(self, matrix: sparse.csr_array) -> np.ndarray:
        """[texts, labels]"""
        return to_labels((matrix @ self.weights).toarray())

    def step(self, matrix: sparse.csr_array, rate: float, rng: np.random.Generator) -> tuple[np.ndarray, Update]:
        """A batch's scores with some terms dropped, and a function that makes Adagrad's step from their gradient."""
        weights, width, batch = self.weights, self.weights.shape[1], matrix.tocoo()
        kept = rng.random(batch.nnz) >= _DROPOUT
        starts = weights.indptr[batch.col[kept]]
        lengths = weights.indptr[batch.col[kept] + 1] - starts
        entries = np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        values = np.repeat(batch.data[kept] / np.float32(1 - _DROPOUT), lengths)
        cells = np.repeat(batch.row[kept] * width, lengths) + weights.indices[entries]
        columns = np.zeros(matrix.shape[0] * width, np.float32)
        np.add.at(columns, cells, values * weights.data[entries])

        def update(pull: np.ndarray) -> None:
            gradient = values * to_columns(pull).ravel()[cells]
            np.add.at(self._squares, entries, gradient**2)
            np.add.at(weights.data, entries, np.float32(-rate) * gradient / np.sqrt(self._squares[entries]))

        return to_labels(columns.reshape(-1, width)), update

    def part(self, featuriser_data: bytes, weight: float = 1.0) -> Part:
        """The same sum as `scores`, in ONNX, which has no sparse product: gather each term's row and scatter it."""
        graph, weights, size = Graph(), self.weights, label_space().size
        width = weights.shape[1]
        ids = graph.flat("ids")
        edges = graph.Cast(weights.indptr.astype(np.int32), to=TensorProto.INT64)
        starts = graph.Gather(edges, ids)
        lengths = graph.Sub(graph.Gather(edges, graph.Add(ids, 1)), starts)
        steps = graph.Range(0, graph.ReduceMax(lengths, keepdims=0), 1)
        pairs = graph.NonZero(graph.Less(steps, graph.Unsqueeze(lengths, [1])))
        tokens, step = graph.Gather(pairs, 0), graph.Gather(pairs, 1)
        entries = graph.Add(graph.GatherElements(starts, tokens), step)
        values = graph.Cast(graph.GatherElements(weights.data.astype(np.float16), entries), to=TensorProto.FLOAT)
        values = graph.Mul(values, graph.GatherElements(graph.flat("weights"), tokens))
        cells = graph.Cast(graph.GatherElements(weights.indices.astype(np.int16), entries), to=TensorProto.INT64)
        cells = graph.Add(cells, graph.GatherElements(graph.Mul(graph.flat("rows"), width), tokens))
        zeros = graph.ConstantOfShape(graph.Mul(graph.row_count(), width))
        columns = graph.Reshape(graph.ScatterElements(zeros, cells, values, reduction="add"), [-1, width])
        scores = graph.Add(
            graph.Slice(columns, [0], [size], [1]), graph.Gather(columns, size + label_space().majors, axis=1)
        )
        return Part(graph.finish(scores), phrases.KIND, featuriser_data, weight)


def to_labels(columns: np.ndarray) -> np.ndarray:
    """Each label's own column plus its category's."""
    majors = label_space().majors
    return columns[:, : len(majors)] + np.repeat(columns[:, len(majors) :], np.bincount(majors), axis=1)


def to_columns(pull: np.ndarray) -> np.ndarray:
    """The gradient of `to_labels`."""
    return np.hstack([pull, np.add.reduceat(pull, np.flatnonzero(np.diff(label_space().majors, prepend=-1)), axis=1)])


def owners(codes: Sequence[str]) -> sparse.csr_array:
    """[codes, columns]: each code's category, and its own label if it is complete."""
    space = label_space()
    first, stop = space.targets(codes)[:, -1].T
    complete = np.flatnonzero(stop - first == 1)
    rows = np.concatenate([complete, np.arange(len(codes))])
    columns = np.concatenate([first[complete], space.size + space.majors[first]])
    shape = (len(codes), space.size + space.majors[-1] + 1)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)


def profiles(matrix: sparse.csr_array, codes: Sequence[str]) -> sparse.csr_array:
    """[terms, columns]: the direction of each node's texts."""
    sums = (matrix.T @ owners(codes)).tocsr()
    sums.data = np.sqrt(sums.data)  # a term in many of a code's texts must not drown the rest
    sums.data /= np.sqrt(np.bincount(sums.indices, sums.data**2))[sums.indices].astype(np.float32)
    return sums


def largest_in_rows(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(np.abs(values), -most)[:-most]] = 0
    matrix.eliminate_zeros()
    return matrix
