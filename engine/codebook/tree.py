"""The code tree: chapters, sub-chapters, majors and their fourth and fifth digits."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np

from engine.codebook.spelling import spell
from engine.paths import ASSETS

Level = Literal["chapter", "subchapter", "major", "terminal"]
LEVELS: tuple[Level, ...] = ("chapter", "subchapter", "major", "terminal")
LEVEL_NAMES: dict[Level, str] = {
    "chapter": "chapter",
    "subchapter": "sub-chapter",
    "major": "category",
    "terminal": "full code",
}


class Node(NamedTuple):
    number: int  # position in the book, which lists a node straight before everything under it
    code: str
    title: str
    parent: int  # -1 for a chapter
    billable: bool

    @property
    def is_group(self) -> bool:
        """A chapter or sub-chapter: a range of codes, and not itself a code."""
        return "-" in self.code

    @property
    def is_external_cause(self) -> bool:
        return self.code.startswith("E")

    @property
    def is_symptom(self) -> bool:
        return "780" <= self.code[:3] <= "799"

    @property
    def is_unspecified(self) -> bool:
        title = self.title.lower()
        return "unspecified" in title or "not otherwise specified" in title


class Codebook:
    """The tree, as nodes for people and as arrays for arithmetic.

    A *leaf* is a billable code. Vectors over leaves follow `leaves`; vectors over nodes follow `nodes`.
    """

    edition = "ICD-9-CM v32"

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        """`rows` are (code, parent's code, title) in the book's order."""
        self._numbers = {row[0]: number for number, row in enumerate(rows)}
        parents = {row[1] for row in rows}
        self.nodes = [
            Node(number, code, title, self._numbers.get(parent, -1), code not in parents)
            for number, (code, parent, title) in enumerate(rows)
        ]
        self.leaves = [node for node in self.nodes if node.billable]
        self.parents = np.array([node.parent for node in self.nodes])
        self.leaf_numbers = np.array([leaf.number for leaf in self.leaves])

    def __getitem__(self, code: str) -> Node:
        return self.nodes[self._numbers[code]]

    def __contains__(self, code: str) -> bool:
        return code in self._numbers

    def find(self, typed: str) -> Node | None:
        """The node for a code or range in any usual spelling."""
        code = spell(typed)
        return self[code] if code is not None and code in self else None

    def children(self, node: Node | None) -> list[Node]:
        """The nodes straight under `node`; under None, the chapters."""
        return self._children[node.number if node else -1]

    def path(self, node: Node) -> list[Node]:
        """From the chapter down to `node`."""
        return [*self.path(self.nodes[node.parent]), node] if node.parent >= 0 else [node]

    def leaf_range(self, node: Node) -> slice:
        """Where the leaves under `node` lie in a vector over leaves."""
        first = int(self._first_leaf[node.number])
        return slice(first, first + int(self._leaf_counts[node.number]))

    def at_level(self, node: Node, level: Level) -> Node | None:
        """The node on `node`'s path at `level`; None when `node` lies above that level."""
        found = self.nodes[self.ancestors[level][self.leaf_range(node).start]]
        return found if found.number <= node.number else None

    def parting_level(self, one: Node, other: Node) -> Level | None:
        """The highest level at which two paths differ; None when one lies on the other."""
        if one in self.path(other) or other in self.path(one):
            return None
        return next(
            (level for level in LEVELS[:-1] if self.at_level(one, level) != self.at_level(other, level)), "terminal"
        )

    def sum_up(self, leaf_values: np.ndarray) -> np.ndarray:
        """A vector over nodes, in which each is the sum of its children."""
        totals = np.zeros(len(self.nodes))
        totals[self.leaf_numbers] = leaf_values
        for numbers, parents in self._generations:
            totals += np.bincount(parents, totals[numbers], len(totals))
        return totals

    @cached_property
    def ancestors(self) -> dict[Level, np.ndarray]:
        """For each level, every leaf's node number there. A chapter without sub-chapters stands for its own."""
        is_group = np.array([node.is_group for node in self.nodes])
        major = self.leaf_numbers
        while not (found := is_group[self.parents[major]]).all():
            major = np.where(found, major, self.parents[major])
        subchapter = self.parents[major]
        chapter = np.where(self.parents[subchapter] < 0, subchapter, self.parents[subchapter])
        return {"chapter": chapter, "subchapter": subchapter, "major": major, "terminal": self.leaf_numbers}

    @cached_property
    def level_numbers(self) -> dict[Level, np.ndarray]:
        """The node numbers of each level, in the book's order."""
        return {level: np.unique(numbers) for level, numbers in self.ancestors.items()}

    @cached_property
    def _children(self) -> list[list[Node]]:
        children: list[list[Node]] = [[] for _ in range(len(self.nodes) + 1)]
        for node in self.nodes:
            children[node.parent].append(node)
        return children

    @cached_property
    def _generations(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Node numbers with their parents', one depth at a time, deepest first."""
        generations: list[tuple[np.ndarray, np.ndarray]] = []
        numbers = np.flatnonzero(self.parents < 0)
        while len(numbers := np.flatnonzero(np.isin(self.parents, numbers))):
            generations.insert(0, (numbers, self.parents[numbers]))
        return generations

    @cached_property
    def _first_leaf(self) -> np.ndarray:
        return np.searchsorted(self.leaf_numbers, np.arange(len(self.nodes)))

    @cached_property
    def _leaf_counts(self) -> np.ndarray:
        return self.sum_up(np.ones(len(self.leaves)))


def table_rows(name: str) -> list[list[str]]:
    """The rows of one of the tab-separated tables under `assets/codebook`."""
    lines = (ASSETS / "codebook" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def codebook() -> Codebook:
    return Codebook(table_rows("codes.tsv"))
