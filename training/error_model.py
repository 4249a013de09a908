"""Fitting the few numbers of the error model, on rightly coded notes with errors planted in them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from engine.audit.suspicion import Suspicion
from engine.codebook.rules import failed_edits
from engine.codebook.tree import Node, codebook
from engine.model.file import ErrorModel
from engine.model.model import Model, on_every_core
from training.corpus import Example

FITTED = ("doubt", "unspecified")
FALSE_ALARMS = 0.012  # the share of right codes that the usual threshold flags
_NEIGHBOURS = 3


def plant(code: Node, distance: int, usage: np.ndarray, rng: np.random.Generator) -> Node | None:
    """A wrong code, by `usage`: of another chapter (0), a far category (1), a near one (2) or the same (3)."""
    book = codebook()
    at, chapters = book.leaf_range(code).start, book.ancestors["chapter"]
    categories = np.searchsorted(book.level_numbers["major"], book.ancestors["major"])
    apart = np.abs(categories - categories[at])
    distances = np.select([chapters != chapters[at], apart > _NEIGHBOURS, apart > 0], [0, 1, 2], 3)
    odds = usage * (distances == distance)
    odds[book.leaf_range(code)] = 0
    return book.leaves[rng.choice(len(odds), p=odds / odds.sum())] if odds.any() else None


def fit_error_model(model: Model, examples: Sequence[Example], seed: int) -> ErrorModel:
    """The numbers that best tell the planted codes from the right ones, and the threshold for FALSE_ALARMS.

    `after_study` and `unfamiliar` are left as set: a few hundred notes hold too few such cases to fit them on.
    """
    book, rng, start = codebook(), np.random.default_rng(seed), ErrorModel()
    usage = model.labels.to_leaves(model.file.usage)
    right, wrong = [], []
    for example, prediction in zip(examples, on_every_core(lambda e: model.predict(e.text), examples), strict=True):
        if not prediction.abstained and not failed_edits(code := book[example.code]):
            right.append((prediction.p, code))
            wrong += [(prediction.p, other) for distance in range(4) if (other := plant(code, distance, usage, rng))]

    def errors_at(numbers: np.ndarray) -> ErrorModel:
        return replace(start, **dict(zip(FITTED, expit(numbers).tolist(), strict=True)))

    def suspicions(numbers: np.ndarray) -> list[np.ndarray]:
        suspicion = Suspicion(model, errors_at(numbers))
        return [np.clip([suspicion(*case) for case in cases], 1e-9, 1 - 1e-9) for cases in (right, wrong)]

    def loss(numbers: np.ndarray) -> float:
        of_right, of_wrong = suspicions(numbers)
        return -(1 - start.error_rate) * np.log1p(-of_right).mean() - start.error_rate * np.log(of_wrong).mean()

    first = logit([getattr(start, name) for name in FITTED])
    simplex = first - np.vstack([np.zeros(len(first)), 1.5 * np.eye(len(first))])
    best = minimize(loss, first, method="Nelder-Mead", options={"maxfev": 40, "initial_simplex": simplex}).x
    return replace(errors_at(best), threshold=float(np.quantile(suspicions(best)[0], 1 - FALSE_ALARMS)))
