"""Labelled notes to learn from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from engine.errors import InputError

FEWEST_EXAMPLES = 50


@dataclass(frozen=True, slots=True)
class Example:
    text: str  # the history alone
    code: str  # any node of the code book, or NO_CODE; empty for a note that is only to be scored
    id: str = ""
    patient: str = ""
    recorded_code: str = ""  # where an auditor has corrected it to `code`


def hold_out(examples: Sequence[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """(kept, held out). A patient stays on one side, and an example's side never depends on the others."""

    def is_held(example: Example) -> bool:
        digest = hashlib.sha256(f"{seed} {example.patient or example.text}".encode()).digest()
        return int.from_bytes(digest[:4]) < share * 2**32

    sides = [is_held(example) for example in examples]
    kept = [example for example, side in zip(examples, sides, strict=True) if not side]
    return kept, [example for example, side in zip(examples, sides, strict=True) if side]


def check_enough(examples: Sequence[Example]) -> None:
    examples = [example for example in examples if example.code]
    if len(examples) < FEWEST_EXAMPLES:
        raise InputError(
            f"{len(examples)} usable episodes are too few to learn from: at least {FEWEST_EXAMPLES} are needed."
        )
    if len({example.code for example in examples}) == 1:
        raise InputError(f"Every episode has the code {examples[0].code}, so there is nothing to tell apart.")
