"""What a featuriser hands to a graph."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True, slots=True)
class Features:
    """Tokens laid out as [windows, width]. A text with nothing known in it has width 0."""

    ids: np.ndarray  # int64
    weights: np.ndarray  # float32; 0 for padding
    spans: np.ndarray  # [windows, width, 2]: each token's characters; empty for one that stands for no text
    read_to: int  # the end of the text, or where a featuriser with a limit stopped

    def feed(self, rows: np.ndarray | None = None) -> dict[str, np.ndarray]:
        return {"ids": self.ids, "weights": self.weights, "rows": np.zeros_like(self.ids) if rows is None else rows}


class Featuriser(Protocol):
    """Training and inference share these. Each is built from the bytes that a model file keeps for it."""

    def __call__(self, text: str) -> Features: ...
