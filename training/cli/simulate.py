"""`hopi-train simulate`"""

import argparse
from pathlib import Path

from engine.cli.shell import positive, say


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("simulate", help="write invented notes in MIMIC-III's layout, for tests and timing")
    parser.add_argument("--notes", type=positive, required=True, metavar="N", help="how many discharge summaries")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.set_defaults(job=simulate)


def simulate(options: argparse.Namespace) -> None:
    from training import simulate

    simulate.simulate(options.out, options.notes, options.seed)
    say(f"Wrote {options.notes:,} discharge summaries to {options.out}. {simulate.WARNING}")
