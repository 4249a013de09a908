"""Look-up by code, title or the names that clinicians use."""

import heapq
import re
import unicodedata
from functools import cache

from engine.codebook.conditions import conditions, icd10_terms
from engine.codebook.spelling import spell
from engine.codebook.tree import Node, codebook

_FILLERS = frozenset({"of", "the", "and", "with", "in", "to", "for", "due"})
_CODE_START = re.compile(r"[VE]?\d[\d.]*", re.IGNORECASE)
_SEPARATORS = bytes(byte if chr(byte).isalnum() or byte in b"\n|" else 32 for byte in range(256))
_MOST_WORDS = 12


def search(query: str, limit: int = 50) -> list[Node]:
    """Matching nodes, best first. A code gives itself and what lies under it."""
    found = _by_code(query.strip(), limit)
    return found if found or spell(query) == query.strip() else word_index().search(query, limit)


def _by_code(query: str, limit: int) -> list[Node]:
    book = codebook()
    if node := book.find(query):
        return book.nodes[node.number : book.leaves[book.leaf_range(node).stop - 1].number + 1][:limit]
    if not _CODE_START.fullmatch(query):
        return []
    start = spell(query) or query.upper()
    # A spreadsheet turns 038.9 into 38.9. In a look-up the coder sees the title, so restoring it is safe.
    whole, dot, decimals = start.partition(".")
    start = whole.zfill(3) + dot + decimals if dot and whole.isdigit() else start
    return [node for node in book.nodes if node.code.startswith(start) and not node.is_group][:limit]


def _fold(text: str) -> str:
    """Lower case, with accents, possessives, plurals and British spellings levelled."""
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").replace(b"'", b"")
    words = plain.translate(_SEPARATORS).decode() + " "
    for old, new in (("ae", "e"), ("oe", "e"), ("our ", "or "), ("ies ", "y ")):
        words = words.replace(old, new)
    return re.sub(r"s(?= )(?<=[a-z]{3}[^s]s)", "", words)


class WordIndex:
    """Each node's phrases as one line of text: scanning 18,000 lines is quicker than building a real index."""

    def __init__(self) -> None:
        book, known, terms = codebook(), conditions(), icd10_terms()
        self._nodes = book.nodes
        self._tiers = [known[node.code].tier if node.code in known else 0 for node in book.nodes]
        lines = []
        for node in book.nodes:
            names = known[node.code].names if node.code in known else ()
            lines.append(f"| {' | '.join((node.title, *names))} || {' | '.join(terms.get(node.code, ()))} |")
        self._lines = re.sub("  +", " ", _fold("\n".join(lines))).split("\n")
        self._common_first = sorted(range(len(lines)), key=lambda number: -self._tiers[number])

    def search(self, query: str, limit: int) -> list[Node]:
        typed = _fold(query.replace("|", " ")).split()[:_MOST_WORDS]
        words = [word for word in typed if word not in _FILLERS] or typed
        if not words:
            return []
        # Only the last word may be unfinished; and a word that no line holds must not hide the others.
        needles = [f" {word} " if len(word) <= 3 else f" {word}" for word in words[:-1]] + [f" {words[-1]}"]
        numbers = self._holding(needles)
        if not numbers and len(needles) > 1:
            fewer = (self._holding(needles[:left] + needles[left + 1 :]) for left in range(min(len(needles), 4)))
            numbers = min(filter(None, fewer), key=len, default=[])
        phrase = f" {' '.join(typed)} "
        ranked = heapq.nlargest(limit, numbers[:2000], key=lambda number: self._merit(number, phrase, words))
        return [self._nodes[number] for number in ranked]

    def _holding(self, needles: list[str]) -> list[int]:
        numbers, lines = self._common_first, self._lines
        for needle in sorted(needles, key=len, reverse=True):
            numbers = [number for number in numbers if needle in lines[number]]
        return numbers

    def _merit(self, number: int, phrase: str, words: list[str]) -> float:
        line, node = self._lines[number], self._nodes[number]
        own = line[: line.index("||") + 1]
        return (
            6 * (f"|{phrase}|" in own)
            + 3 * (f"|{phrase}|" in line)
            + 2 * (phrase in own)
            + 3 * sum(f" {word} " in own for word in words) / len(words)
            + 0.6 * self._tiers[number]
            + 0.7 * node.billable
            - 2 * node.is_external_cause
            - len(node.title) / 100
        )


@cache
def word_index() -> WordIndex:
    return WordIndex()
