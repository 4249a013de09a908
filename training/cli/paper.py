"""`hopi-train paper`"""

import argparse
from pathlib import Path

from engine.cli.shell import add_column_option, positive, say


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("paper", help="reproduce the paper's models, tables and figures")
    parser.add_argument("corpus", type=Path, metavar="CORPUS", help="a MIMIC folder, or a table")
    parser.add_argument("--notes", type=Path, metavar="TABLE|FOLDER", help="the notes, if a table lacks them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a stopped run goes on from here")
    parser.add_argument("--quick", action="store_true", help="try only a few l2 coefficients")
    parser.add_argument("--by-patient", action="store_true", help="keep a patient in one fold, as the paper does not")
    parser.add_argument("--word-vectors", type=Path, metavar="FILE", help="word2vec file; by default they are trained")
    parser.add_argument("--code-vectors", type=Path, metavar="FILE", help="the same, for ICD-9 codes")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--epochs", type=positive, metavar="N", help="stop each neural model after N at most")
    parser.add_argument("--device", default="cpu", help="where torch trains, such as cuda (default cpu)")
    add_column_option(parser)
    parser.set_defaults(job=paper)


def paper(options: argparse.Namespace) -> None:
    from training import simulate
    from training.options import Options
    from training.paper import neural, report
    from training.paper.records import read_records
    from training.paper.study import Study

    settings = Options(
        seed=options.seed,
        device=options.device,
        epochs=options.epochs,
        word_vectors=options.word_vectors,
        code_vectors=options.code_vectors,
    )
    neural.check_options(settings)
    records = read_records(options.corpus, options.notes, dict(options.column))
    study = Study(records, options.out, settings, options.quick, options.by_patient)
    counts = report.record_counts(study)
    warnings = [simulate.WARNING] if simulate.is_simulated(options.corpus) else []
    for message in (*(f"{step}: {count:,}" for step, count in counts.rows), *study.sources(), *warnings):
        say(message)
    print(report.write_report(study, study.run(), counts, warnings))
    say(report.PATIENT_DATA)
