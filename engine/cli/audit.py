"""`hopi audit`"""

import argparse
from collections import Counter
from pathlib import Path

from engine.cli.shell import add_column_option, add_model_option, say
from engine.errors import InputError


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("audit", help="rank recorded codes by how suspect they are")
    parser.add_argument("episodes", type=Path, metavar="EPISODES", help="a table with id, text and code")
    parser.add_argument("--out", type=Path, required=True, metavar="FINDINGS.csv")
    add_model_option(parser)
    parser.add_argument(
        "--flags",
        choices=["fewer", "usual", "more", "disagreements"],
        default="usual",
        help="how readily to flag; `disagreements` flags wherever the model is confident of another category",
    )
    add_column_option(parser)
    parser.set_defaults(job=audit)


def audit(options: argparse.Namespace) -> None:
    from engine.audit.export import write_findings
    from engine.audit.finding import Checker, Finding
    from engine.model.model import Model, on_every_core
    from engine.notes.patients import read_patient
    from engine.notes.tables import Row, read_table

    if options.out.suffix.lower() != ".csv":
        raise InputError("--out must end in .csv.")
    if options.out.exists() and options.out.samefile(options.episodes):
        raise InputError("--out names the episodes table itself.")
    model = Model.load(options.model)
    checker = Checker(model)

    def check(row: Row) -> tuple[str, str, Finding]:
        fields = row.fields
        patient = read_patient(fields.get("age", ""), fields.get("sex", ""))
        prediction = model.predict(fields["text"], patient=patient)
        return fields["id"], fields["code"], checker.check(fields["code"], prediction, patient, (), options.flags)

    findings = list(on_every_core(check, read_table(options.episodes, ["id", "text", "code"], dict(options.column))))
    write_findings(findings, options.out)
    counts = Counter(finding.status for _, _, finding in findings)
    say(f"{len(findings):,} episodes: {counts['flagged']:,} flagged, {counts['not_scored']:,} not scored.")
