"""What the auditor decides about an episode."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from engine.codebook.spelling import first_difference
from engine.codebook.tree import Node

Kind = Literal["correct", "acceptable", "incorrect", "query", "unsafe"]

KINDS: dict[Kind, str] = {
    "correct": "Correct",
    "acceptable": "Acceptable alternative",
    "incorrect": "Incorrect",
    "query": "Query to clinician",
    "unsafe": "Unsafe to audit",
}
RIGHT: tuple[Kind, ...] = ("correct", "acceptable")

# The list that a new audit starts with. Sites edit it.
ERROR_KEYS = {
    "PD3": "Incorrect at the third character",
    "PD4": "Incorrect at the fourth character",
    "PD5": "Incorrect at the fifth character",
    "PDIS": "Right code in the wrong position",
    "PDO": "Principal diagnosis omitted",
    "PDD": "Documentation issue",
}


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Kind
    code: str = ""  # the auditor's, with "incorrect"
    error_key: str = ""
    comment: str = ""


def propose_key(recorded: Node | None, right: Node, secondary: Collection[Node]) -> str:
    if right in secondary:
        return "PDIS"
    return f"PD{first_difference(recorded.code, right.code)}" if recorded else "PD3"
