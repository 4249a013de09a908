"""The `hopi-train` command. Each job imports what it needs when it runs, so the torch-free ones work without torch."""

import multiprocessing
import os
from collections.abc import Sequence

from engine.cli.shell import Parser, run, say
from training.cli import crosscheck, evaluate, fit, paper, simulate, starter

_TRAIN_EXTRA = ("torch", "transformers", "matplotlib")


def main(arguments: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # or torch spends a sixth of its time on page faults
    parser = Parser(prog="hopi-train", description="Build and measure HoPI Coder's models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (fit, evaluate, paper, simulate, crosscheck, starter):
        module.add_to(commands)
    try:
        return run(parser, arguments)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _TRAIN_EXTRA:
            raise
        say(f'hopi-train: this needs {error.name}: pip install ".[train]". The recipe `adapt` works without it.')
        return 2
