"""The paper's four-level tree (2.2, 3.1), on which fourth and fifth digits alike hang straight from their major."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from engine.codebook.tree import LEVELS, Level, codebook

NO_NODE = -1  # pads the path of a terminal label that is itself a major


class Ontology:
    """Each level's labels are in the book's order, so the terminal labels under any node are a range.

    Nodes are numbered a level at a time, from the top.
    """

    def __init__(self) -> None:
        book = codebook()
        terminals = [node for node in book.nodes if not node.is_group]
        first_leaves = [book.leaf_range(node).start for node in terminals]
        self.labels: dict[Level, list[str]] = {}
        self.above: dict[Level, np.ndarray] = {}  # each terminal label's label at the level
        for level in LEVELS:
            numbers = (
                [node.number for node in terminals] if level == "terminal" else book.ancestors[level][first_leaves]
            )
            distinct, self.above[level] = np.unique(numbers, return_inverse=True)
            self.labels[level] = [book.nodes[number].code for number in distinct]
        self._terminals = {code: label for label, code in enumerate(self.labels["terminal"])}
        offsets = np.cumsum([0, *(len(self.labels[level]) for level in LEVELS[:-1])])
        is_major = np.isin(self.labels["terminal"], self.labels["major"])
        self._paths = np.column_stack([self.above[level] for level in LEVELS]) + offsets
        self._paths[:, -1] = np.where(is_major, NO_NODE, offsets[-1] + np.cumsum(~is_major) - 1)
        self.node_count = int(self._paths.max()) + 1

    def __contains__(self, code: str) -> bool:
        return code in self._terminals

    def targets(self, codes: Iterable[str], level: Level = "terminal") -> np.ndarray:
        return self.above[level][[self._terminals[code] for code in codes]]

    def paths(self, level: Level) -> np.ndarray:
        """[labels, depth]: the nodes from the chapter down to each of the level's labels."""
        return self._paths[self._firsts(level), : LEVELS.index(level) + 1]

    def node_of(self, code: str) -> int:
        return int(self._paths[self._terminals[code]].max())

    def truncate(self, p: np.ndarray, level: Level) -> np.ndarray:
        """Equation 11: from [notes, terminal labels] to [notes, the level's labels]."""
        return p if level == "terminal" else np.add.reduceat(p, self._firsts(level), axis=1)

    def ranges(self, codes: Iterable[str]) -> np.ndarray:
        """[codes, levels, 2]: the terminal labels that count as right at each level, as calibration takes them."""
        labels = self.targets(codes)
        sides = [
            [np.searchsorted(above, above[labels]), np.searchsorted(above, above[labels], "right")]
            for above in self.above.values()
        ]
        return np.transpose(sides, (2, 0, 1))

    def _firsts(self, level: Level) -> np.ndarray:
        return np.flatnonzero(np.diff(self.above[level], prepend=-1))


@cache
def ontology() -> Ontology:
    return Ontology()
