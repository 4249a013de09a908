"""The paper's five models as recipes for `hopi-train fit`."""

from collections.abc import Sequence

from engine.cli.shell import say
from engine.errors import InputError
from engine.model.file import ModelFile
from training.corpus import Example, hold_out
from training.options import Options, local_card
from training.paper import linear
from training.paper.documents import Dataset, prepare
from training.paper.export import Classifier, export
from training.paper.ontology import ontology

_VALIDATION = 1 / 8  # the paper's 10 notes to every 70


def fit(recipe: str, examples: Sequence[Example], options: Options) -> ModelFile:
    usable = [example for example in examples if example.code in ontology()]
    if len(usable) < len(examples):
        say(f"Dropped {len(examples) - len(usable):,} notes whose label is not a code.")
    training, validation = hold_out(usable, _VALIDATION, options.seed)
    if not (training and validation):
        raise InputError(
            f"{len(usable):,} notes are too few, or of too few patients, to hold some back for validation."
        )
    dataset = prepare(training, validation, options.min_patients)
    say(f"Training on {len(training):,} notes and {len(dataset.vocabulary.words):,} words.")
    model = _train(recipe, dataset, options)
    return export(model, dataset, local_card(options, recipe, len(usable), l2=model.l2, seed=options.seed))


def _train(recipe: str, dataset: Dataset, options: Options) -> Classifier:
    if recipe == "tfidf-atomic":
        return linear.search(dataset, "terminal", linear.l2_grid("terminal"))
    from training.paper import neural, vectors  # only these need torch

    neural.check_options(options)
    codes = vectors.read_code_vectors(options.code_vectors) if options.code_vectors and recipe == "gru-gru" else None
    words = vectors.word_vectors(dataset, options)
    design = neural.Design(recipe, "terminal", "random" if codes is None else "pretrained")
    return neural.search(design, dataset, words, codes, neural.l2_grid(recipe, is_quick=True), options)
