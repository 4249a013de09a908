"""Learning from an export, and measuring the result beside the current model so that the user can decide."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.audit.importing import import_to_memory
from engine.model.file import ModelFile
from engine.model.model import Model
from engine.notes.episodes import Source
from training.adapt.learner import learn
from training.adapt.lessons import Progress, prepare
from training.adapt.recipe import learn_all, model_file
from training.evaluation import Evaluation, evaluate
from training.options import Options
from training.privacy import warn_of_names
from training.reading import examples_of

_MOST_HELD_OUT = 1000


@dataclass(frozen=True, slots=True)
class Comparison:
    model: ModelFile  # trained on every episode; `new` was measured before the held-out ones were added
    new: Evaluation
    current: Evaluation
    remarks: list[str]  # on what was read and what was dropped


def learn_and_compare(source: Source, current: Path | None, options: Options, progress: Progress) -> Comparison:
    remarks: list[str] = []
    with closing(import_to_memory(source, progress)) as audit:
        examples = examples_of(audit, remarks.append)
    warn_of_names(examples, options.min_patients, remarks.append)
    lessons, rows = prepare(examples, options.min_patients, progress), np.arange(len(examples))
    held = lessons.folds(rows, max(4, len(rows) // _MOST_HELD_OUT), options.seed)[0]
    others = np.setdiff1d(rows, held)
    progress("Learning, with some episodes held out")
    trial = Model(model_file(lessons, others, learn(lessons, others, options.seed, uses_every_row=False), options))
    progress("Measuring both models on the held-out episodes")
    new, old = (
        evaluate(model, [examples[row] for row in held], samples=1000) for model in (trial, Model.load(current))
    )
    return Comparison(learn_all(lessons, options, progress), new, old, remarks)
