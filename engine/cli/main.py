"""The `hopi` command. Each job imports what it needs when it runs, so that `--help` and `codes` load no model."""

import os
from collections.abc import Sequence

from engine.cli import audit, codes, predict, report
from engine.cli.shell import Parser, run


def main(arguments: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # notes already run one to a core; idle BLAS threads spin
    parser = Parser(prog="hopi", description="Suggest and audit ICD-9-CM codes from the history of present illness.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (predict, audit, report, codes):
        module.add_to(commands)
    return run(parser, arguments)
