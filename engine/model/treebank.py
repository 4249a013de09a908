"""The paper's two ways to read a note: as a sequence of Treebank tokens, and as their TF-IDF weights."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from engine.model.features import Features
from engine.notes.tokens import tokens

SEQUENCE, TFIDF = "treebank", "treebank-tfidf"
MAX_TOKENS = 500
UNKNOWN = 0  # the id of every token outside the vocabulary; the words' ids follow it


@dataclass(frozen=True)
class Vocabulary:
    words: Sequence[str]
    idf: Sequence[float]  # by id
    is_verbatim: bool  # as in the paper; otherwise case is folded, and an unknown token is passed over

    def __len__(self) -> int:
        return len(self.words) + 1

    def pack(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    def look_up(self, words: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the tokens that are read, and which of `words` those are."""
        ids = np.array([self._ids.get(word if self.is_verbatim else word.lower(), UNKNOWN) for word in words], np.int64)
        is_read = (ids != UNKNOWN) | self.is_verbatim
        return ids[is_read], is_read

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words, UNKNOWN + 1)}


class TokenSequence:
    """The tokens weigh the same, and 1 together, so a weighted sum over them is the mean of equation 5."""

    def __init__(self, data: bytes) -> None:
        self._vocabulary = Vocabulary(**json.loads(data))
        self._is_word = np.array([False, *(any(map(str.isalpha, word)) for word in self._vocabulary.words)])
        self._idf = np.array(self._vocabulary.idf, np.float32)

    def __call__(self, text: str) -> Features:
        found = list(islice(tokens(text), MAX_TOKENS + 1))
        read_to = found[MAX_TOKENS - 1][2] if len(found) > MAX_TOKENS else len(text)
        ids, is_read = self._vocabulary.look_up(token[0] for token in found[:MAX_TOKENS])
        spans = np.array([token[1:] for token in found[:MAX_TOKENS]], np.int64).reshape(-1, 2)[is_read]
        if not self._is_word[ids].any():
            ids, spans = ids[:0], spans[:0]
        return Features(ids[None], self.weights(ids)[None], spans[None], read_to)

    def weights(self, ids: np.ndarray) -> np.ndarray:
        return np.ones(len(ids), np.float32) / len(ids)


class TfIdf(TokenSequence):
    """Each occurrence weighs its token's idf, so a token's occurrences add up to equation 4."""

    def weights(self, ids: np.ndarray) -> np.ndarray:
        return self._idf[ids]
