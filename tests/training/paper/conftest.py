import random

import pytest

from training.corpus import Example

STORIES = {
    "486": "cough fever sputum infiltrate crackles",
    "410.71": "chest pressure troponin diaphoresis heparin",
    "540.9": "appendix rebound anorexia periumbilical guarding",
    "428": "orthopnea edema furosemide dyspnea congestion",  # not billable
}


@pytest.fixture(scope="session")
def examples():
    """Short notes that any working model tells apart."""
    rng, common = random.Random(0), ["the", "patient", "came", "in", "today", "with", "some", "and", ","]
    return [
        Example(" ".join(rng.sample(rng.sample(words.split(), 3) + rng.sample(common, 5), 8)), code, f"e{n}", f"p{n}")
        for n, (code, words) in enumerate(list(STORIES.items()) * 35)
    ]
