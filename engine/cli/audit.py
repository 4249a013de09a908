"""`hopi audit`"""

from __future__ import annotations

import argparse
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from engine.cli.shell import add_column_option, add_model_option, ask_passphrase, say
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.audit.audit import Audit
    from engine.audit.scoring import Scorer

_AUDIT = ".hopiaudit"


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("audit", help="rank recorded codes by how suspect they are")
    add_audit_options(parser)
    add_model_option(parser)
    parser.set_defaults(job=audit)


def add_audit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "episodes", type=Path, metavar="EPISODES", help="a table, a MIMIC folder, or an audit to go on with"
    )
    parser.add_argument("--notes", type=Path, metavar="TABLE|FOLDER", help="the notes, if EPISODES lacks them")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FINDINGS", help="a .csv, .xlsx or new .hopiaudit file"
    )
    parser.add_argument(
        "--flags",
        choices=["fewer", "usual", "more", "disagreements"],
        help="how readily to flag; `disagreements` flags wherever the model is confident of another category",
    )
    parser.add_argument("--dates", choices=["dmy", "mdy"], help="day or month first, where the column does not show it")
    add_column_option(parser)


def audit(options: argparse.Namespace) -> None:
    from engine.audit.scoring import Scorer

    check_paths(options)
    scorer = Scorer(options.model)
    with closing(open_episodes(options)) as opened:
        # An audit that is only being finished or exported keeps the findings that it has.
        if options.model or opened.store.setting("model") in (None, scorer.identity):
            _score(opened, scorer)
        finish(opened, options.out)


def check_paths(options: argparse.Namespace) -> None:
    """Before any work is done."""
    from engine.audit.files import check_new

    out = options.out
    if out.suffix.lower() not in (".csv", ".xlsx", _AUDIT):
        raise InputError(f"--out must end in .csv, .xlsx or {_AUDIT}.")
    if out.suffix.lower() == _AUDIT:
        check_new(out)
        if options.episodes.suffix.lower() == _AUDIT:
            raise InputError("An audit's findings go to a .csv or .xlsx file.")
    if options.episodes.suffix.lower() == _AUDIT and (options.notes or options.column or options.dates):
        raise InputError("An audit is imported already, so --notes, --column and --dates do not apply.")
    if out.is_dir():
        raise InputError(f"{out} is a folder.")
    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist.")
    if any(
        path and out.exists() and path.exists() and out.samefile(path) for path in (options.episodes, options.notes)
    ):
        raise InputError("--out names one of the input files.")


def open_episodes(options: argparse.Namespace) -> Audit:
    from engine.audit.audit import Audit
    from engine.audit.importing import import_in_words, import_to_file, import_to_memory
    from engine.audit.sheets import check_xlsx_rows
    from engine.notes.episodes import Source

    source = Source(options.episodes, options.notes, dict(options.column), date_order=options.dates)
    if options.episodes.suffix.lower() == _AUDIT:
        opened = Audit.open(options.episodes, ask_passphrase())
    elif options.out.suffix.lower() == _AUDIT:
        passphrase = ask_passphrase(is_new=True)
        import_to_file(source, options.out, passphrase)
        opened = Audit.open(options.out, passphrase)
    else:
        opened = import_to_memory(source)
    say(import_in_words(opened))
    if options.out.suffix.lower() == ".xlsx":
        check_xlsx_rows(len(opened))  # now, and not after hours of scoring
    if options.flags:
        opened.change("sensitivity", options.flags)
    return opened


def finish(opened: Audit, out: Path) -> None:
    from engine.audit.export import export_findings, export_rejections
    from engine.audit.summary import Summary

    if out.suffix.lower() != _AUDIT:
        opened.mark_all_seen()
        export_findings(opened, out)
    if out.suffix.lower() == ".csv" and opened.store.setting("import")["rejected"]:
        listing = out.with_suffix(".rejected.csv")
        export_rejections(opened, listing)
        say(f"The rejected rows are listed in {listing}.")
    notes, headed = opened.store.query("SELECT count(has_heading), total(has_heading) FROM findings")[0]
    if notes > headed:
        say(f"A history heading was found in {headed / notes:.0%} of {notes:,} notes; the others were scored whole.")
    counts = Summary(opened).statuses
    counts["not_scored"] += counts["waiting"] + counts["blind"]  # as the findings table has them
    say(f"{counts['flagged']:,} flagged, {counts['not_flagged']:,} not flagged, {counts['not_scored']:,} not scored.")


def _score(opened: Audit, scorer: Scorer) -> None:
    from tqdm import tqdm

    from engine.audit.scoring import batches
    from engine.audit.worklist import Worklist
    from engine.model.model import on_every_core

    opened.start_scoring(scorer.identity)
    numbers = Worklist(opened).unscored().tolist()
    with tqdm(total=len(numbers), desc="Scoring", unit=" episodes", disable=None) as bar:
        for scored in on_every_core(scorer, batches(opened, numbers)):
            opened.save_findings(scored)
            bar.update(len(scored))
