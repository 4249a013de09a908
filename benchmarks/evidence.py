"""Is the evidence faithful? Delete the words marked for the top category, and as many random ones.

python benchmarks/evidence.py TABLE [MODEL]
"""

import random
import re
import sys
from pathlib import Path

import numpy as np

from engine.model.evidence import Evidence
from engine.model.model import Model
from engine.notes.section import Span
from training.reading import read_corpus


def without(text: str, spans: list[Span]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text


if __name__ == "__main__":
    model, rng, rows = Model.load(Path(sys.argv[2]) if sys.argv[2:] else None), random.Random(0), []
    for text in (example.text for example in read_corpus(Path(sys.argv[1]))):
        if not (prediction := model.predict(text)).abstained:
            node, p = prediction.top("major", 1)[0]
            marked = [clue.span for clue in Evidence(model, text, prediction.span).clues(node) if clue.strength > 0]
            others = rng.sample([word.span() for word in re.finditer(r"\w+", text)], len(marked))
            rows.append([len(marked), p, *(model.predict(without(text, spans)).of(node) for spans in (marked, others))])
    count, whole, deleted, at_random = np.mean(rows, axis=0)
    print(
        f"Mean probability {whole:.2f}; less {count:.1f} marked words {deleted:.2f}; less random ones {at_random:.2f}"
    )
