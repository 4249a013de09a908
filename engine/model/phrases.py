"""TF-IDF over stems and phrases, in which a negated, inherited or long-standing finding weighs less."""

import json
from collections.abc import Sequence

import numpy as np

from engine.model.features import Features
from engine.notes.terms import terms

KIND = "phrases"
MAX_CHARACTERS = 32_000


def pack(vocabulary: Sequence[str], idf: np.ndarray, context_weights: Sequence[float]) -> bytes:
    content = {"vocabulary": list(vocabulary), "idf": idf.astype(float).round(2).tolist(), "contexts": context_weights}
    return json.dumps(content).encode()


class Phrases:
    def __init__(self, data: bytes) -> None:
        content = json.loads(data)
        self._ids = {term: number for number, term in enumerate(content["vocabulary"])}
        self._idf = np.array(content["idf"], np.float32)
        self.size = len(self._idf)
        self._is_phrase = np.array([" " in term for term in self._ids], bool)
        self._context_weights = np.array(content["contexts"], np.float32)

    def __call__(self, text: str) -> Features:
        """One token for each occurrence. Those of a term share its weight, and the terms' weights have length 1."""
        known = self._ids
        found = [(known[term], *rest) for term, *rest in terms(text[:MAX_CHARACTERS]) if term in known]
        table = np.array(found, np.int64).reshape(-1, 4)
        ids, shares = table[:, 0].copy(), self._context_weights[table[:, 3]]
        distinct, which = np.unique(ids, return_inverse=True)
        counts = np.bincount(which, shares)
        values = np.where(counts > 1, 1 + np.log(counts), counts) * self._idf[distinct]
        weights = (values / counts / (np.linalg.norm(values) or 1))[which] * shares
        # A phrase becomes two tokens of half its weight, one on each word, so that evidence credits both.
        is_phrase = self._is_phrase[ids]
        weights = np.where(is_phrase, weights / 2, weights).astype(np.float32)
        ends = np.append(table[:, 2], table[is_phrase, 1] + 1)
        return Features(
            np.append(ids, ids[is_phrase])[None],
            np.append(weights, weights[is_phrase])[None],
            np.stack([ends - 1, ends], axis=1)[None],
            min(len(text), MAX_CHARACTERS),
        )
