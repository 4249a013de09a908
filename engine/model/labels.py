"""From a model's labels to the code book's leaves."""

from collections.abc import Sequence

import numpy as np

from engine.codebook.tree import codebook
from engine.model.file import NO_CODE


class LabelMap:
    """A label that is not billable shares its value equally among the billable codes under it."""

    def __init__(self, labels: Sequence[str]) -> None:
        book = codebook()
        self.no_code = labels.index(NO_CODE) if NO_CODE in labels else None
        self._size = len(labels)
        ranges = {at: book.leaf_range(book[label]) for at, label in enumerate(labels) if at != self.no_code}
        widths = np.array([under.stop - under.start for under in ranges.values()])
        self._labels = np.repeat(list(ranges), widths)
        self._leaves = np.array([leaf for under in ranges.values() for leaf in range(under.start, under.stop)])
        self._shares = np.repeat(1 / widths, widths)

    def to_leaves(self, label_values: np.ndarray) -> np.ndarray:
        return np.bincount(self._leaves, label_values[self._labels] * self._shares, len(codebook().leaves))

    def share_within(self, leaves: slice) -> np.ndarray:
        """For each label, how much of it lies among these leaves."""
        inside = (leaves.start <= self._leaves) & (self._leaves < leaves.stop)
        return np.bincount(self._labels, inside * self._shares, self._size)
