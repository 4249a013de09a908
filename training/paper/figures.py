"""Figures 4 to 7, each with the numbers that it draws."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from engine.audit.sheets import Sheet
from engine.codebook.tree import LEVELS
from engine.model.treebank import MAX_TOKENS
from training.paper.documents import Fold
from training.paper.neural import Design
from training.paper.ontology import ontology
from training.paper.study import Outcome


@dataclass(frozen=True, slots=True)
class Chart:
    caption: str
    svg: bytes
    sheet: Sheet


def charts(outcomes: Mapping[Design, Outcome], training: Fold, validation: Fold, test: Fold) -> list[Chart]:
    tree, folds = ontology(), (training, validation, test)
    truth = tree.targets(test.codes)
    atomic, composed = (outcomes[Design(recipe, "terminal")] for recipe in ("gru-atomic", "gru-mean"))
    is_right = np.array([outcome.guesses["terminal"] == truth for outcome in (atomic, composed)])
    counts = np.bincount(tree.targets(training.codes), minlength=len(tree.labels["terminal"]))
    return [
        _lengths([len(document) for fold in folds for document in fold.documents]),
        _usage([code for fold in folds for code in fold.codes]),
        _confidence(composed.confidence, is_right[1]),
        _rarity(counts[truth], is_right),
    ]


def _lengths(lengths: list[int]) -> Chart:
    figure, edges = _figure(), np.arange(0, MAX_TOKENS + 1, 10)
    counts = np.histogram(lengths, edges)[0]
    axes = figure.add_subplot(xlabel="Tokens", ylabel="Histories")
    axes.stairs(counts, edges, fill=True)
    sheet = _sheet("figure4", tokens_from=edges[:-1], histories=counts)
    return Chart(f"Figure 4. Tokens in each history, after the cut at {MAX_TOKENS}.", _svg(figure), sheet)


def _usage(codes: list[str]) -> Chart:
    tree, figure, rows = ontology(), _figure(height=6), []
    for level, axes in zip(LEVELS, figure.subplots(2, 2).flat, strict=True):
        labels = tree.labels[level]
        counts = np.bincount(tree.targets(codes, level), minlength=len(labels))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        axes.plot(np.arange(len(order)) + 1, counts[order], drawstyle="steps-mid")
        title = f"{level.capitalize()}: {len(order):,} of {len(labels):,} used"
        axes.set(title=title, xlabel="Nodes, commonest first", ylabel="Records", yscale="log")
        rows += [(level, labels[label], int(counts[label])) for label in order]
    sheet = Sheet("figure5", ["level", "node", "records"], rows)
    return Chart("Figure 5. How often each node lies on a record's path.", _svg(figure), sheet)


def _confidence(confidence: np.ndarray, is_right: np.ndarray) -> Chart:
    figure, edges = _figure(), np.linspace(0, 1, 21).round(2)
    right, wrong = (np.histogram(confidence[rows], edges)[0] for rows in (is_right, ~is_right))
    axes = figure.add_subplot(xlabel="Largest probability", ylabel="Test records")
    axes.stairs(right, edges, fill=True, label="Correct")
    axes.stairs(right + wrong, edges, baseline=right, hatch="///", color="C1", label="Incorrect")
    axes.legend()
    sheet = _sheet("figure6", probability_from=edges[:-1], correct=right, incorrect=wrong)
    return Chart("Figure 6. The confidence of the terminal gru-mean model, before calibration.", _svg(figure), sheet)


def _rarity(training_notes: np.ndarray, is_right: np.ndarray) -> Chart:
    limits, groups = np.unique(training_notes, return_inverse=True)
    records = np.bincount(groups).cumsum()
    atomic, composed = (np.bincount(groups, row).cumsum() / records for row in is_right)
    figure = _figure()
    both, difference = figure.subplots(1, 2, subplot_kw={"xscale": "symlog", "xlabel": "Training records, at most"})
    both.plot(limits, atomic, "--", label="gru-atomic")
    both.plot(limits, composed, label="gru-mean")
    both.set(ylabel="Accuracy")
    both.legend()
    difference.plot(limits, composed - atomic)
    difference.axhline(0, color="grey", linewidth=0.5)
    difference.set(ylabel="gru-mean minus gru-atomic")
    sheet = _sheet("figure7", most_training_records=limits, test_records=records, gru_atomic=atomic, gru_mean=composed)
    return Chart("Figure 7. Terminal accuracy, from the rarest labels alone to all of them.", _svg(figure), sheet)


def _figure(height: float = 3.5) -> Figure:
    return Figure((9, height), layout="constrained")


def _svg(figure: Figure) -> bytes:
    figure.savefig(output := io.BytesIO(), format="svg")
    return output.getvalue()


def _sheet(name: str, **columns: np.ndarray) -> Sheet:
    return Sheet(name, list(columns), list(zip(*(column.tolist() for column in columns.values()), strict=True)))
