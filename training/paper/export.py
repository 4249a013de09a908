"""A trained terminal model as a checked and calibrated `.hopi` file."""

import secrets
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from engine.errors import InputError
from engine.model.file import Card, ModelFile, Part
from engine.model.memory import remember
from engine.model.model import FEATURISERS
from engine.model.runtime import open_session
from training.calibration import fit_mixture
from training.paper.documents import Dataset, Documents
from training.paper.ontology import ontology

_CALIBRATION_NOTES = 2000  # more would only take longer to settle three numbers
_TOLERANCE = 2e-3  # of the largest score; the TF-IDF weights are kept in 16 bits


class Classifier(Protocol):
    """A label's logit is its bias plus its score."""

    @property
    def featuriser(self) -> str: ...

    @property
    def bias(self) -> np.ndarray: ...

    @property
    def l2(self) -> float: ...

    def scores(self, documents: Documents) -> np.ndarray: ...

    def graph(self) -> bytes: ...


def export(model: Classifier, dataset: Dataset, card: Card) -> ModelFile:
    tree, training, validation = ontology(), dataset.training, dataset.validation
    labels = tree.labels["terminal"]
    counts = np.bincount(tree.targets(training.codes), minlength=len(labels))
    sharpness, bias = _calibrate(model, dataset, counts)
    part = Part(model.graph(), model.featuriser, dataset.vocabulary.pack(), sharpness)
    check(part, model, _of_several_lengths(dataset))
    salt = secrets.token_bytes(16)
    hashes = remember((example.text for fold in (training, validation) for example in fold.examples), salt)
    return ModelFile(card, (part,), tuple(labels), counts, counts, bias, salt=salt, trained_hashes=hashes)


def check(part: Part, model: Classifier, texts: Sequence[str]) -> None:
    """The graph must score each text as the trained model does: alone, and padded in a batch with the others."""
    featuriser = FEATURISERS[model.featuriser](part.featuriser_data)
    session: Any = open_session(part.graph)
    notes = [features for features in map(featuriser, texts) if features.ids.size]
    expected = model.scores([note.ids[0] for note in notes])
    alone = [session.run(None, note.feed())[0][0] for note in notes]
    width = max(note.ids.size for note in notes)
    feeds = [note.feed(np.full_like(note.ids, row)) for row, note in enumerate(notes)]
    batch = {
        name: np.vstack([np.pad(feed[name], ((0, 0), (0, width - feed[name].size))) for feed in feeds])
        for name in feeds[0]
    }
    gap = np.abs(np.array([alone, session.run(None, batch)[0]]) - expected).max()
    if not gap <= _TOLERANCE * max(1, np.abs(expected).max()):
        raise InputError(f"The exported graph's scores differ from the model's by {gap:.2g}, so it was not written.")


def _of_several_lengths(dataset: Dataset) -> list[str]:
    """From one word to more than the models read."""
    texts = sorted((example.text for example in dataset.training.examples), key=len)
    word = max(dataset.vocabulary.words, key=lambda word: sum(map(str.isalpha, word)))
    return [word, *texts[:: max(1, len(texts) // 5)], texts[-1], " ".join(texts[-600:])]


def _calibrate(model: Classifier, dataset: Dataset, counts: np.ndarray) -> tuple[float, np.ndarray]:
    """The weight of the scores, and the new bias.

    Labels that training never met start with Good and Turing's share: together, as much as those met once.
    """
    fold, is_unseen = dataset.validation, counts == 0
    bias, has_none = model.bias.copy(), np.isinf(model.bias)
    if has_none.any():
        rarest = bias[counts == counts[~is_unseen].min()].mean()
        bias[has_none] = rarest + np.log((1 + np.sum(counts == 1)) / has_none.sum())
    some = slice(None, None, -(-len(fold.examples) // _CALIBRATION_NOTES))
    priors = np.array([bias - bias.mean(), is_unseen])
    scores, targets = model.scores(fold.documents[some])[None], ontology().ranges(fold.codes[some])
    weights = fit_mixture(scores, priors, targets, np.array([1.0, 1.0, 0.0]))
    return float(weights[0]), weights[1:] @ priors
