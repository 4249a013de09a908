"""The `hopi-coder` command."""

import argparse
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from engine.cli.shell import Parser, run
from engine.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle BLAS threads would spin on the window's core
    parser = Parser(prog="hopi-coder", description="Open the HoPI Coder window.")
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a note or an audit file")
    parser.add_argument("--self-test", action="store_true", help="open, predict a sample, and exit")
    parser.set_defaults(job=_open_window)
    return run(parser, arguments)


def _open_window(options: argparse.Namespace) -> int:
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():
        if not options.self_test:
            raise InputError("There is no display to open a window on. The `hopi` command works without one.")
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from coder_gui.application import open_window

    return open_window(options.file, options.self_test)
