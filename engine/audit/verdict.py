"""What the auditor decides about an episode."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from engine.codebook.spelling import first_difference
from engine.codebook.tree import Node, codebook
from engine.errors import InputError
from engine.notes.text import legible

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


def checked(verdict: Verdict, recorded: Node | None) -> Verdict:
    """As it is kept: only "incorrect" has a code, in its printed form, and an error key."""
    if verdict.kind != "incorrect":
        return Verdict(verdict.kind, comment=legible(verdict.comment))
    right = codebook().find(verdict.code)
    if right is None or not right.billable:
        raise InputError("An 'incorrect' verdict needs the complete code that should have been recorded.")
    if right == recorded:
        raise InputError(f"{right.code} is the recorded code itself.")
    return Verdict("incorrect", right.code, verdict.error_key, legible(verdict.comment))


def propose_key(recorded: Node | None, right: Node, secondary: Collection[Node]) -> str:
    if right in secondary:
        return "PDIS"
    return f"PD{first_difference(recorded.code, right.code)}" if recorded else "PD3"
