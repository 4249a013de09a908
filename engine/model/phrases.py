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
        self._context_weights = np.array(content["contexts"], np.float32)

    def __len__(self) -> int:
        return len(self._idf)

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
        return Features(ids[None], weights[None].astype(np.float32), table[None, :, 1:3], min(len(text), MAX_CHARACTERS))
