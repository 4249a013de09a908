"""Labelled notes to learn from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    text: str  # the history alone
    code: str  # any node of the code book, or NO_CODE
    id: str = ""
    patient: str = ""


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """(kept, held out). A patient stays on one side, and an example's side never depends on the others."""

    def is_held(example: Example) -> bool:
        digest = hashlib.sha256(f"{seed} {example.patient or example.text}".encode()).digest()
        return int.from_bytes(digest[:4]) < share * 2**32

    sides = [is_held(example) for example in examples]
    kept = [example for example, side in zip(examples, sides, strict=True) if not side]
    return kept, [example for example, side in zip(examples, sides, strict=True) if side]
