"""Speed at the paper's size, on simulated notes, each time beside its peer.

python benchmarks/paper_speed.py tfidf|gru|bootstrap

Everything runs on one thread and is timed by the processor's clock, so a busy machine matters little.
"""

import argparse
import resource
import time
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from threadpoolctl import threadpool_limits

from engine.model.treebank import Vocabulary
from training.corpus import Example
from training.evaluation import BOOTSTRAP_SAMPLES, weighted_scores
from training.paper import linear
from training.paper.documents import Dataset, encode, idf, tfidf, words_of
from training.paper.logistic import Regression
from training.paper.ontology import ontology
from training.simulate import Writer

TRAINING, VALIDATION, TEST, WORDS, LABELS = 38_588, 5_536, 11_048, 19_503, 2_675


def paper_sized() -> Dataset:
    writer = Writer(0)
    codes = writer.codes[:LABELS]
    seen = set(codes)
    while len(codes) < TRAINING + VALIDATION:
        codes += seen & {writer.code()}
    examples = [Example(writer.history(code), code) for code in codes]
    counts = Counter(word for example in examples[:TRAINING] for word in words_of(example.text))
    vocabulary = Vocabulary([word for word, _ in counts.most_common(WORDS)], (), True)
    training, validation = encode(examples[:TRAINING], vocabulary), encode(examples[TRAINING:], vocabulary)
    length = np.mean([len(document) for document in training.documents])
    print(f"{TRAINING:,} notes of {length:.0f} tokens, {len(vocabulary.words):,} words, {len(seen):,} labels")
    return Dataset(replace(vocabulary, idf=idf(training.documents, len(vocabulary))), training, validation)


def timed(work: Callable):
    start = time.process_time()
    return work(), time.process_time() - start


def report_memory() -> None:
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")


def time_tfidf(options: argparse.Namespace) -> None:
    dataset, grid = paper_sized(), linear.l2_grid("terminal")
    if (l2 := options.l2) is None:
        l2, seconds = timed(lambda: linear.search(dataset, "terminal", grid, workers=1).l2)
        print(f"search over {len(grid)} coefficients: {seconds:.0f} s; it chose {l2:.3g}")
        report_memory()

    folds = dataset.training, dataset.validation
    matrix, held = (tfidf(fold.documents, dataset.vocabulary) for fold in folds)
    targets = np.unique(folds[0].codes + folds[1].codes, return_inverse=True)[1]

    def validation_loss(weights: np.ndarray, bias: np.ndarray) -> float:
        return -log_softmax(held @ weights + bias, axis=1)[np.arange(VALIDATION), targets[TRAINING:]].mean()

    sag = LogisticRegression(solver="sag", C=1 / l2, max_iter=options.sag_epochs, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # it is stopped long before it converges
        _, sag_seconds = timed(lambda: sag.fit(matrix, targets[:TRAINING]))
    goal = validation_loss(sag.coef_.T, sag.intercept_)
    print(f"SAG, {options.sag_epochs} epochs: {sag_seconds:.0f} s, validation loss {goal:.3f}")
    regression, seconds = timed(lambda: Regression(matrix, targets[:TRAINING], workers=1))
    steps = regression.descend(l2)
    while (step := timed(lambda: next(steps, None)))[0] is not None:
        seconds += step[1]
        loss = validation_loss(regression.weights[:-1], regression.weights[-1])
        sooner = f", past SAG's {sag_seconds / seconds:.1f} times sooner" if loss <= goal else ""
        print(f"ours, from nothing: {seconds:.0f} s, objective {step[0]:.0f}, validation loss {loss:.3f}{sooner}")
        if sooner:
            break


def time_gru(options: argparse.Namespace) -> None:
    import torch
    from torch import nn
    from torch.nn.utils import rnn

    from training.paper import network, neural

    class Packed(nn.Module):
        """The document half of `gru-mean`, as one would first write it."""

        def __init__(self) -> None:
            super().__init__()
            self.gru = nn.GRU(words.shape[1], network.WIDTH // 2, batch_first=True, bidirectional=True)
            self.words = torch.from_numpy(words)

        def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
            vectors = self.words[ids] * nn.functional.dropout(torch.ones(len(ids), 1, words.shape[1]), network.DROPOUT)
            packed = rnn.pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False)
            return rnn.pad_packed_sequence(self.gru(packed)[0], batch_first=True)[0].sum(1) / lengths[:, None]

    torch.set_num_threads(1)
    dataset, rng = paper_sized(), np.random.default_rng(0)
    words = rng.standard_normal((len(dataset.vocabulary), 200), np.float32)
    documents, targets = dataset.training.documents, ontology().targets(dataset.training.codes)
    bucketed = neural.batches([len(document) for document in documents], rng)
    shuffled = list(rng.permutation(TRAINING)[: len(bucketed) * neural.BATCH].reshape(-1, neural.BATCH))

    def epoch(name: str, batches: list[np.ndarray], is_packed: bool) -> float:
        model = neural.build(neural.Design("gru-mean", "terminal"), words, None, 0)
        model.reader = Packed() if is_packed else model.reader
        optimiser = neural.adam(model)
        _, seconds = timed(lambda: neural.learn(model, optimiser, documents, targets, batches, 0))
        seconds *= len(bucketed) / len(batches)
        print(f"{name}: {seconds:.0f} s an epoch, from {len(batches)} of its {len(bucketed)} batches")
        return seconds

    ours = epoch("ours", bucketed, False)
    report_memory()
    by_length = sorted(bucketed, key=lambda rows: max(len(documents[row]) for row in rows))
    spread = np.array_split(np.arange(len(bucketed)), options.packed_batches)
    for name, batches in {"shuffled": shuffled, "our buckets": by_length}.items():
        sample = [batches[part[len(part) // 2]] for part in spread]
        print(f"  ours is {epoch(f'packed nn.GRU, {name}', sample, True) / ours:.1f} times as fast")


def time_bootstrap(_: argparse.Namespace) -> None:
    writer, rng = Writer(0), np.random.default_rng(0)
    truth, wrong = (ontology().targets(writer.code() for _ in range(TEST)) for _ in range(2))
    guesses = np.where(rng.random(TEST) < 0.3, truth, wrong)
    print(f"ours: {timed(lambda: weighted_scores(truth, guesses))[1]:.1f} s for {BOOTSTRAP_SAMPLES:,} samples")
    _, seconds = timed(
        lambda: [
            precision_recall_fscore_support(truth[rows], guesses[rows], average="weighted", zero_division=0)
            for rows in rng.integers(TEST, size=(200, TEST))
        ]
    )
    print(f"scikit-learn in a loop: {seconds * BOOTSTRAP_SAMPLES / 200:.0f} s, from 200 samples")


if __name__ == "__main__":
    jobs = {"tfidf": time_tfidf, "gru": time_gru, "bootstrap": time_bootstrap}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=jobs)
    parser.add_argument("--l2", type=float, help="race SAG at this coefficient, without the search")
    parser.add_argument("--sag-epochs", type=int, default=10, metavar="N")
    parser.add_argument("--packed-batches", type=int, default=10, metavar="N", help="the packed GRU is timed on N")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        jobs[arguments.what](arguments)
