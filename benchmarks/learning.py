"""What `adapt` and cross-checking gain on real text, beside their peers. The models are experiments, never shipped.

python benchmarks/learning.py curve TABLE [--test TABLE]   accuracy by amount of training data
python benchmarks/learning.py errors TABLE                 planted errors, against cleanlab (pip install cleanlab)
python benchmarks/learning.py scale [--episodes N]         time and memory of a whole cross-check
"""

import argparse
import csv
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from engine.audit.importing import import_to_memory
from engine.audit.scoring import Scorer, batches
from engine.codebook.rules import failed_edits
from engine.codebook.tree import codebook
from engine.model.model import Model
from engine.notes.episodes import Source
from training import knowledge
from training.adapt.crosscheck import cross_check
from training.adapt.learner import learn
from training.adapt.lessons import prepare
from training.corpus import Example
from training.error_model import plant
from training.labels import label_space
from training.options import Options
from training.paper.recipe import fit
from training.priors import written_usage
from training.reading import read_corpus

FOLDS = 5


def quiet(_: str) -> None:
    pass


def hits(logits: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """How many have the right category, and the right code."""
    p, majors = np.exp(logits.astype(float) - logits.max(axis=1, keepdims=True)), label_space().majors
    by_major = np.add.reduceat(p, np.flatnonzero(np.diff(majors, prepend=-1)), axis=1).argmax(axis=1)
    best, (first, stop) = p.argmax(axis=1), targets[:, -1].T
    return np.array([np.sum(by_major == majors[first]), np.sum((first <= best) & (best < stop))])


def tfidf_hits(train: Sequence[Example], test: Sequence[Example]) -> np.ndarray:
    """The paper's recipe keeps every word here, which favours it."""
    book, model = codebook(), Model(fit("tfidf-atomic", train, Options(min_patients=1)))
    right = np.zeros(2, int)
    for example in test:
        prediction, node = model.predict(example.text), book[example.code]
        if not prediction.abstained:
            right += [
                prediction.top("major", 1)[0][0] in book.path(node),
                node in book.path(prediction.best_under(None)),
            ]
    return right


def curve(table: Path, test: Path | None, most: int) -> None:
    rng, examples = np.random.default_rng(0), read_corpus(table)
    examples = [examples[row] for row in rng.permutation(len(examples))[:most]]
    held_apart = read_corpus(test)[::4] if test else []
    lessons, rows = prepare([*examples, *held_apart], 10, quiet), np.arange(len(examples))
    splits = [np.arange(len(held_apart)) + len(rows)] if test else lessons.folds(rows, FOLDS, 0)
    tested = sum(map(len, splits))
    print("share  episodes  (category, code) for: bundled, adapt, tfidf-atomic")
    for share in (0.25, 0.5, 1.0):
        right = np.zeros((3, 2))
        for held in splits:
            train = np.setdiff1d(rows, held)
            train, targets = train[: round(share * len(train))], lessons.targets[held]
            right[0] += hits(lessons.logits[held], targets)
            right[1] += hits(learn(lessons, train, 0).logits(held), targets)
            right[2] += tfidf_hits(*([lessons.examples[row] for row in some] for some in (train, held)))
        print(
            f"{share:5.2f}  {len(train):8}",
            *(f"  {major:.3f} {code:.3f}" for major, code in right / tested),
            flush=True,
        )


def write_table(examples: Sequence[Example], path: Path) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text", "code"), *((at, e.text, e.code) for at, e in enumerate(examples))])
    return path


def cleanlab_suspicion(examples: Sequence[Example]) -> np.ndarray:
    from cleanlab.rank import get_label_quality_scores

    codes, labels = np.unique([example.code for example in examples], return_inverse=True)
    features = TfidfVectorizer(sublinear_tf=True).fit_transform(example.text for example in examples)
    p, fold_of = np.zeros((len(labels), len(codes))), np.random.default_rng(0).permutation(len(labels)) % FOLDS
    for is_held in (fold_of == fold for fold in range(FOLDS)):
        peer = LogisticRegression(C=30, max_iter=50).fit(features[~is_held], labels[~is_held])
        p[np.ix_(is_held, peer.classes_)] = peer.predict_proba(features[is_held])
    return 1 - get_label_quality_scores(labels, p)


def errors(tables: Sequence[Path], most: int) -> None:
    """8.8% of codes are made wrong, at each of four distances in turn. No code fails a rule."""
    book, rng = codebook(), np.random.default_rng(0)
    examples = [example for table in tables for example in read_corpus(table) if not failed_edits(book[example.code])]
    examples = [examples[row] for row in rng.permutation(len(examples))[:most]]
    usage = np.zeros(len(book.leaves))
    usage[: label_space().size - 1] = written_usage()[:-1]
    usage *= [not failed_edits(leaf) for leaf in book.leaves]
    distances = np.full(len(examples), -1)
    for row in range(len(examples)):
        planted = int(np.sum(distances >= 0))
        if planted < 0.088 * len(examples) and (wrong := plant(book[examples[row].code], planted % 4, usage, rng)):
            examples[row], distances[row] = replace(examples[row], code=wrong.code), planted % 4
    with tempfile.TemporaryDirectory() as folder:
        audit = import_to_memory(Source(write_table(examples, Path(folder, "episodes.csv"))))
    scorer, numbers = Scorer(None), range(1, len(audit) + 1)
    findings = {
        "bundled": [each for batch in batches(audit, numbers) for each in scorer(batch)],
        "cross-check": cross_check(audit, Options(), False, quiet).scored,
    }
    rankings = {
        name: np.array([each.finding.suspicion or 0 for each in sorted(scored, key=lambda each: each.episode)])
        for name, scored in findings.items()
    } | {"cleanlab": cleanlab_suspicion(examples)}
    is_wrong, is_far = distances >= 0, distances < 3
    print(f"{len(examples)} episodes, {is_wrong.sum()} errors. Precision: all, other category. Errors in first 50.")
    for name, suspicion in rankings.items():
        order = np.lexsort((rng.random(len(suspicion)), -suspicion))  # the errors are the first rows, so break ties
        precisions = [average_precision_score(is_wrong[kept], suspicion[kept]) for kept in (slice(None), is_far)]
        print(f"{name:12} {precisions[0]:.3f} {precisions[1]:.3f} {is_wrong[order[:50]].sum()}")


def scale(episodes: int) -> None:
    """Our own notes with their sentences shuffled, so that none is a copy."""
    rng, notes = random.Random(0), knowledge.written_notes()
    examples = []
    for number, note in enumerate(rng.choices(notes, k=episodes)):
        sentences = note.text.split(". ")
        examples.append(replace(note, text=f"{'. '.join(rng.sample(sentences, len(sentences)))} Visit {number}."))
    with tempfile.TemporaryDirectory() as folder:
        table, began = write_table(examples, Path(folder, "episodes.csv")), time.perf_counter()
        outputs = ["--out", f"{folder}/findings.csv", "--save-model", f"{folder}/site.hopi"]
        subprocess.run([Path(sys.executable).with_name("hopi-train"), "crosscheck", table, *outputs], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{episodes:,} episodes: {(time.perf_counter() - began) / 60:.1f} min, "
        f"{(used.ru_utime + used.ru_stime) / 60:.1f} CPU min, {used.ru_maxrss / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["curve", "errors", "scale"])
    parser.add_argument("tables", nargs="*", type=Path)
    parser.add_argument("--test", type=Path, help="measure on every fourth row of this, and not by cross-validation")
    parser.add_argument("--episodes", type=int, default=50_000, help="use at most this many")
    options = parser.parse_args()
    if options.what == "curve":
        curve(options.tables[0], options.test, options.episodes)
    elif options.what == "errors":
        errors(options.tables, options.episodes)
    else:
        scale(options.episodes)
