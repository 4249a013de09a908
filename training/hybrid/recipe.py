"""`hybrid` from start to finish, on a site's notes or on our own."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from engine.cli.shell import say
from engine.model.file import ModelFile
from engine.model.memory import remember
from training import knowledge, priors
from training.calibration import fit_mixture
from training.corpus import Example, check_enough, hold_out
from training.hybrid.blend import VIEWS, Blend
from training.hybrid.encoder import DEFAULT, open_encoder
from training.hybrid.finetune import Schedule, Tuner
from training.hybrid.network import Network
from training.labels import label_space
from training.options import Options, local_card
from training.privacy import without_rare_words

START = np.array([*VIEWS.values(), *priors.KINDS.values()])
_MOST_HELD_OUT = 1500
_ENOUGH_FOR_ONE_PASS = 30_000


def train(notes: Sequence[Example], options: Options, schedule: Schedule, checkpoint: Path | None = None) -> Blend:
    torch.manual_seed(options.seed)
    transformer, tokenizer_data = open_encoder(options.encoder or DEFAULT)
    tuner = Tuner(Network(transformer, transformer.config.hidden_size), tokenizer_data, options.device)
    everything = [*notes, *knowledge.non_clinical()]
    tuner.train(everything, replace(schedule, epochs=options.epochs or schedule.epochs), options.seed, checkpoint)
    say("Building the labels' profiles.")
    return Blend(tuner, everything, options.min_patients)


def samples(notes: Sequence[Example]) -> list[str]:
    """Texts of several lengths, to check an export on."""
    return [" ".join(note.text.split()[:words]) for note, words in zip(notes, (2, 10, 30, 60, 100), strict=False)]


def fit(recipe: str, examples: Sequence[Example], options: Options) -> ModelFile:
    space, salt = label_space(), secrets.token_bytes(16)
    # A short note can consist of rare words alone.
    scrubbed = [each for each in without_rare_words(examples, options.min_patients) if any(map(str.isalpha, each.text))]
    check_enough(scrubbed)
    notes, held = hold_out(scrubbed, min(0.15, _MOST_HELD_OUT / len(examples)), options.seed)
    blend = train(
        notes, options, Schedule(epochs=1 if len(notes) > _ENOUGH_FOR_ONE_PASS else 3, tellings=1, names=15_000)
    )
    counts = space.counts([note.code for note in notes])
    features = priors.prior_features(counts)
    weights = fit_mixture(
        blend.scores([note.text for note in held]), features, space.targets([n.code for n in held]), START
    )
    return ModelFile(
        local_card(options, recipe, len(examples), encoder=options.encoder or DEFAULT),
        blend.parts(weights[: len(VIEWS)], samples(notes)),
        space.labels,
        counts,
        priors.local_usage(counts, written_worth=200),
        weights[len(VIEWS) :] @ features,
        salt=salt,
        trained_hashes=remember((example.text for example in examples), salt),
    )
