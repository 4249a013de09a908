"""An adapted model as a model file."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.cli.shell import say
from engine.errors import InputError
from engine.model.file import ModelFile
from engine.model.memory import remember
from engine.model.model import Model
from training.adapt.learner import Adapted, learn
from training.adapt.lessons import Lessons, Progress, prepare
from training.corpus import Example
from training.options import Options, local_card
from training.priors import local_usage

# Suspicion weighs a code's probability against its usage. The probabilities leave the bundled model's only slowly, so
# the usage must too: taken from a small site's counts alone, it ranked errors worse than the bundled model does.
_WRITTEN_WORTH = 20_000


def fit(recipe: str, examples: Sequence[Example], options: Options) -> ModelFile:
    return learn_all(prepare(examples, options.min_patients, say), options, say)


def learn_all(lessons: Lessons, options: Options, progress: Progress) -> ModelFile:
    progress("Learning from all the episodes")
    rows = lessons.coded_rows
    adapted = learn(lessons, rows, options.seed)
    file = model_file(lessons, rows, adapted, options)
    _check(Model(file), lessons, adapted)
    return file


def model_file(lessons: Lessons, rows: np.ndarray, adapted: Adapted, options: Options) -> ModelFile:
    bundled, salt, trust = lessons.bundled.file, secrets.token_bytes(16), float(adapted.weights[0])
    examples, counts = [lessons.examples[row] for row in rows], adapted.corrections.counts
    dense, lexical, constant = adapted.corrections.parts(adapted.weights)
    confusions = Counter((example.recorded_code, example.code) for example in examples if example.recorded_code)
    counted = "patients" if all(example.patient for example in examples) else "notes (not every patient was given)"
    card = local_card(options, "adapt", len(rows), words=f"those seen for at least {options.min_patients} {counted}")
    return ModelFile(
        replace(card, trained_on=f"{card.trained_on}, on top of the bundled model"),
        (*(replace(part, weight=part.weight * trust) for part in bundled.parts), dense, lexical),
        bundled.labels,
        bundled.counts + counts,
        local_usage(counts, _WRITTEN_WORTH),
        trust * bundled.bias + adapted.bias + constant,
        replace(bundled.error_model, confusions=tuple((*pair, times) for pair, times in sorted(confusions.items()))),
        salt,
        remember((example.text for example in examples), salt),
    )


def _check(model: Model, lessons: Lessons, adapted: Adapted) -> None:
    """The exported graphs against what was trained, on the shortest note, the longest and some between."""
    by_length = np.argsort([len(text) for text in lessons.texts])
    rows = by_length[np.linspace(0, len(by_length) - 1, 6).astype(int)]
    for row, logits in zip(rows, adapted.logits(rows), strict=True):
        expected = np.exp(logits - logits.max())
        reading = model.read(lessons.texts[row])
        is_whole = reading.is_known and reading.read_to == len(lessons.texts[row])
        if is_whole and np.abs(model.label_probabilities(reading) - expected / expected.sum()).max() > 0.05:
            raise InputError("The exported model's probabilities differ from the trained one's, so it was not written.")
