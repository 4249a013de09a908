"""`hopi report`"""

import argparse
from contextlib import closing
from pathlib import Path

from engine.cli.shell import ask_passphrase


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("report", help="write an audit's report")
    parser.add_argument("audit", type=Path, metavar="AUDIT", help="a .hopiaudit file")
    parser.add_argument("--out", type=Path, required=True, metavar="REPORT", help="a .pdf or .xlsx file")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--identified", action="store_true", help="show episode and patient ids, and comments")
    kind.add_argument("--corrections", action="store_true", help="write only the corrected codes, as .csv or .xlsx")
    parser.set_defaults(job=report)


def report(options: argparse.Namespace) -> None:
    from engine.audit.audit import Audit
    from engine.audit.export import export_corrections
    from engine.audit.report import write_report

    with closing(Audit.open(options.audit, ask_passphrase(), to_write=False)) as audit:
        if options.corrections:
            export_corrections(audit, options.out)
        else:
            write_report(audit, options.out, options.identified)
