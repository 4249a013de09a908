"""What a site's episodes add to the bundled model: its case mix, and corrections by meaning and by wording.

Each addition starts at zero and has its weight fitted on held-out episodes, so that with few episodes the result stays
the bundled model, and a code that the site never used keeps the score that it had.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from engine.model.file import Part
from training.adapt.lessons import Lessons
from training.calibration import fit_mixture
from training.graphs import Graph
from training.labels import label_space, tree_loss
from training.lexical import Lexical, largest_in_rows, owners, profiles, to_columns, to_labels

WRONG_LABELS = 0.1
# The bundled model's logits, the two corrections, the local wording; the local mix of codes and of categories.
START = np.array([1.0, 1.0, 1.0, 0.0, 0.0, 0.0])
_PRIOR_WORTH = 400  # episodes that the bundled model's own case mix counts for
_EPOCHS, _BATCH = 3, 64
_DENSE_RATE, _TERM_RATE = 0.25, 0.5
_MOST_NODES = 40
_MOST_HELD_OUT = 1000


class Corrections:
    """Trained on some rows of the lessons, to explain what the bundled model gets wrong there."""

    def __init__(self, lessons: Lessons, rows: np.ndarray, seed: int) -> None:
        self._lessons, space = lessons, label_space()
        codes = [lessons.examples[row].code for row in rows]
        self.counts = space.counts(codes)
        self.priors = _case_mix(self.counts, lessons.bundled.file.usage)
        self._columns = np.unique(owners(codes).indices)  # those of the codes and categories that the site has used
        self._centre = lessons.vectors[rows].mean(axis=0)
        self._dense = np.zeros((lessons.vectors.shape[1], len(self._columns)), np.float32)
        self._wording = largest_in_rows(profiles(lessons.terms[rows], codes), _MOST_NODES) * np.float32(10)
        self._lexical = Lexical(self._wording * np.float32(0))
        self._train(rows, np.random.default_rng(seed))

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """[4, rows, labels]"""
        terms = self._lessons.terms[rows]
        bundled = self._lessons.logits[rows].astype(np.float32)
        return np.stack(
            [bundled, self._by_meaning(rows), self._lexical.scores(terms), Lexical(self._wording).scores(terms)]
        )

    def floors(self, rows: np.ndarray) -> np.ndarray:
        """How probable each row's code is as a mere slip, at each level. Slips go to common codes."""
        below = np.append(0, self.counts.cumsum()) / self.counts.sum()
        first, stop = self._lessons.targets[rows].transpose(2, 0, 1)
        return WRONG_LABELS * (below[stop] - below[first])

    def parts(self, weights: np.ndarray) -> tuple[Part, Part, np.ndarray]:
        """The two graphs, and the constant that centring the vectors adds to the bias."""
        matrix, graph = weights[1] * to_labels(self._spread(self._dense)), Graph()
        dense = Part(graph.finish(graph.product("embedding", matrix), takes_embedding=True), None)
        lexical = Lexical(sparse.csr_array(weights[2] * self._lexical.weights + weights[3] * self._wording))
        return dense, lexical.part(self._lessons.featuriser_data), -self._centre @ matrix

    def _train(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        lessons, squares = self._lessons, np.full(len(self._columns), 0.003, np.float32)
        prior = (self.priors.sum(axis=0) / 2).astype(np.float32)
        for epoch in range(_EPOCHS):
            for batch in np.array_split(rng.permutation(rows), -(-len(rows) // _BATCH)):
                logits, update = self._lexical.step(lessons.terms[batch], _TERM_RATE, rng)
                logits += self._by_meaning(batch) + prior + lessons.logits[batch]
                # At first every label is believed, or the site's own shorthand would be dismissed as slips.
                pull = tree_loss(logits, lessons.targets[batch], self.floors(batch) if epoch else None)[1]
                update(pull)
                gradient = (lessons.vectors[batch] - self._centre).T @ to_columns(pull)[:, self._columns]
                squares += (gradient**2).mean(axis=0)
                self._dense -= _DENSE_RATE * gradient / np.sqrt(squares)

    def _by_meaning(self, rows: np.ndarray) -> np.ndarray:
        return to_labels(self._spread((self._lessons.vectors[rows] - self._centre) @ self._dense))

    def _spread(self, used: np.ndarray) -> np.ndarray:
        columns = np.zeros((len(used), self._wording.shape[1]), np.float32)
        columns[:, self._columns] = used
        return columns


@dataclass(frozen=True, slots=True)
class Adapted:
    corrections: Corrections
    weights: np.ndarray
    bias: np.ndarray

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights[:4].astype(np.float32), self.corrections.scores(rows), 1) + self.bias


def learn(lessons: Lessons, rows: np.ndarray, seed: int, uses_every_row: bool = True) -> Adapted:
    """Without `uses_every_row`, a large corpus's few held-out rows are not learnt afterwards, which halves the time."""
    rows = rows[lessons.is_clinical[rows]]
    folds = [fold for fold in lessons.folds(rows, max(4, round(len(rows) / _MOST_HELD_OUT)), seed) if len(fold)]
    # Few episodes are held out in turn, so that the weights rest on all of them.
    turns = folds[: max(1, _MOST_HELD_OUT // len(folds[0]))]
    scores, floors = [], []
    for held in turns:
        corrections = Corrections(lessons, np.setdiff1d(rows, held), seed)
        priors = np.broadcast_to(corrections.priors[:, None], (2, len(held), label_space().size))
        scores.append(np.concatenate([corrections.scores(held), priors], dtype=np.float32))
        floors.append(corrections.floors(held))
    no_priors = np.zeros((0, label_space().size))
    targets = lessons.targets[np.concatenate(turns)]
    weights = fit_mixture(np.concatenate(scores, axis=1), no_priors, targets, START, floors=np.concatenate(floors))
    if uses_every_row or len(folds) < 10:
        corrections = Corrections(lessons, rows, seed)
    adapted = Adapted(corrections, weights, weights[4:] @ corrections.priors)
    # Every episode is clinical, so learning them pushes "no code" down. Put it back where the bundled model had it.
    others = lessons.non_clinical_rows
    adapted.bias[-1] += np.median(_no_code_odds(lessons.logits[others]) - _no_code_odds(adapted.logits(others)))
    return adapted


def _case_mix(counts: np.ndarray, usage: np.ndarray) -> np.ndarray:
    """[2, labels]: the log of how much more often the site uses each code, and each category, than was expected."""
    majors, expected = label_space().majors, _PRIOR_WORTH * (usage + 1) / (usage + 1).sum()
    by_category = np.bincount(majors, counts) / np.bincount(majors, expected)
    return np.log1p([counts / expected, by_category[majors]])


def _no_code_odds(logits: np.ndarray) -> np.ndarray:
    return logits[:, -1] - logsumexp(logits[:, :-1].astype(np.float32), axis=1)
