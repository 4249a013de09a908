"""A model file, opened and ready to score notes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from engine.codebook.rules import Patient, possible_leaves
from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.model import phrases, treebank, wordpieces
from engine.model.features import Features, Featuriser
from engine.model.file import ModelFile, read_model
from engine.model.labels import LabelMap
from engine.model.memory import Memory
from engine.model.prediction import NO_TEXT, NOT_CLINICAL, Prediction
from engine.model.runtime import GIVE_MEMORY_BACK, open_session
from engine.notes.section import Section, Span, find_hopi, trimmed
from engine.notes.text import legible
from engine.paths import default_model

FEATURISERS: dict[str, Callable[[bytes], Featuriser]] = {
    wordpieces.KIND: wordpieces.WordPieces,
    phrases.KIND: phrases.Phrases,
    treebank.SEQUENCE: treebank.TokenSequence,
    treebank.TFIDF: treebank.TfIdf,
}

LEAST_CLINICAL = 0.75  # with less on the codes, and the rest on the label for other text, the model abstains
_LARGEST_SCORE = 1e12
_LONG_CHARACTERS = 4000
_PLAIN_PUNCTUATION = str.maketrans("‘’“”–—‑\xa0", "''\"\"--- ")

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Reading:
    """The graphs' raw answers for one text."""

    scores: np.ndarray  # [rows, labels], the parts' weighted sum
    embedding: np.ndarray | None  # [rows, width]
    read_to: int
    is_known: bool  # whether the text has words, and the first featuriser knows any of them


class Model:
    """Safe to use from several threads. Each note is run alone, so its result never depends on another."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.labels, self.memory = LabelMap(file.labels), Memory(file)
        self._sessions = [open_session(part.graph) for part in file.parts]
        widths = [session.get_outputs()[0].shape[-1] for session in self._sessions]
        if any(isinstance(width, int) and width != len(file.labels) for width in widths):
            raise ValueError("a graph does not fit the labels")
        self._featurisers = [
            FEATURISERS[part.featuriser](part.featuriser_data) if part.featuriser else None for part in file.parts
        ]

    @classmethod
    def load(cls, path: Path | None = None) -> "Model":
        """The model at `path`, or the default: the bundled one, unless IT has preset another."""
        path = path or default_model()
        file = read_model(path)
        try:
            with np.errstate(over="raise"):  # a number too large for its type
                model = cls(file)
            model.predict("chest pain")  # a graph that cannot run fails here, and not mid-audit
        except Exception as error:
            raise InputError(f"{path.name} is damaged, or needs a newer HoPI Coder: it cannot be run.") from error
        return model

    def predict(self, text: str, span: Span | None = None, patient: Patient | None = None) -> Prediction:
        """Score `span`, or else the history found in `text`. Codes that `patient` cannot have get no probability."""
        section = Section(trimmed(text, span), None) if span else find_hopi(text)
        start, end = section.span
        reading = self.read(text[start:end])
        prediction = self.interpret(self.label_probabilities(reading) * reading.is_known, section, patient)
        stop = start + reading.read_to
        return replace(prediction, span=(start, stop), is_cut=stop < end, was_trained_on=text[start:end] in self.memory)

    def interpret(self, label_p: np.ndarray, section: Section, patient: Patient | None = None) -> Prediction:
        book, leaves = codebook(), self.labels.to_leaves(label_p)
        if leaves.sum() < LEAST_CLINICAL:
            reason = NO_TEXT if section.span[0] == section.span[1] else NOT_CLINICAL
            return Prediction(section.span, section.heading, False, reason, np.zeros(len(book.nodes)))
        if patient and (possible := leaves * possible_leaves(patient)).any():
            leaves = possible
        return Prediction(section.span, section.heading, False, None, book.sum_up(leaves / leaves.sum()))

    def label_probabilities(self, reading: Reading) -> np.ndarray:
        logits = self.file.bias + reading.scores.sum(axis=0)
        p = np.exp(logits - logits.max())
        return p / p.sum()

    def read(self, text: str, rows: Callable[[Features], np.ndarray] | None = None, row_count: int = 1) -> Reading:
        """Run every graph on `text`. `rows` divides the tokens among `row_count` rows, to see each row's share."""
        # Half a surrogate pair would stop the tokenizer, and a word processor's punctuation must not move a score.
        text = legible(text).translate(_PLAIN_PUNCTUATION)
        # A fault in a file's vocabulary or graph may show only on the note that reaches it.
        try:
            with np.errstate(all="ignore"):
                reading = self._run(text, rows, row_count)
        except Exception as error:
            raise self._fault() from error
        if not -_LARGEST_SCORE < reading.scores.min() <= reading.scores.max() < _LARGEST_SCORE:
            raise self._fault()
        return reading

    def _fault(self) -> InputError:
        return InputError(f"The model {self.file.card.name} failed on a note. It is damaged, or memory ran out.")

    def _run(self, text: str, rows: Callable[[Features], np.ndarray] | None, row_count: int) -> Reading:
        featurised = [None if featuriser is None else featuriser(text) for featuriser in self._featurisers]
        read_to = min(features.read_to for features in featurised if features)
        if read_to < len(text):  # every part reads the same span, which is the one reported
            featurised = [
                None if featuriser is None else featuriser(text[:read_to]) for featuriser in self._featurisers
            ]
        scores = np.zeros((row_count, len(self.file.labels)), np.float32)
        embedding, is_large = None, rows is not None or read_to > _LONG_CHARACTERS
        for part, session, features in zip(self.file.parts, self._sessions, featurised, strict=True):
            if features and features.ids.size:
                feed = features.feed(rows(features) if rows else None)
            elif features is None and embedding is not None:
                feed = {"embedding": embedding}
            else:
                continue
            part_scores, *rest = session.run(None, feed, GIVE_MEMORY_BACK if is_large else None)
            part_scores *= part.weight
            scores[: len(part_scores)] += part_scores
            del part_scores  # with a row for each word it is 20 MB, and the next graph needs the room
            embedding = rest[0] if rest else embedding
        first = next(features for features in featurised if features)
        return Reading(scores, embedding, read_to, first.ids.size > 0 and any(map(str.isalpha, text)))


def on_every_core(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """`map` in order, reading only a little ahead. ONNX Runtime releases the interpreter while it works."""
    workers = workers or os.cpu_count() or 1
    with ThreadPoolExecutor(workers) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 4 * workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
