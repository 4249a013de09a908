"""Which episodes a model was trained on. It has learnt their mistakes too, so it must not audit them."""

import hashlib
import re
from collections.abc import Iterable

from engine.model.file import ModelFile

_BYTES = 8


def fingerprint(history: str) -> str:
    """The same for copies of a history that differ in case, spacing or punctuation."""
    return hashlib.sha256(re.sub(r"\W+", "", history.casefold()).encode("utf-8", "replace")).hexdigest()


def remember(histories: Iterable[str], salt: bytes) -> bytes:
    """Sorted, so that the order of the training table is not kept."""
    return b"".join(sorted({_salted(history, salt) for history in histories}))


class Memory:
    def __init__(self, model: ModelFile) -> None:
        self._salt, hashes = model.salt, model.trained_hashes
        self._hashes = {hashes[at : at + _BYTES] for at in range(0, len(hashes), _BYTES)}

    def __contains__(self, history: str) -> bool:
        return bool(self._hashes) and _salted(history, self._salt) in self._hashes


def _salted(history: str, salt: bytes) -> bytes:
    return hashlib.sha256(salt + fingerprint(history).encode()).digest()[:_BYTES]
