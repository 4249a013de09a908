"""Every experiment of section 4. What is finished is kept in the work folder, so a stopped study goes on from there."""

import hashlib
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import softmax
from tqdm import tqdm

from engine.cli.shell import say
from engine.codebook.tree import LEVELS, Level
from engine.errors import InputError
from engine.model.file import write_model
from engine.saving import replacing
from training.options import Options, local_card
from training.paper import linear, neural, vectors
from training.paper.documents import encode, prepare
from training.paper.export import Classifier, export
from training.paper.neural import Design
from training.paper.ontology import ontology
from training.paper.records import Records, split

BASELINES = ("random", "most-frequent")
RECIPES = ("tfidf-atomic", "mean-atomic", "gru-atomic", "gru-mean", "gru-gru")
INITIALISATIONS = ("random", "random-composed", "pretrained", "pretrained-composed")
_NOTES_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class Outcome:
    """A model's answers on the test fold."""

    guesses: dict[Level, np.ndarray]  # at its own level, or for a terminal model at all four
    confidence: np.ndarray  # the probability of each guess at its own level
    l2: float = 0.0


class Study:
    def __init__(
        self, records: Records, folder: Path, options: Options, is_quick: bool = False, by_patient: bool = False
    ) -> None:
        self.records, self.folder, self.is_quick, self.by_patient = records, folder, is_quick, by_patient
        self._work = folder / "progress"
        self.options = replace(options, work_folder=self._work)
        training, validation, test = split(records.examples, options.seed, by_patient)
        self.dataset = prepare(training, validation)
        self.test = encode(test, self.dataset.vocabulary)
        admissions = dict.fromkeys(example.id for example in training)
        self._code_lists = [codes for each in admissions if len(codes := records.diagnoses.get(each, ())) > 1]

    def sources(self) -> list[str]:
        """Where the embeddings come from, in words."""
        trained = "trained by skip-gram on the training fold, since no file was given"
        words, codes = (f"read from {path.name}" if path else trained for path in self._vector_files())
        if not self._has_code_vectors():
            codes = (
                "none, since no file was given and the corpus has no lists of codes; the pretrained rows are not run"
            )
        return [f"Word vectors: {words}.", f"Code vectors: {codes}."]

    def run(self) -> dict[Design, Outcome]:
        self._claim_folder()
        if self.options.code_vectors:
            _ = self._codes  # a bad file must fail now, and not hours in
        if self.options.word_vectors:
            _ = self._words
        designs = self.designs()
        waiting = [design for design in designs if not self._file(design).exists()]
        if len(waiting) < len(designs):
            say(f"Going on after {len(designs) - len(waiting)} of {len(designs)} finished models.")
        for design in tqdm(waiting, "Models", len(designs), initial=len(designs) - len(waiting), smoothing=0):
            self._experiment(design)
        outcomes = {design: self._load(design) for design in designs}
        outcomes |= {Design(name, level): self._baseline(name, level) for name in BASELINES for level in LEVELS}
        if self._has_code_vectors():  # no code is a chapter or a sub-chapter, so there the two are the same model
            outcomes |= {Design("gru-gru", at, "pretrained"): outcomes[Design("gru-gru", at)] for at in LEVELS[:2]}
        return outcomes

    def designs(self) -> list[Design]:
        """The models to train, with the main experiments first."""
        initialisations = INITIALISATIONS[1:] if self._has_code_vectors() else INITIALISATIONS[1:2]
        return [Design(recipe, level) for recipe in RECIPES for level in LEVELS] + [
            Design("gru-gru", level, initialisation)
            for initialisation in initialisations
            for level in (LEVELS[2:] if initialisation == "pretrained" else LEVELS)
        ]

    def _experiment(self, design: Design) -> None:
        model: Classifier
        if design.recipe == "tfidf-atomic":
            model = linear.search(self.dataset, design.level, linear.l2_grid(design.level, self.is_quick))
        else:
            codes = self._codes if design.recipe == "gru-gru" and self._has_code_vectors() else None
            grid = neural.l2_grid(design.recipe, self.is_quick)
            model = neural.search(design, self.dataset, self._words, codes, grid, self.options)
        if design == Design(design.recipe, "terminal"):
            notes = len(self.dataset.training.examples) + len(self.dataset.validation.examples)
            named = replace(self.options, name=f"Paper: {design.recipe}")
            card = local_card(named, design.recipe, notes, l2=model.l2, seed=named.seed)
            write_model(export(model, self.dataset, card), self.folder / "models" / f"{design.recipe}.hopi")
        outcome = answers(model, self.test.documents, design.level)
        with replacing(self._file(design)) as unfinished, unfinished.open("wb") as file:
            np.savez(file, confidence=outcome.confidence, l2=outcome.l2, **outcome.guesses)  # type: ignore[arg-type]
        for weights in self._work.glob(f"{design}.*.pt"):
            weights.unlink()

    def _load(self, design: Design) -> Outcome:
        try:
            with np.load(self._file(design)) as saved:
                guesses = {level: saved[level] for level in LEVELS if level in saved}
                return Outcome(guesses, saved["confidence"], float(saved["l2"]))
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{self._file(design)} is damaged. Delete it, and that model is trained again.") from error

    def _baseline(self, name: str, level: Level) -> Outcome:
        tree, notes = ontology(), len(self.test.examples)
        if name == "random":
            guesses = np.random.default_rng(self.options.seed).integers(len(tree.labels[level]), size=notes)
        else:
            guesses = np.full(notes, np.bincount(tree.targets(self.dataset.training.codes, level)).argmax())
        if level == "terminal":
            return Outcome({at: tree.above[at][guesses] for at in LEVELS}, np.ones(notes))
        return Outcome({level: guesses}, np.ones(notes))

    def _claim_folder(self) -> None:
        """Results from other records or settings must not end up in the same tables."""
        digest, options = hashlib.sha256(), self.options
        for example in self.records.examples:
            digest.update(repr(example).encode())
        files = [path and [path.name, path.stat().st_size] for path in self._vector_files()]
        settings = json.dumps([digest.hexdigest(), options.seed, options.epochs, self.is_quick, self.by_patient, files])
        file = self._work / "settings.json"
        if file.exists() and any(self._work.glob("*.np[yz]")) and file.read_text() != settings:
            raise InputError(f"{self.folder} holds a study of other records or settings. Choose another --out.")
        for folder in (self._work, self.folder / "models"):
            folder.mkdir(parents=True, exist_ok=True)
        file.write_text(settings)

    @cached_property
    def _words(self) -> np.ndarray:
        file = self._work / "words.npy"
        if not file.exists():
            words = vectors.word_vectors(self.dataset, self.options)
            with replacing(file) as unfinished, unfinished.open("wb") as output:
                np.save(output, words)
        return np.load(file)

    @cached_property
    def _codes(self) -> vectors.Vectors:
        if self.options.code_vectors:
            return vectors.read_code_vectors(self.options.code_vectors)
        return vectors.train_code_vectors(self._code_lists, self.options)

    def _has_code_vectors(self) -> bool:
        return bool(self.options.code_vectors or self._code_lists)

    def _vector_files(self) -> tuple[Path | None, Path | None]:
        return self.options.word_vectors, self.options.code_vectors

    def _file(self, design: Design) -> Path:
        return self._work / f"{design}.npz"


def answers(model: Classifier, documents: Sequence[np.ndarray], level: Level) -> Outcome:
    """A terminal model answers for the higher levels too, by the truncated-terminal strategy."""
    guesses: dict[Level, list[int]] = {at: [] for at in (LEVELS if level == "terminal" else [level])}
    confidence: list[float] = []
    for first in range(0, len(documents), _NOTES_AT_ONCE):
        p = softmax(model.scores(documents[first : first + _NOTES_AT_ONCE]) + model.bias, axis=1)
        confidence.extend(p.max(axis=1))
        for at, found in guesses.items():
            found.extend((p if at == level else ontology().truncate(p, at)).argmax(axis=1))
    return Outcome({at: np.array(found) for at, found in guesses.items()}, np.array(confidence), model.l2)
