"""The checks on a principal code that need no model."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import numpy as np

from engine.codebook.tree import Node, codebook, table_rows

Sex = Literal["female", "male"]

# First and last age in whole years, and who that is in words.
AGES = {
    "newborn": (0, 0, "newborns"),
    "child": (0, 17, "children up to 17"),
    "maternity": (12, 55, "ages 12 to 55"),
    "adult": (15, 124, "ages 15 and over"),
}


@dataclass(frozen=True, slots=True)
class Patient:
    """What a table's columns state. Age and sex read from a note never come here: it may be the mother's."""

    age: int | None = None
    sex: Sex | None = None


@dataclass(frozen=True, slots=True)
class Edit:
    rule: str
    reason: str


def failed_edits(
    node: Node, patient: Patient | None = None, secondary: Collection[Node] = (), date: str | None = None
) -> list[Edit]:
    """Why `node` cannot be this patient's principal code. Empty when it can.

    `date` is the episode's, in ISO form, or empty where it is unknown. None judges the code as of today.
    """
    code, under = node.code, codebook().leaf_range(node)
    edits = []
    until = complete_until(node)
    if not node.billable and (until is None or date is None or date >= until):
        edits.append(Edit("incomplete_code", f"{code} needs more digits{f' since {until}' if until else ''}."))
    if node.is_external_cause:
        edits.append(Edit("external_cause", f"{code} is an external cause, which cannot be the principal code."))
    if covered("manifestation")[under].all():
        edits.append(Edit("manifestation", f"{code} is a manifestation: the underlying disease is coded first."))
    if covered("unacceptable")[under].all():
        edits.append(Edit("unacceptable_principal", f"{code} is not accepted as the principal code of an admission."))
    if node in secondary:
        edits.append(Edit("duplicate", f"{code} is recorded again as a secondary code."))
    for rule, leaves, reason in _conflicts(patient or Patient()):
        if leaves[under].all() and not any(edit.rule == rule for edit in edits):
            edits.append(Edit(rule, f"{code} is for {reason}."))
    return edits


def complete_until(node: Node) -> str | None:
    """The day on which a code that was once complete was subdivided."""
    return _subdivisions().get(node.code)


@lru_cache(512)
def possible_leaves(patient: Patient) -> np.ndarray:
    """Which billable codes this patient's age and sex allow."""
    possible = np.ones(len(codebook().leaves), bool)
    for _, leaves, _ in _conflicts(patient):
        possible &= ~leaves
    return possible


def covered(rule: str) -> np.ndarray:
    """Which billable codes a rule of `rules.tsv` covers."""
    return _coverage()[rule]


def _conflicts(patient: Patient) -> list[tuple[str, np.ndarray, str]]:
    conflicts = [
        ("age_conflict", covered(rule), f"{who}, and the patient is {patient.age}")
        for rule, (first, last, who) in AGES.items()
        if patient.age is not None and not first <= patient.age <= last
    ]
    if patient.sex:
        other = "male" if patient.sex == "female" else "female"
        conflicts.append(("sex_conflict", covered(other), f"{other} patients, and the patient is {patient.sex}"))
    return conflicts


@cache
def _coverage() -> dict[str, np.ndarray]:
    book = codebook()
    coverage: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(book.leaves), bool))
    for rule, ranges in table_rows("rules.tsv"):
        for ends in (text.split("-") for text in ranges.split()):
            coverage[rule][book.leaf_range(book[ends[0]]).start : book.leaf_range(book[ends[-1]]).stop] = True
    return dict(coverage)


@cache
def _subdivisions() -> dict[str, str]:
    return {code: f"{year}-10-01" for year, codes in table_rows("subdivided.tsv") for code in codes.split()}
