"""Scoring each episode of an audit with a model that never saw it, its patient, or a copy of its note."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.special import softmax

from engine.audit.audit import Audit, Scored, record_of
from engine.audit.finding import Checker
from engine.audit.importing import sha256
from engine.audit.scoring import beside
from engine.model.file import ModelFile
from engine.model.model import Model
from engine.notes.episodes import Episode
from engine.notes.section import Section, find_hopi
from engine.paths import STARTER_MODEL
from training.adapt.learner import learn
from training.adapt.lessons import Lessons, Progress, prepare
from training.adapt.recipe import learn_all, model_file
from training.options import Options
from training.privacy import warn_of_names
from training.reading import entries_with_notes, example_of

FOLDS = 5
_CHUNK = 256


@dataclass(frozen=True, slots=True)
class CrossCheck:
    identity: dict[str, str]
    scored: list[Scored]
    model: ModelFile | None  # trained on all the episodes, if one was asked for


def cross_check(audit: Audit, options: Options, keeps_model: bool, progress: Progress) -> CrossCheck:
    """An episode whose code cannot be learnt, such as an invalid one, is still read, in the fold of its patient."""
    examples, waiting, unread = [], [], []
    for entry, note in entries_with_notes(audit):
        section = find_hopi(note)
        example = example_of(entry, note[slice(*section.span)])
        if example is None:
            unread += [] if entry.is_added else [entry.episode]
            continue
        examples.append(example)
        waiting.append((None if entry.is_added else entry.episode, section))
    if keeps_model:
        warn_of_names(examples, options.min_patients, progress)
    lessons = prepare(examples, options.min_patients, progress)
    bundled = Checker(lessons.bundled)
    scored = [Scored(episode.number, bundled.check(record_of(episode), None), None) for episode in unread]
    for number, fold in enumerate(lessons.folds(np.arange(len(examples)), FOLDS, options.seed), 1):
        progress(f"Cross-checking part {number} of {FOLDS}")
        scored += _score_fold(lessons, np.setdiff1d(lessons.coded_rows, fold), fold, waiting, bundled, options)
    identity = {
        "name": f"a cross-check of {datetime.now():%Y-%m-%d %H:%M:%S}",
        "trained_on": f"the audit's other episodes ({FOLDS} folds, seed {options.seed}), on top of the bundled model",
        "sha256": sha256(STARTER_MODEL),
    }
    return CrossCheck(identity, scored, learn_all(lessons, options, progress) if keeps_model else None)


def cross_check_file(
    path: Path, passphrase: str, options: Options, keeps_model: bool, progress: Progress
) -> CrossCheck:
    """For a child process of the window, which holds the audit and saves the findings."""
    with closing(Audit.open(path, passphrase, to_write=False)) as audit:
        return cross_check(audit, options, keeps_model, progress)


def _score_fold(
    lessons: Lessons,
    others: np.ndarray,
    fold: np.ndarray,
    waiting: list[tuple[Episode | None, Section]],
    bundled: Checker,
    options: Options,
) -> Iterator[Scored]:
    adapted = learn(lessons, others, options.seed, uses_every_row=False)
    model = Model(model_file(lessons, others, adapted, options))
    checker = Checker(model)
    for first in range(0, len(fold), _CHUNK):
        rows = fold[first : first + _CHUNK]
        for row, logits in zip(rows, adapted.logits(rows), strict=True):
            episode, section = waiting[row]
            if episode:
                record = record_of(episode)
                ours, theirs = (
                    model.interpret(softmax(each.astype(float)) * lessons.is_clinical[row], section, episode.patient)
                    for each in (logits, lessons.logits[row])
                )
                finding = beside(checker.check(record, ours), bundled.opinion(record, theirs))
                yield Scored(episode.number, finding, section.heading is not None)
