"""From examples to documents: arrays of token ids (2.1, 3.3)."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from scipy import sparse

from engine.errors import InputError
from engine.model.treebank import MAX_TOKENS, Vocabulary
from engine.notes.tokens import tokens
from training.corpus import Example

MIN_OCCURRENCES = 5

Documents = Sequence[np.ndarray]


@dataclass(frozen=True, slots=True)
class Fold:
    examples: Sequence[Example]
    documents: Documents

    @property
    def codes(self) -> list[str]:
        return [example.code for example in self.examples]


@dataclass(frozen=True, slots=True)
class Dataset:
    vocabulary: Vocabulary
    training: Fold
    validation: Fold


def prepare(training: Sequence[Example], validation: Sequence[Example], min_patients: int | None = None) -> Dataset:
    """The paper's vocabulary; or, with `min_patients`, one in which a rare word, perhaps a name, leaves no trace."""
    texts = [words_of(example.text) for example in training]
    if min_patients is None:
        counts, at_least = Counter(chain.from_iterable(texts)), MIN_OCCURRENCES
    else:
        by_patient: dict[str, set[str]] = defaultdict(set)
        for example, words in zip(training, texts, strict=True):
            by_patient[example.patient or example.text].update(sys.intern(word.lower()) for word in words)
        counts, at_least = Counter(chain.from_iterable(by_patient.values())), min_patients
    kept = sorted(word for word, count in counts.items() if count >= at_least)
    if not any(map(str.isalpha, "".join(kept))):
        often = f"for {min_patients} patients" if min_patients else f"{MIN_OCCURRENCES} times"
        raise InputError(f"No word is seen {often} in the {len(training):,} training notes. More notes are needed.")
    vocabulary = Vocabulary(kept, (), min_patients is None)
    documents = [vocabulary.look_up(words)[0] for words in texts]
    vocabulary = replace(vocabulary, idf=idf(documents, len(vocabulary)).tolist())
    return Dataset(vocabulary, Fold(training, documents), encode(validation, vocabulary))


def words_of(text: str, most: int = MAX_TOKENS) -> list[str]:
    return [sys.intern(token) for token, _, _ in islice(tokens(text), most)]


def encode(examples: Sequence[Example], vocabulary: Vocabulary) -> Fold:
    return Fold(examples, [vocabulary.look_up(words_of(example.text))[0] for example in examples])


def term_counts(documents: Documents, size: int) -> sparse.csr_array:
    """Equation 1, as [documents, vocabulary]."""
    ids = np.concatenate(documents).astype(np.int32)
    starts = np.cumsum([0, *map(len, documents)], dtype=np.int32)
    counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, starts), (len(documents), size))
    counts.sum_duplicates()
    return counts


def idf(documents: Documents, size: int) -> np.ndarray:
    """Equations 2 and 3. The 1 is added inside the logarithm, where scikit-learn adds it outside."""
    frequencies = np.bincount(term_counts(documents, size).indices, minlength=size)
    return np.log((1 + len(documents)) / (1 + frequencies) + 1)


def tfidf(documents: Documents, vocabulary: Vocabulary) -> sparse.csr_array:
    """Equation 4."""
    matrix = term_counts(documents, len(vocabulary))
    matrix.data *= np.array(vocabulary.idf, np.float32)[matrix.indices]
    return matrix
