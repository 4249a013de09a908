"""Tables 1 to 11, beside the published ones, and the errors of section 5.1."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain

import numpy as np

from engine.audit.sheets import Sheet
from engine.codebook.tree import LEVELS, Level, codebook
from training.evaluation import Estimate, Scores, weighted_scores
from training.paper.documents import Fold
from training.paper.neural import Design
from training.paper.ontology import ontology
from training.paper.study import BASELINES, INITIALISATIONS, RECIPES, Outcome

NOT_RUN = "not run"
_ERRORS = 10


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    ours: Scores | None
    published: Scores
    l2: str = ""  # the coefficient that its search chose


@dataclass(frozen=True, slots=True)
class Table:
    number: int
    caption: str
    lines: list[Line]

    def sheet(self) -> Sheet:
        names = [f"{score}{bound}" for score in Scores._fields for bound in ("", "_low", "_high")]
        rows = [
            [line.name, *(np.ravel(line.ours or [NOT_RUN] * len(names)).tolist()), line.l2, *chain(*line.published)]
            for line in self.lines
        ]
        return Sheet(f"table{self.number}", ["model", *names, "l2", *(f"published_{name}" for name in names)], rows)


def tables(outcomes: Mapping[Design, Outcome], test: Fold, seed: int) -> list[Table]:
    printed = published()

    def line(number: int, name: str, design: Design, level: Level) -> Line:
        if (outcome := outcomes.get(design)) is None:
            return Line(name, None, printed[number, name])
        scores = weighted_scores(ontology().targets(test.codes, level), outcome.guesses[level], seed=seed)
        l2 = f"{outcome.l2:.3g}" if design.recipe.endswith("atomic") else ""
        return Line(name, scores, printed[number, name], l2)

    return [
        Table(number, caption, [line(number, name, design, level) for name, design in designs.items()])
        for number, (caption, level, designs) in enumerate(_layouts(), 1)
    ]


def published() -> dict[tuple[int, str], Scores]:
    lines = files("training.paper").joinpath("published.csv").read_text(encoding="utf-8").splitlines()
    return {
        (int(number), name): Scores(*(Estimate(*score) for score in np.array(cells, float).reshape(3, 3).tolist()))
        for number, name, *cells in csv.reader(line for line in lines if not line.startswith("#"))
    }


def errors(outcome: Outcome, test: Fold) -> tuple[Sheet, Sheet]:
    """A terminal model's most confident errors, and its least."""
    guesses = np.array(ontology().labels["terminal"])[outcome.guesses["terminal"]]
    wrong = [
        (example.id, round(p, 4), _titled(guess), _titled(example.code), " ".join(example.text.split()))
        for example, p, guess in zip(test.examples, outcome.confidence.tolist(), guesses, strict=True)
        if guess != example.code
    ]
    wrong.sort(key=lambda error: error[1])
    header = ["admission", "probability", "predicted", "recorded", "history"]
    most, least = wrong[::-1][:_ERRORS], wrong[:_ERRORS]
    return Sheet("errors_most_confident", header, most), Sheet("errors_least_confident", header, least)


def _titled(code: str) -> str:
    return f"{code} {codebook()[code].title}"


def _layouts() -> Iterator[tuple[str, Level, dict[str, Design]]]:
    """Each table's caption, the level that it scores, and its rows."""
    models = (*BASELINES, *RECIPES)
    terminal = {name: Design(name, "terminal") for name in models}
    for level in LEVELS[:-1]:
        yield f"{level.capitalize()} labels, separate models", level, {name: Design(name, level) for name in models}
        yield f"{level.capitalize()} labels, truncated from the terminal models", level, terminal
    yield "Terminal labels", "terminal", terminal
    for level in LEVELS:
        designs = {name: Design("gru-gru", level, name) for name in INITIALISATIONS}
        yield f"{level.capitalize()} labels, by gru-gru's node initialisation", level, designs
