"""How every model is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from engine.codebook.tree import LEVELS, Level, codebook
from engine.errors import InputError
from engine.model.model import Model, on_every_core
from training.corpus import Example

BOOTSTRAP_SAMPLES = 10_000
NO_ANSWER = -1
_FREQUENCY_BANDS = {"0": 0, "1-4": 1, "5-19": 5, "20-99": 20, "100+": 100}
_CALIBRATION_GROUPS = 5


class Estimate(NamedTuple):
    """A score and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f}-{self.high:.3f})"


class Scores(NamedTuple):
    """Averages over the labels, weighted by their numbers of notes. The recall is also the accuracy."""

    f1: Estimate
    precision: Estimate
    recall: Estimate


@dataclass(frozen=True, slots=True)
class Band:
    training_notes: str
    notes: int
    accuracy: float


@dataclass(frozen=True, slots=True)
class LevelResult:
    scores: Scores
    top5: float
    calibration_error: float | None  # None when the model answered no note
    by_frequency: list[Band]
    reliability: list[tuple[float, float]]  # confidence and accuracy, in equal groups of notes


@dataclass(frozen=True, slots=True)
class Evaluation:
    notes: int
    abstained: int
    trained_on: int  # notes that the model has seen, and that flatter it
    levels: dict[Level, LevelResult]


def weighted_scores(truth: np.ndarray, guesses: np.ndarray, samples: int = BOOTSTRAP_SAMPLES, seed: int = 0) -> Scores:
    """The paper's equation 13, with percentile bootstrap intervals. A label never guessed has precision 0."""
    labels, numbered = np.unique([truth, guesses], return_inverse=True)
    truth, guesses = numbered.reshape(2, -1)
    is_right = truth == guesses

    def scores(times: np.ndarray) -> np.ndarray:
        """With each note counted so many times."""
        true, guessed = np.bincount(truth, times, len(labels)), np.bincount(guesses, times, len(labels))
        right = np.bincount(truth, times * is_right, len(labels))
        f1, precision = 2 * right / np.maximum(true + guessed, 1), right / np.maximum(guessed, 1)
        return np.array([true @ f1, true @ precision, right.sum()]) / len(truth)

    rng, count = np.random.default_rng(seed), len(truth)
    draws = [
        scores(np.bincount(rng.integers(count, size=count), minlength=count).astype(float)) for _ in range(samples)
    ]
    table = np.vstack([scores(np.ones(count)), np.percentile(draws, [2.5, 97.5], axis=0)])
    return Scores(*(Estimate(*column) for column in table.T.tolist()))


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over equal groups of notes in order of confidence."""
    gaps = (confidence - is_right)[np.argsort(confidence, kind="stable")]
    return float(sum(abs(group.sum()) for group in np.array_split(gaps, _CALIBRATION_GROUPS)) / len(gaps))


def reliability(confidence: np.ndarray, is_right: np.ndarray) -> list[tuple[float, float]]:
    groups = np.array_split(np.argsort(confidence, kind="stable"), _CALIBRATION_GROUPS)
    return [(float(confidence[group].mean()), float(is_right[group].mean())) for group in groups if len(group)]


def by_frequency(training_notes: np.ndarray, is_right: np.ndarray) -> list[Band]:
    """Accuracy, by how many training notes each note's true label had. Empty bands are left out."""
    # Shared-out counts add up inexactly.
    bands = np.digitize(training_notes + 1e-6, list(_FREQUENCY_BANDS.values())) - 1
    return [
        Band(name, int(inside.sum()), float(is_right[inside].mean()))
        for band, name in enumerate(_FREQUENCY_BANDS)
        if (inside := bands == band).any()
    ]


def evaluate(model: Model, examples: Sequence[Example], samples: int = BOOTSTRAP_SAMPLES) -> Evaluation:
    """An abstention is a miss. Where the true code is incomplete, any answer under it is right."""
    book = codebook()
    examples = [example for example in examples if example.code in book]
    if not examples:
        raise InputError("No note has a code to measure against.")

    def answer(example: Example) -> list[tuple[int, int, bool, float]]:
        prediction, node = model.predict(example.text, (0, len(example.text))), book[example.code]
        rows = []
        for level in LEVELS:
            truth, top = book.at_level(node, level) or node, prediction.top(level, 5)
            guesses = [truth.number if truth in book.path(guess) else guess.number for guess, _ in top] or [NO_ANSWER]
            rows.append((truth.number, guesses[0], truth.number in guesses, top[0][1] if top else 0.0))
        return rows

    answers = np.array(list(tqdm(on_every_core(answer, examples), "Scoring", len(examples), unit="note", delay=2)))
    training_notes = book.sum_up(model.labels.to_leaves(model.file.counts))
    levels = {}
    for level, (truth, guesses, in_top5, confidence) in zip(LEVELS, answers.transpose(1, 2, 0), strict=True):
        is_right, answered = truth == guesses, guesses != NO_ANSWER
        levels[level] = LevelResult(
            weighted_scores(truth, guesses, samples),
            float(in_top5.mean()),
            calibration_error(confidence[answered], is_right[answered]) if answered.any() else None,
            by_frequency(training_notes[truth.astype(int)], is_right),
            reliability(confidence[answered], is_right[answered]),
        )
    trained_on = sum(example.text in model.memory for example in examples)
    return Evaluation(len(examples), int(np.sum(~answered)), trained_on, levels)
