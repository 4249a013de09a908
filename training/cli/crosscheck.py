"""`hopi-train crosscheck`"""

import argparse
from contextlib import closing
from pathlib import Path

from engine.cli.audit import add_audit_options, check_paths, finish, open_episodes
from engine.cli.shell import say
from training.cli.fit import check_model_path


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("crosscheck", help="audit each episode with a model that learnt from all the others")
    add_audit_options(parser)
    parser.add_argument("--save-model", type=Path, metavar="M", help="also write a model trained on all the episodes")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.set_defaults(job=crosscheck)


def crosscheck(options: argparse.Namespace) -> None:
    from engine.model.file import write_model
    from training.adapt.crosscheck import cross_check
    from training.options import Options

    check_paths(options)
    if path := options.save_model:
        check_model_path(path)
    with closing(open_episodes(options)) as audit:
        checked = cross_check(audit, Options(path.stem if path else "", options.seed), path is not None, say)
        audit.start_scoring(checked.identity, checked.scored)
        finish(audit, options.out)
    if checked.model:
        write_model(checked.model, path)
        say(f"Wrote {path}. It was trained on patient notes: store and share it as patient data.")
