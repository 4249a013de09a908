"""Episodes made ready to learn from. The bundled model reads each note once, and every fold reuses its answer."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from engine.errors import InputError
from engine.model.file import NO_CODE
from engine.model.memory import fingerprint
from engine.model.model import LEAST_CLINICAL, Model, on_every_core
from engine.model.phrases import Phrases
from engine.paths import STARTER_MODEL
from training import knowledge
from training.corpus import FEWEST_EXAMPLES, Example, check_enough
from training.labels import label_space
from training.lexical import fit_featuriser, term_matrix
from training.privacy import without_rare_words

MAX_EPISODES = 100_000  # each keeps a score for every label in memory

Progress = Callable[[str], object]


@dataclass(frozen=True, slots=True)
class Lessons:
    """Rows are the examples in order, and then a few texts that are not clinical."""

    bundled: Model
    examples: Sequence[Example]
    texts: Sequence[str]  # as they were read, without their rare words
    groups: np.ndarray  # the same for one patient's episodes, and for copies of one note
    targets: np.ndarray
    logits: np.ndarray  # the bundled model's, in half precision
    vectors: np.ndarray
    terms: sparse.csr_array
    featuriser_data: bytes
    is_clinical: np.ndarray

    @property
    def coded_rows(self) -> np.ndarray:
        return np.flatnonzero([bool(example.code) for example in self.examples])

    @property
    def non_clinical_rows(self) -> np.ndarray:
        return np.arange(len(self.examples), len(self.logits))

    def folds(self, rows: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
        """`rows` in `count` parts of about equal size, with no group in two."""
        groups, which = np.unique(self.groups[rows], return_inverse=True)
        fold = np.random.default_rng(seed).permutation(len(groups))[which] % count
        return [rows[fold == number] for number in range(count)]


def prepare(examples: Sequence[Example], min_patients: int, progress: Progress) -> Lessons:
    check_enough(examples)
    if len(examples) > MAX_EPISODES:
        raise InputError(f"{len(examples):,} episodes are more than the {MAX_EPISODES:,} that can be learnt at once.")
    groups = _groups(examples)
    if groups.max() + 1 < FEWEST_EXAMPLES // 2:
        raise InputError(
            f"The episodes come from only {groups.max() + 1} different patients or notes: too few to learn from."
        )
    progress("Setting rare words aside")
    by_group = [replace(example, patient=str(group)) for example, group in zip(examples, groups, strict=True)]
    scrubbed = without_rare_words(by_group, min_patients)
    texts = [example.text for example in (*scrubbed, *knowledge.non_clinical()[::3])]

    bundled, space = Model.load(STARTER_MODEL), label_space()
    logits, vectors = np.zeros((len(texts), space.size), np.float16), {}
    is_clinical, began = np.zeros(len(texts), bool), time.monotonic()
    for row, reading in enumerate(on_every_core(bundled.read, texts)):
        p = bundled.label_probabilities(reading)
        logits[row], is_clinical[row] = np.log(p + 1e-30), reading.is_known and p[:-1].sum() >= LEAST_CLINICAL
        if reading.embedding is not None:
            vectors[row] = reading.embedding[0]
        if row % 250 == 50:
            minutes = (time.monotonic() - began) * (len(texts) - row) / row / 60
            progress(f"Reading the notes: {row / len(texts):.0%}, about {minutes:.0f} min left")
    if sum(is_clinical[row] for row, example in enumerate(examples) if example.code) < FEWEST_EXAMPLES // 2:
        raise InputError("Hardly any of the notes reads as a clinical history. Check which column holds them.")
    stacked = np.zeros((len(texts), len(next(iter(vectors.values())))), np.float32)
    stacked[list(vectors)] = list(vectors.values())

    progress("Counting words")
    featuriser_data = fit_featuriser(scrubbed, min_patients)
    terms = term_matrix(Phrases(featuriser_data), texts)
    targets = space.targets([example.code or NO_CODE for example in examples])
    return Lessons(bundled, examples, texts, groups, targets, logits, stacked, terms, featuriser_data, is_clinical)


def _groups(examples: Sequence[Example]) -> np.ndarray:
    first_with: dict[tuple[str, str], int] = {}
    links = [
        (row, first_with.setdefault(key, row))
        for row, example in enumerate(examples)
        for key in (("note", fingerprint(example.text)), ("patient", example.patient))
        if key[1]
    ]
    graph = sparse.coo_array((np.ones(len(links)), tuple(zip(*links, strict=True))), (len(examples),) * 2)
    return connected_components(graph, directed=False)[1]
