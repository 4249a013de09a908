"""The words that speak for and against a node."""

import re
from dataclasses import dataclass

import numpy as np

from engine.codebook.tree import Node, codebook
from engine.model.features import Features
from engine.model.model import Model
from engine.notes.cues import UNTELLING
from engine.notes.section import Span

_WORD = re.compile(r"[^\W_]+(?:['’/.][^\W_]+)*")
_MAX_ROWS = 300  # a longer history is explained a few words at a time, which bounds time and memory
_MOST_FOR, _MOST_AGAINST = 12, 6
_FAINTEST = 0.15


@dataclass(frozen=True, slots=True)
class Clue:
    span: Span
    strength: float  # from -1 (against) to 1 (for), relative to the strongest clue


class Evidence:
    """Each word's share of every label's score, computed once for a note; any node is then one product away."""

    def __init__(self, model: Model, text: str, span: Span) -> None:
        history = text[span[0] : span[1]]
        telling = [match.span() for match in _WORD.finditer(history) if match[0].lower() not in UNTELLING]
        words = np.array(telling, np.int64).reshape(-1, 2)
        step = max(1, -(-len(words) // _MAX_ROWS))
        starts, ends = words[::step, 0], np.append(words[step - 1 : -1 : step, 1], words[-1:, 1])

        def rows(features: Features) -> np.ndarray:
            """Row 0 takes punctuation, marks and untelling words."""
            last = features.spans[..., 1] - 1
            row = np.searchsorted(starts, last, "right")
            return np.where(last < np.append(0, ends)[row], row, 0)

        reading = model.read(history, rows, len(starts) + 1)
        self._model = model
        self._p = model.label_probabilities(reading)
        self._scores = reading.scores[1:]
        self._spans = [(int(start) + span[0], int(end) + span[0]) for start, end in zip(starts, ends, strict=True)]

    def clues(self, node: Node) -> list[Clue]:
        """Strongest first. A word's effect is its first-order effect on the node's log odds."""
        inside = self._model.labels.share_within(codebook().leaf_range(node))
        ours, others = self._p * inside, self._p * (1 - inside).clip(0)
        if not (self._spans and ours.any() and others.any()):
            return []
        effects = self._scores @ (ours / ours.sum() - others / others.sum()).astype(np.float32)
        strengths = effects / (np.abs(effects).max() or 1)
        order = np.argsort(-strengths)
        chosen = [row for row in order[:_MOST_FOR] if strengths[row] > _FAINTEST]
        chosen += [row for row in order[::-1][:_MOST_AGAINST] if strengths[row] < -_FAINTEST]
        return sorted((Clue(self._spans[row], float(strengths[row])) for row in chosen), key=lambda c: -abs(c.strength))
