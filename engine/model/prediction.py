"""What a model makes of one note."""

from dataclasses import dataclass

import numpy as np

from engine.codebook.tree import Level, Node, codebook
from engine.notes.section import Span

NO_TEXT = "There is no text to read."
NOT_CLINICAL = "The text does not read as a clinical history."


@dataclass(frozen=True, slots=True, eq=False)
class Prediction:
    span: Span  # the characters that were scored
    heading: str | None  # None when the span was chosen by hand, or is the whole text for want of a heading
    is_cut: bool  # the history goes on past `span`, and the model could read no further
    abstained: str | None
    p: np.ndarray  # over the code book's nodes; all zero after an abstention
    was_trained_on: bool = False  # the model has then learnt this note's recorded code, right or wrong

    def of(self, node: Node) -> float:
        return min(float(self.p[node.number]), 1.0)

    def top(self, level: Level, count: int = 5) -> list[tuple[Node, float]]:
        book = codebook()
        numbers = book.level_numbers[level]
        if count < len(numbers):
            numbers = np.sort(numbers[np.argpartition(-self.p[numbers], count)[:count]])
        nodes = [book.nodes[number] for number in numbers[np.argsort(-self.p[numbers], kind="stable")]]
        return [(node, self.of(node)) for node in nodes if self.of(node) > 0]

    def best_under(self, node: Node | None) -> Node:
        """The most probable billable code under `node`, or in the whole book."""
        book = codebook()
        numbers = book.leaf_numbers[book.leaf_range(node)] if node else book.leaf_numbers
        return book.nodes[numbers[self.p[numbers].argmax()]]

    def likely_nodes(self, at_least: float = 0.15) -> list[Node]:
        """The nodes worth opening: those of at least this probability, and the path to the best code."""
        if self.abstained:
            return []
        book = codebook()
        likely = {book.nodes[number] for number in np.flatnonzero(self.p >= at_least)}
        return sorted(likely.union(book.path(self.best_under(None))))


def percent(p: float) -> str:
    """Never a flat 0% or 100%, which no model is entitled to."""
    return "<0.1%" if p < 0.001 else f"{p:.1%}" if p < 0.0995 else ">99%" if p > 0.99 else f"{p:.0%}"
