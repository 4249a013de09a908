"""Do path-composed labels help rare codes (the paper's 5.3)? `gru-atomic` against `gru-mean`, on two tables.

python benchmarks/paper_rare_codes.py TRAINING TEST
"""

import argparse
from pathlib import Path

import numpy as np

from engine.codebook.tree import LEVELS
from training.corpus import hold_out
from training.evaluation import by_frequency
from training.options import Options
from training.paper import neural, vectors
from training.paper.documents import encode, prepare
from training.paper.ontology import ontology
from training.paper.study import answers
from training.reading import read_corpus

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("training", type=Path)
parser.add_argument("test", type=Path)
parser.add_argument("--l2", type=float, nargs="+", default=neural.l2_grid("gru-atomic"), help="gru-atomic's grid")
arguments, options, tree = parser.parse_args(), Options(), ontology()

dataset = prepare(*hold_out(read_corpus(arguments.training), 1 / 8, options.seed))
test, words = encode(read_corpus(arguments.test), dataset.vocabulary), vectors.word_vectors(dataset, options)
is_right = {}
for recipe, grid in {"gru-atomic": arguments.l2, "gru-mean": neural.l2_grid("gru-mean")}.items():
    model = neural.search(neural.Design(recipe, "terminal"), dataset, words, None, grid, options)
    guesses = answers(model, test.documents, "terminal").guesses
    hits = {level: guesses[level] == tree.targets(test.codes, level) for level in LEVELS}
    print(recipe, f"l2 {model.l2:g}", *(f"{level} {hits[level].mean():.3f}" for level in LEVELS), sep="  ")
    is_right[recipe] = hits["terminal"]

counts = np.bincount(tree.targets(dataset.training.codes), minlength=len(tree.labels["terminal"]))
training_notes, differs = counts[tree.targets(test.codes)], is_right["gru-atomic"] != is_right["gru-mean"]
print("training rows of the code, test rows, gru-atomic, gru-mean, difference with its paired 95% interval")
bands = [by_frequency(training_notes, hits) for hits in (*is_right.values(), differs)]
for atomic, composed, either in zip(*bands, strict=True):
    gain = composed.accuracy - atomic.accuracy
    margin = 1.96 * np.sqrt((either.accuracy - gain**2) / atomic.notes)
    accuracies = f"{atomic.accuracy:.3f}  {composed.accuracy:.3f}"
    print(f"{atomic.training_notes:6} {atomic.notes:6,}  {accuracies}  {gain:+.3f} ± {margin:.3f}")
