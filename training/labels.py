"""The labels of our own recipes, and the loss that scores every level of the tree."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from engine.codebook.tree import LEVELS, codebook
from engine.model.file import NO_CODE

# How much chapter, sub-chapter, major and the code itself count in a loss.
LEVEL_WEIGHTS = np.array([0.15, 0.15, 0.35, 0.35], np.float32)


class LabelSpace:
    """Every billable code outside the E codes, in the book's order, and then NO_CODE.

    The labels under any node are therefore a range, which is how targets are given.
    """

    def __init__(self) -> None:
        book = codebook()
        self.leaves = [leaf for leaf in book.leaves if not leaf.is_external_cause]
        self.labels = (*(leaf.code for leaf in self.leaves), NO_CODE)
        self.size = len(self.labels)
        self.majors = self.groups("major")

    def targets(self, codes: Sequence[str]) -> np.ndarray:
        """[codes, levels, 2]: the range of labels that counts as right at each level."""
        ranges = {code: self._ranges(code) for code in set(codes)}
        return np.array([ranges[code] for code in codes]).reshape(-1, len(LEVELS), 2)

    def counts(self, codes: Sequence[str]) -> np.ndarray:
        """How many of `codes` fall on each label; an incomplete one is shared out."""
        counts = np.zeros(self.size)
        for first, stop in self.targets(codes)[:, -1]:
            counts[first:stop] += 1 / (stop - first)
        return counts

    def groups(self, level: str) -> np.ndarray:
        """Each label's node at `level`, numbered from 0. NO_CODE is a group of its own."""
        numbers = next(numbers for name, numbers in codebook().ancestors.items() if name == level)
        return np.unique(np.append(numbers[: len(self.leaves)], len(codebook().nodes)), return_inverse=True)[1]

    def paths(self) -> np.ndarray:
        """[labels, 5]: the nodes on each label's path. NO_CODE and padding get numbers past the book's."""
        book = codebook()
        paths = np.full((self.size, 5), len(book.nodes) + 1)
        paths[-1, 0] = len(book.nodes)
        for label, leaf in enumerate(self.leaves):
            path = [node.number for node in book.path(leaf)]
            paths[label, : len(path)] = path
        return paths

    def _ranges(self, code: str) -> list[tuple[int, int]]:
        if code == NO_CODE:
            return [(self.size - 1, self.size)] * len(LEVELS)
        book = codebook()
        nodes = [*(book.at_level(book[code], level) or book[code] for level in LEVELS[:-1]), book[code]]
        return [(under.start, under.stop) for under in map(book.leaf_range, nodes)]


@cache
def label_space() -> LabelSpace:
    return LabelSpace()


def tree_loss(
    logits: np.ndarray, targets: np.ndarray, floors: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cross-entropy, averaged over the levels, and its gradient. `logits` is overwritten.

    `floors` [rows, levels] is the chance of the target having been recorded by mistake. A target that the model finds
    less probable than that then stops pulling on it.
    """
    logits -= logits.max(axis=1, keepdims=True)
    p = np.exp(np.maximum(logits, -60, out=logits), out=logits)
    p /= p.sum(axis=1, keepdims=True)
    losses = np.zeros(len(p))
    for row, ranges in enumerate(targets.tolist()):
        line = p[row]
        masses = np.array([line[first:stop].sum() for first, stop in ranges])
        chances = masses if floors is None else masses + floors[row]
        losses[row] = -LEVEL_WEIGHTS @ np.log(chances)
        shares = (LEVEL_WEIGHTS / chances).astype(p.dtype)
        pulls = [line[first:stop] * share for (first, stop), share in zip(ranges, shares, strict=True)]
        line *= shares @ masses
        for (first, stop), pull in zip(ranges, pulls, strict=True):
            line[first:stop] -= pull
    return losses, p
