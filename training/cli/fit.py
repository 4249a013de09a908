"""`hopi-train fit`"""

import argparse
from importlib import import_module
from pathlib import Path

from engine.cli.shell import add_column_option, positive, say
from engine.errors import InputError

# Each module has `fit(recipe, examples, options) -> ModelFile`.
RECIPES = {
    "hybrid": "training.hybrid.recipe",
    "adapt": "training.adapt.recipe",
    **dict.fromkeys(("tfidf-atomic", "mean-atomic", "gru-atomic", "gru-mean", "gru-gru"), "training.paper.recipe"),
}


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("fit", help="train a model on coded notes")
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a table, a MIMIC folder or an audit file")
    parser.add_argument("--notes", type=Path, metavar="TABLE|FOLDER", help="the notes, if CORPUS lacks them")
    parser.add_argument("--recipe", choices=RECIPES, default="hybrid")
    add_training_options(parser)
    parser.add_argument("--name", help="what the window calls the model; by default the file's name")
    parser.add_argument(
        "--min-patients", type=positive, default=10, metavar="N", help="keep words seen for N patients (default 10)"
    )
    parser.add_argument("--word-vectors", type=Path, metavar="FILE", help="word2vec file, for the paper's recipes")
    parser.add_argument("--code-vectors", type=Path, metavar="FILE", help="word2vec file of codes, for gru-gru")
    add_column_option(parser)
    parser.set_defaults(job=fit)


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the .hopi file to write")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--epochs", type=positive, metavar="N", help="by default the recipe decides")
    parser.add_argument("--device", default="cpu", help="where torch trains, such as cuda (default cpu)")
    parser.add_argument("--encoder", metavar="NAME|FOLDER", help="for hybrid; by default the starter model's")


def check_model_path(path: Path) -> None:
    """Before the training, and not an hour later."""
    if path.suffix.lower() != ".hopi":
        raise InputError(f"{path.name} must end in .hopi.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")


def fit(options: argparse.Namespace) -> None:
    from engine.model.file import write_model
    from training.options import Options
    from training.privacy import warn_of_names
    from training.reading import read_corpus

    check_model_path(options.out)
    recipe = import_module(RECIPES[options.recipe])
    examples = read_corpus(options.corpus, options.notes, dict(options.column))
    warn_of_names(examples, options.min_patients, say)
    settings = Options(
        name=options.name or options.out.stem,
        seed=options.seed,
        device=options.device,
        encoder=options.encoder,
        epochs=options.epochs,
        min_patients=options.min_patients,
        word_vectors=options.word_vectors,
        code_vectors=options.code_vectors,
    )
    write_model(recipe.fit(options.recipe, examples, settings), options.out)
    say(f"Wrote {options.out}. It was trained on patient notes: store and share it as patient data.")
