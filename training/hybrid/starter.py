"""The bundled model: `hybrid` on our own text, with the few numbers that were fitted on real notes."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import date

import numpy as np

from engine.cli.shell import say
from engine.codebook.tree import LEVELS
from engine.model.file import Card, ErrorModel, ModelFile
from engine.model.model import Model
from engine.paths import KNOWLEDGE, cache_folder
from training import knowledge, priors
from training.calibration import fit_mixture
from training.corpus import Example
from training.error_model import FITTED, fit_error_model
from training.hybrid.blend import VIEWS, Blend
from training.hybrid.encoder import DEFAULT
from training.hybrid.finetune import Schedule
from training.hybrid.recipe import START, samples, train
from training.labels import label_space
from training.options import Options

CALIBRATION = KNOWLEDGE / "calibration.json"
_NAMES = (*VIEWS, *priors.KINDS)
_FOLDS = 5


def build_starter(options: Options, tables: Sequence[Sequence[Example]] = ()) -> ModelFile:
    """With `tables`, the calibration is fitted on them and its file rewritten. They are never trained on."""
    notes, space, encoder = knowledge.written_notes(), label_space(), options.encoder or DEFAULT
    folder = options.work_folder or cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    run = hashlib.sha256(f"{encoder} {options.seed} {options.epochs} {Schedule()}".encode()).hexdigest()[:12]
    checkpoint = folder / f"starter-{run}.pt"
    blend = train(notes, options, Schedule(), checkpoint)

    counts = space.counts([note.code for note in notes])
    features = priors.prior_features(counts)
    numbers = {"weights": _fit_weights(blend, features, tables)} if tables else json.loads(CALIBRATION.read_bytes())
    weights = np.array([numbers["weights"][name] for name in _NAMES])
    trained_on = f"{len(notes):,} model-written notes and {len(knowledge.scripts()):,} illness scripts; no patient data"
    limits = "No clinician has checked its text. It is weakest on fourth and fifth digits and on rare diseases."
    file = ModelFile(
        Card(
            options.name, "hybrid", trained_on, False, date.today().isoformat(), {"encoder": encoder, "limits": limits}
        ),
        blend.parts(weights[: len(VIEWS)], samples(notes)),
        space.labels,
        counts,
        priors.written_usage(),
        weights[len(VIEWS) :] @ features,
    )
    if tables:
        errors = asdict(fit_error_model(Model(file), tables[0], options.seed))
        numbers["error_model"] = {name: round(errors[name], 4) for name in (*FITTED, "threshold")}
        CALIBRATION.write_text(json.dumps(numbers, indent=1) + "\n", encoding="utf-8")
    if not options.work_folder:
        checkpoint.unlink()
    return replace(file, error_model=ErrorModel(**numbers["error_model"]))


def _fit_weights(blend: Blend, features: np.ndarray, tables: Sequence[Sequence[Example]]) -> dict[str, float]:
    """The first table counts three times as much as any other. Says what cross-validation makes of each."""
    examples = [example for table in tables for example in table]
    table_of = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    shares = np.where(table_of == 0, 3, 1) / np.bincount(table_of)[table_of]
    shares /= shares.mean()
    scores, targets = (
        blend.scores([example.text for example in examples]),
        label_space().targets([e.code for e in examples]),
    )
    weights = fit_mixture(scores, features, targets, START, shares)

    logits, fold_of = np.zeros(scores.shape[1:]), np.arange(len(examples)) % _FOLDS
    for is_held in (fold_of == fold for fold in range(_FOLDS)):
        fitted = fit_mixture(scores[:, ~is_held], features, targets[~is_held], START, shares[~is_held])
        logits[is_held] = np.tensordot(fitted[: len(VIEWS)], scores[:, is_held], 1) + fitted[len(VIEWS) :] @ features
    for table in range(len(tables)):
        say(f"Table {table + 1}, cross-validated: {_accuracies(logits[table_of == table], targets[table_of == table])}")
    return {name: round(float(weight), 4) for name, weight in zip(_NAMES, weights, strict=True)}


def _accuracies(logits: np.ndarray, targets: np.ndarray) -> str:
    p, figures = np.exp(logits - logits.max(axis=1, keepdims=True)), []
    for level in LEVELS:
        groups = label_space().groups(level)
        sums = np.add.reduceat(p, np.flatnonzero(np.diff(groups, prepend=-1)), axis=1)
        above = (sums > sums[np.arange(len(p)), groups[targets[:, -1, 0]]][:, None]).sum(axis=1)
        figures.append(f"{level} {np.mean(above == 0):.3f} (top 5 {np.mean(above < 5):.3f})")
    return ", ".join(figures)
