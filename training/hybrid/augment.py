"""One epoch's text: notes varied at random, and scripts and names told as short histories."""

import random
import re
from collections.abc import Sequence

from engine.codebook.conditions import Condition
from training.corpus import Example

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[DM]r\.)\s+")
_MOST_WORDS = 175  # about one window of word pieces
_INTRODUCTIONS = ("presents with", "admitted for", "referred for", "diagnosed with", "here for follow-up of", "with")


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def vary(note: Example, others: Sequence[Example], names: Sequence[str], rng: random.Random) -> Example:
    """Drop some sentences and words, and add some that do not bear on the code, as real notes have."""
    parts = sentences(note.text)
    leave_out = rng.choice((0, 0.15, 0.3, 0.45))
    parts = [part for part in parts if rng.random() >= leave_out] or parts
    if len(parts) > 2:
        if rng.random() < 0.3:
            parts.insert(rng.randint(1, len(parts)), rng.choice(sentences(rng.choice(others).text)))
        if rng.random() < 0.25:
            opening = rng.choice(("Past history of", "PMH", "No history of", "Family history of", "Remote history of"))
            parts.insert(rng.randint(1, len(parts)), f"{opening} {', '.join(rng.sample(names, rng.randint(1, 3)))}.")
    while len(parts) > 1 and sum(part.count(" ") + 1 for part in parts) > _MOST_WORDS:
        parts.pop(rng.randrange(1, len(parts)))
    words = " ".join(parts).split()
    if len(words) > 15:
        words = [word for word in words if rng.random() >= 0.07]
    return Example(" ".join(words), note.code)


def tell(script: Condition, names: Sequence[str], others: Sequence[Example], rng: random.Random) -> Example:
    """A few of a script's cues, sometimes under one of the disease's names, among sentences of other notes."""
    cues = rng.sample(script.cues, min(len(script.cues), rng.randint(3, 8)))
    parts = [f"{cue}{rng.choice(',,.')}" for cue in cues]
    if rng.random() < 0.3:
        parts.insert(rng.choice((0, len(parts))), f"{rng.choice(_INTRODUCTIONS)} {rng.choice(names)}.")
    if rng.random() < 0.4:
        parts.insert(rng.randint(1, len(parts)), rng.choice(sentences(rng.choice(others).text)))
    return Example(" ".join([f"{script.patients}," * (rng.random() < 0.5), *parts]), script.code)
