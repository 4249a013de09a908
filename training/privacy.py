"""Keeping names out of a model. Hashing would not hide them, and an encoder's weights can hold them too."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from sys import intern

from training import knowledge
from training.corpus import Example

_WORD = re.compile(r"[^\W_]+")


def without_rare_words(examples: Sequence[Example], min_patients: int) -> list[Example]:
    """Drop every word that is neither seen for `min_patients` patients nor part of our own medical vocabulary."""
    by_patient: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        by_patient[example.patient or example.text].update(map(intern, _WORD.findall(example.text.lower())))
    seen = Counter(word for words in by_patient.values() for word in words)
    rare = {word for word, count in seen.items() if count < min_patients} - _public_words()

    def scrubbed(text: str) -> str:
        kept = _WORD.sub(lambda match: "" if match[0].lower() in rare else match[0], text)
        return re.sub(r" +(?=[ ,.;:]|$)|^ +", "", kept)

    return [replace(example, text=scrubbed(example.text)) for example in examples]


def warn_of_names(examples: Sequence[Example], min_patients: int, report: Callable[[str], object]) -> None:
    """A vocabulary keeps names out by counting patients, which it cannot do without their ids."""
    if not all(example.patient for example in examples):
        report(
            "Without a patient id each note counts as a patient, "
            f"so a name in {min_patients} notes of one patient is kept."
        )


@cache
def _public_words() -> set[str]:
    """Of our notes, only the words that are not capitalised count: the others include invented surnames."""
    phrases = [
        *(name for names in knowledge.names().values() for name in names),
        *(c for s in knowledge.scripts() for c in s.cues),
    ]
    in_notes = set(_WORD.findall(" ".join(note.text for note in knowledge.written_notes())))
    return {*_WORD.findall(" ".join(phrases).lower()), *(word.lower() for word in in_notes if not word.istitle())}
