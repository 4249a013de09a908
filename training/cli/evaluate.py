"""`hopi-train evaluate`"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from engine.cli.shell import add_column_option, say
from engine.codebook.tree import LEVEL_NAMES

if TYPE_CHECKING:
    from training.evaluation import Evaluation


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("evaluate", help="measure a model on coded notes")
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .hopi file")
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a table, a MIMIC folder or an audit file")
    parser.add_argument("--notes", type=Path, metavar="TABLE|FOLDER", help="the notes, if CORPUS lacks them")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_column_option(parser)
    parser.set_defaults(job=evaluate)


def evaluate(options: argparse.Namespace) -> None:
    from engine.model.model import Model
    from training import evaluation, simulate
    from training.reading import read_corpus

    model = Model.load(options.model)
    result = evaluation.evaluate(model, read_corpus(options.corpus, options.notes, dict(options.column)))
    if result.trained_on:
        say(f"The model was trained on {result.trained_on:,} of these notes, so the figures flatter it.")
    if simulate.is_simulated(options.corpus):
        say(simulate.WARNING)
    print(_as_json(result) if options.json else _as_text(result))


def _as_json(result: "Evaluation") -> str:
    content = asdict(result)
    for level, figures in content.pop("levels").items():
        scores = figures.pop("scores")._asdict()
        content[level] = {name: estimate._asdict() for name, estimate in scores.items()} | figures
    return json.dumps(content)


def _as_text(result: "Evaluation") -> str:
    row = "{:13}{:21}{:21}{:21}{:7}{}".format
    lines = [
        f"{result.notes:,} notes; the model abstained on {result.abstained:,}. Weighted scores, with 95% intervals.\n",
        row("", "F1", "Precision", "Recall (accuracy)", "Top 5", "Calibration error"),
    ]
    for level, found in result.levels.items():
        error = "-" if found.calibration_error is None else f"{found.calibration_error:.3f}"
        lines.append(row(LEVEL_NAMES[level], *map(str, found.scores), f"{found.top5:.3f}", error))
    lines.append("\nAccuracy by the true label's number of training notes")
    for level, found in result.levels.items():
        bands = (f"{band.training_notes}: {band.accuracy:.3f} of {band.notes:,}" for band in found.by_frequency)
        lines.append(f"{LEVEL_NAMES[level]:13}{'   '.join(bands)}")
    return "\n".join(lines)
