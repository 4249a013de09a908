"""What every command does in the same way: common options, the console, and exit codes."""

import argparse
import getpass
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from engine import VERSION
from engine.errors import InputError, in_words
from engine.notes.columns import SYNONYMS


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def run(parser: argparse.ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Call the chosen command's `job`. Unusable input gives one line and exit code 2."""
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        options = parser.parse_args(arguments)
        return options.job(options) or 0
    except BrokenPipeError:  # `| head` has seen enough; the last flush must not complain either
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        say(f"{parser.prog}: {in_words(error)}")
    except KeyboardInterrupt:
        return 130
    return 2


def say(message: str) -> None:
    print(" ".join(message.splitlines()), file=sys.stderr, flush=True)


def ask_passphrase(is_new: bool = False) -> str:
    if passphrase := os.environ.get("HOPI_PASSPHRASE"):
        return passphrase
    if not sys.stdin.isatty():
        raise InputError("An audit file needs a passphrase. Set HOPI_PASSPHRASE, or run this in a terminal.")
    try:
        passphrase = getpass.getpass("New passphrase (it cannot be recovered): " if is_new else "Passphrase: ")
        if is_new and getpass.getpass("Again: ") != passphrase:
            raise InputError("The two passphrases differ.")
    except EOFError as error:
        raise InputError("No passphrase was given.") from error
    return passphrase


def add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="M", help="a .hopi file; by default the bundled model")


def add_column_option(parser: argparse.ArgumentParser) -> None:
    """Read it with `dict(options.column)`."""
    parser.add_argument(
        "--column",
        type=_column,
        action="append",
        default=[],
        metavar="FIELD=HEADER",
        help="such as code=DX1; with no HEADER, the table lacks the field",
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _column(text: str) -> tuple[str, str]:
    field, equals, header = text.partition("=")
    if field.lower() not in SYNONYMS or not equals:
        raise argparse.ArgumentTypeError(f"give FIELD=HEADER, where FIELD is one of {', '.join(SYNONYMS)}")
    return field.lower(), header
