"""Fitting the few weights that turn the parts' scores into honest probabilities."""

import numpy as np
from scipy.optimize import minimize

from training.labels import tree_loss

_RIDGE = 1.0  # in notes' worth of loss: keeps a weight that few notes bear on near its starting value


def fit_mixture(
    scores: np.ndarray,
    priors: np.ndarray,
    targets: np.ndarray,
    start: np.ndarray,
    shares: np.ndarray | None = None,
    floors: np.ndarray | None = None,
) -> np.ndarray:
    """Weights for `scores` [parts, notes, labels] and then for `priors` [kinds, labels], with every level in the loss.

    `shares` says how much each note counts, and `floors` is as `tree_loss` takes it.
    """
    parts, notes = scores.shape[:2]
    weighting = np.ones(notes, np.float32) if shares is None else shares.astype(np.float32)
    priors = priors.astype(np.float32)
    # The search runs on features of like spread, where it needs a third of the steps.
    spread = np.concatenate(
        [scores[:, :50].max(axis=2).mean(axis=1) - scores[:, :50].mean(axis=(1, 2)), np.ptp(priors, axis=1)]
    )
    spread = np.maximum(spread, 1e-3)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = (scaled / spread).astype(np.float32)
        moved = scaled / spread - start
        total, gradient = _RIDGE * moved @ moved / 2, _RIDGE * moved
        bias = weights[parts:] @ priors
        for first in range(0, notes, 32):  # a few rows at a time stay in the processor's cache
            rows = slice(first, first + 32)
            losses, pull = tree_loss(
                np.einsum("p,pnl->nl", weights[:parts], scores[:, rows]) + bias,
                targets[rows],
                None if floors is None else floors[rows],
            )
            pull *= weighting[rows, None]
            total += losses @ weighting[rows]
            gradient += np.concatenate([[np.vdot(part[rows], pull) for part in scores], priors @ pull.sum(axis=0)])
        return total / notes, gradient / spread / notes

    return minimize(loss, start * spread, jac=True, method="L-BFGS-B", options={"ftol": 1e-5, "maxiter": 60}).x / spread
