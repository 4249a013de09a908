"""`hopi-train starter`"""

import argparse
from pathlib import Path

from engine.cli.shell import say
from training.cli.fit import add_training_options, check_model_path


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("starter", help="rebuild the bundled model from the text in assets/knowledge")
    add_training_options(parser)
    parser.add_argument("--work", type=Path, metavar="FOLDER", help="keep the checkpoint here, also after the build")
    parser.add_argument(
        "--calibrate",
        type=Path,
        nargs="+",
        metavar="TABLE",
        help="refit the few calibrated numbers on these tables of real notes; flags are fitted on the first",
    )
    parser.set_defaults(job=starter)


def starter(options: argparse.Namespace) -> None:
    from engine.model.file import write_model
    from training.hybrid.starter import build_starter
    from training.options import Options
    from training.reading import read_corpus

    check_model_path(options.out)
    tables = [read_corpus(table) for table in options.calibrate or ()]
    settings = Options("Starter model", options.seed, options.device, options.encoder, options.epochs, 2, options.work)
    write_model(build_starter(settings, tables), options.out)
    say(f"Wrote {options.out}.")
