"""Multinomial logistic regression on sparse features, along a path of l2 coefficients.

The objective is scikit-learn's, with C = 1 / l2: the summed cross-entropy plus l2 / 2 times the squared weights. It is
minimised by preconditioned conjugate gradients. The notes' logits are kept beside the weights, so a line search needs
no matrix product, and a step needs two.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from engine.model.model import on_every_core

TOLERANCE = 5e-3  # a step that promised and gained less than this share of the objective is the last
_MAX_STEPS = 200
_LABELS_AT_ONCE = 64  # so few columns of the weights stay in the processor's cache through a sparse product
_CELLS_AT_ONCE = 100_000
_FLOOR = -40.0  # a lower log probability would lead to subnormal numbers, which are slow


class Regression:
    """`weights` is [features + 1, labels]. Its last row is the bias, which is not penalised."""

    def __init__(self, matrix: sparse.csr_array, targets: np.ndarray, workers: int | None = None) -> None:
        """Every label from 0 to the highest must be among `targets`."""
        notes, counts = len(targets), np.bincount(targets)
        self._matrix = sparse.hstack([matrix, sparse.csr_array(np.ones((notes, 1)))], "csr", np.float32)
        self._squares = self._matrix.power(2)
        self._targets, self._workers = targets, workers
        self.weights = np.zeros((self._matrix.shape[1], len(counts)), np.float32)
        self.weights[-1] = np.log(counts / notes)
        self._log_p = np.tile(self.weights[-1], (notes, 1))
        self._moves = np.empty_like(self._log_p)  # what a unit step along the direction adds to the logits
        self._direction, self._gradient, self._means, self._spreads = np.zeros((4, *self.weights.shape), np.float32)
        self._columns = _blocks(len(counts), _LABELS_AT_ONCE)
        self._rows = _blocks(notes, max(1, _CELLS_AT_ONCE // len(counts)))
        self._loss = float(-counts @ self.weights[-1])
        self._steps = 0
        self._earlier: np.ndarray | None = None

    def fit(self, l2: float, tolerance: float = TOLERANCE) -> None:
        for _ in self.descend(l2, tolerance):
            pass

    def descend(self, l2: float, tolerance: float = TOLERANCE) -> Iterator[float]:
        """From the last solution to that for `l2`, giving the objective after each step. Start with the largest."""
        if self._earlier is not None:  # the path is smooth, so its last stretch points to the next solution
            np.subtract(self.weights, self._earlier, out=self._direction)
            self._earlier[:] = self.weights
            self._search_line(l2)
        elif self._steps:
            self._earlier = self.weights.copy()
        progress = 0.0
        for _ in range(_MAX_STEPS):
            if self._steps in (0, 2, 5) or self._steps % 10 == 0:  # the curvature changes fastest at first
                self._sum(self._measure_curvature, self._columns)
            self._steps += 1
            progress = self._choose_direction(l2, progress)
            gain, objective = self._search_line(l2)
            yield objective
            if max(gain, progress / 2) <= tolerance * objective:
                return

    def _measure_curvature(self, labels: slice) -> float:
        """Each label's Hessian is taken as a diagonal about its own mean note, which parts the words from the bias."""
        p = np.exp(np.maximum(self._log_p[:, labels], _FLOOR))
        curvature = p * (1 - p) + np.float32(1e-9)
        sums = self._matrix.T @ curvature
        means = self._means[:, labels] = sums / sums[-1]
        self._spreads[:, labels] = (self._squares.T @ curvature - sums * means).clip(0)
        self._spreads[-1, labels] = sums[-1]
        return 0

    def _choose_direction(self, l2: float, last_progress: float) -> float:
        """Polak and Ribière's rule. The result is the gradient's preconditioned length, for the next call."""
        descent = np.empty_like(self.weights)

        def block(labels: slice) -> np.ndarray:
            errors = np.exp(np.maximum(self._log_p[:, labels], _FLOOR))
            ours = np.flatnonzero((labels.start <= self._targets) & (self._targets < labels.stop))
            errors[ours, self._targets[ours] - labels.start] -= 1
            gradient = self._matrix.T @ errors
            gradient[:-1] += np.float32(l2) * self.weights[:-1, labels]
            means, spreads = self._means[:, labels], self._spreads[:, labels]
            step = (means * gradient[-1] - gradient) / (spreads + np.float32(l2))
            step[-1] = -gradient[-1] / spreads[-1] - np.einsum("fl,fl->l", means[:-1], step[:-1])
            lengths = -np.array([_dot(step, gradient), _dot(step, self._gradient[:, labels])])
            descent[:, labels], self._gradient[:, labels] = step, gradient
            return lengths

        progress, overlap = self._sum(block, self._columns)
        self._direction *= np.float32(max(0, (progress - overlap) / last_progress) if last_progress else 0)
        self._direction += descent
        return progress

    def _search_line(self, l2: float) -> tuple[float, float]:
        """Take Newton's step along the direction, halved until it gains. The result is the gain and the objective."""

        def project(labels: slice) -> np.ndarray:
            weights, direction = self.weights[:-1, labels], np.ascontiguousarray(self._direction[:, labels])
            self._moves[:, labels] = self._matrix @ direction
            return np.array([_dot(weights, weights), _dot(weights, direction[:-1]), _dot(*[direction[:-1]] * 2)])

        def derivatives(rows: slice) -> np.ndarray:
            moves = self._moves[rows]
            pulls = np.exp(np.maximum(self._log_p[rows], _FLOOR)) * moves
            means = pulls.sum(axis=1)
            slope = (means - moves[np.arange(len(moves)), self._targets[rows]]).sum()
            return np.array([slope, _dot(pulls, moves) - means @ means], float)

        def advance(rows: slice) -> float:
            logits = self._log_p[rows]
            logits += np.float32(size - taken) * self._moves[rows]
            logits -= logits.max(axis=1, keepdims=True)
            logits -= np.log(np.exp(np.maximum(logits, _FLOOR)).sum(axis=1, keepdims=True))
            return -logits[np.arange(len(logits)), self._targets[rows]].sum(dtype=float)

        squares, overlap, length = l2 * self._sum(project, self._columns)
        slope, curvature = self._sum(derivatives, self._rows) + np.array([overlap, length])
        before = self._loss + squares / 2
        size, taken = -slope / max(curvature, 1e-12), 0.0
        for _ in range(20):
            self._loss, taken = float(self._sum(advance, self._rows)), size
            after = self._loss + squares / 2 + size * overlap + size**2 * length / 2
            if after <= before + size * slope / 4 + 1e-7 * before:  # the last term allows for rounding
                break
            size /= 2
        self.weights += np.float32(taken) * self._direction
        return before - after, after

    def _sum(self, work: Callable[[slice], np.ndarray | float], blocks: list[slice]) -> np.ndarray:
        return np.array(list(on_every_core(work, blocks, self._workers))).sum(axis=0)


def _blocks(count: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, count, size)]


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    return np.einsum("ij,ij->j", one, other).sum(dtype=float)
