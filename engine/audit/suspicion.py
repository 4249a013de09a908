"""How probable it is that a recorded code is wrong, given the note and how coders err.

Two stories can end in the recorded code. In one it is right, or as good as right. In the other some other code is
right and the coder slipped from it, which happens mostly to near codes and to common ones. Suspicion is the second
story's share. A rare code that the model finds improbable is therefore no more suspect than its rarity explains.
"""

import numpy as np

from engine.codebook.tree import Node, codebook
from engine.model.file import ErrorModel
from engine.model.model import Model

_NEIGHBOURS = 3  # categories on either side
_NOTES_TO_KNOW = 2  # with this many training notes, a code's own probability counts half and its category's half
_VERDICTS_TO_TRUST = 10


class Suspicion:
    def __init__(self, model: Model, errors: ErrorModel | None = None) -> None:
        book = self._book = codebook()
        self.errors = errors or model.file.error_model
        usage = model.labels.to_leaves(model.file.usage)
        self._is_known = book.sum_up(usage) > 0
        self._counts = book.sum_up(model.labels.to_leaves(model.file.counts))
        leaf_usage = np.maximum(usage, usage[usage > 0].min() / 10)
        leaf_usage /= leaf_usage.sum()
        self._usage = book.sum_up(leaf_usage)
        self._is_symptom = np.array([leaf.is_symptom for leaf in book.leaves])
        self._rings = {node.number: rings for node, rings in self._all_rings()}
        # The usage at each distance from each leaf: what a slip from that leaf chooses among.
        before = np.append(0, leaf_usage.cumsum())
        within = np.ones((5, len(leaf_usage)))
        for rings in self._rings.values():
            for depth, ring in enumerate(rings, 1):
                within[depth, rings[-1]] = before[ring.stop] - before[ring.start]
        within[4] = leaf_usage
        around = within[:-1] - within[1:]
        self._slips = np.array(self.errors.distances)[:, None] / np.where(around > 1e-12, around, np.inf)

    def knows(self, recorded: Node) -> bool:
        """Whether the model has learnt anything of this code's category. If not, its silence means nothing."""
        major = self._book.at_level(recorded, "major")
        return major is not None and bool(self._is_known[major.number])

    def __call__(self, p: np.ndarray, recorded: Node) -> float:
        """`p` is a prediction's probability on every node."""
        book, errors = self._book, self.errors
        leaves = p[book.leaf_numbers]
        major = book.ancestors["major"][book.leaf_range(recorded).start]
        usage, rings = self._usage[recorded.number], [slice(None), *self._rings[major], book.leaf_range(recorded)]

        # A code that the model barely knows, or an unspecified one, is as good as its category.
        by_category = leaves[rings[3]].sum() * usage / self._usage[major]
        borrowed = errors.unfamiliar * _NOTES_TO_KNOW / (_NOTES_TO_KNOW + self._counts[recorded.number])
        right = leaves[rings[4]].sum() + (borrowed + errors.unspecified * recorded.is_unspecified) * by_category
        if not recorded.is_symptom:
            # Study turns some symptoms into the disease behind them, so those count for the likeliest diseases.
            symptoms = leaves[self._is_symptom].sum()
            right *= 1 + errors.after_study * symptoms / max(1 - symptoms, 1e-9)
            leaves = np.where(self._is_symptom, (1 - errors.after_study) * leaves, leaves)
        right += errors.doubt * usage  # the model may simply have misread the note

        slipped = usage * sum(
            slips[outer] @ leaves[outer] - slips[inner] @ leaves[inner]
            for slips, outer, inner in zip(self._slips, rings, rings[1:], strict=False)
        )
        for code, right_code, times in errors.confusions:
            if code == recorded.code and right_code in book:
                slipped += times / (times + _VERDICTS_TO_TRUST) * leaves[book.leaf_range(book[right_code])].sum()
        wrong = errors.error_rate * max(slipped, 0)
        return float(wrong / (wrong + (1 - errors.error_rate) * right + 1e-300))

    def _all_rings(self) -> list[tuple[Node, tuple[slice, slice, slice]]]:
        """For each category, the leaves of its chapter, of its neighbourhood, and of itself."""
        book = self._book
        majors = [book.nodes[number] for number in book.level_numbers["major"]]
        found = []
        for at, major in enumerate(majors):
            chapter = book.leaf_range(book.path(major)[0])
            first, last = majors[max(at - _NEIGHBOURS, 0)], majors[min(at + _NEIGHBOURS, len(majors) - 1)]
            near = slice(
                max(book.leaf_range(first).start, chapter.start), min(book.leaf_range(last).stop, chapter.stop)
            )
            found.append((major, (chapter, near, book.leaf_range(major))))
        return found
