"""Scoring an audit's episodes, a batch at a time, so that it can stop and go on."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from engine.audit.audit import Audit, Scored, record_of
from engine.audit.finding import Checker, Finding
from engine.audit.importing import sha256
from engine.model.model import Model, on_every_core
from engine.model.prediction import percent
from engine.notes.episodes import Episode
from engine.paths import STARTER_MODEL, default_model

BATCH = 16

Batch = Sequence[tuple[Episode, str]]


class Scorer:
    def __init__(self, path: Path | None) -> None:
        self._model = Model.load(path)
        self._checker = Checker(self._model)
        # A model that learnt from a site has learnt its habitual mistakes, so the bundled one is asked as well.
        self._bundled = Model.load(STARTER_MODEL) if self._model.file.card.patient_data else None
        self._bundled_checker = self._bundled and Checker(self._bundled)
        self.identity = identity(self._model, path)

    def __call__(self, batch: Batch) -> list[Scored]:
        return [self._score(episode, note) for episode, note in batch]

    def _score(self, episode: Episode, note: str) -> Scored:
        record = record_of(episode)
        if not note:
            return Scored(episode.number, self._checker.check(record, None), None)
        prediction = self._model.predict(note, patient=episode.patient)
        finding = self._checker.check(record, prediction)
        if self._bundled and self._bundled_checker:
            opinion = self._bundled_checker.opinion(record, self._bundled.predict(note, patient=episode.patient))
            finding = beside(finding, opinion)
        return Scored(episode.number, finding, prediction.heading is not None)


def beside(finding: Finding, bundled: Finding) -> Finding:
    """`finding`, with the bundled model's opinion in words."""
    if bundled.suggested is None or bundled.suspicion is None:
        return finding
    flags = "flags" if bundled.status() == "flagged" else "does not flag"
    suggests = f"suggests {bundled.suggested.code} ({percent(bundled.suggested_p or 0)})"
    words = f"The bundled model {suggests} and {flags} the record (suspicion {percent(bundled.suspicion)})."
    return replace(finding, second_opinion=words)


def identity(model: Model, path: Path | None) -> dict[str, str]:
    """What the trail and the report say of the model."""
    card = model.file.card
    return {"name": card.name, "trained_on": card.trained_on, "sha256": sha256(path or default_model())}


def batches(audit: Audit, numbers: Sequence[int]) -> Iterator[Batch]:
    for first in range(0, len(numbers), BATCH):
        some = numbers[first : first + BATCH]
        yield list(zip((entry.episode for entry in audit.entries(some)), audit.notes(some), strict=True))


def score_file(
    path: Path, passphrase: str, model: Path | None, numbers: Sequence[int], progress: Callable[[list[Scored]], object]
) -> None:
    """For a child process. It only reads: findings go to `progress`, for the audit's one writer to save."""
    scorer = Scorer(model)
    with closing(Audit.open(path, passphrase, to_write=False)) as audit:
        for scored in on_every_core(scorer, batches(audit, numbers), workers=max(1, (os.cpu_count() or 2) - 1)):
            progress(scored)
