"""The model-written knowledge in `assets/knowledge`, as text to train on."""

from functools import cache

import numpy as np

from engine.codebook.conditions import Condition, conditions, icd10_terms, knowledge_lines
from engine.codebook.tree import codebook
from engine.model.file import NO_CODE
from training.corpus import Example


def written_notes() -> list[Example]:
    return [Example(text, code) for code, text in knowledge_lines("notes/*.txt")]


def non_clinical() -> list[Example]:
    return [Example(" ".join(fields), NO_CODE) for fields in knowledge_lines("non_clinical.txt")]


@cache
def names() -> dict[str, list[str]]:
    """Every code outside the E codes, with its title and then its other names."""
    known, terms = conditions(), icd10_terms()
    return {
        node.code: [node.title, *(known[node.code].names if node.code in known else ()), *terms.get(node.code, ())]
        for node in codebook().nodes
        if not (node.is_group or node.is_external_cause)
    }


def scripts() -> list[Condition]:
    return [condition for condition in conditions().values() if condition.cues]


def tiers() -> np.ndarray:
    """Each billable code's frequency tier; 0 where none is written."""
    known = conditions()
    return np.array([known[leaf.code].tier if leaf.code in known else 0 for leaf in codebook().leaves])
