"""What can be said of a label before the note is read."""

import numpy as np

from training import knowledge
from training.labels import label_space

# Each kind's starting weight in a fit. Real notes are all clinical, so a fit can only lower `no_code`: it starts
# as high as everyday prose needs in order to get no code.
KINDS = {
    "notes": 0.4,
    "category_notes": 0.0,
    "tier": 0.0,
    "no_tier": 0.0,
    "category_size": 0.0,
    "unspecified": 0.0,
    "symptom": 0.0,
    "no_code": 5.0,
}


def prior_features(counts: np.ndarray) -> np.ndarray:
    """[KINDS, labels], from each label's count of training notes."""
    space = label_space()
    majors, tiers = space.majors, knowledge.tiers()[: space.size - 1]
    features = np.zeros((len(KINDS), space.size))
    features[:-1, :-1] = [
        np.log(counts + 0.2)[:-1],
        np.log(np.bincount(majors, counts) + 0.5)[majors[:-1]],
        tiers,
        tiers == 0,
        np.log(np.bincount(majors))[majors[:-1]],
        [leaf.is_unspecified for leaf in space.leaves],
        [leaf.is_symptom for leaf in space.leaves],
    ]
    features[-1, -1] = 1
    return features


def written_usage() -> np.ndarray:
    """How often each label is recorded, by its tier alone: each step up is about four times as common."""
    return np.append(4.0 ** knowledge.tiers()[: label_space().size - 1], 0)


def local_usage(counts: np.ndarray, written_worth: int) -> np.ndarray:
    """A site's own counts, and the written tiers as if they were so many episodes more."""
    written = written_usage()
    return counts + written_worth * written / written.sum()
