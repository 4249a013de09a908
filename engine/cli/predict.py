"""`hopi predict`"""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING, Any

from engine.cli.shell import add_column_option, add_model_option, positive

if TYPE_CHECKING:
    from engine.model.prediction import Prediction
    from engine.notes.sources import Note


def add_to(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("predict", help="suggest codes for notes")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a document, a folder of them, a table, or -")
    add_model_option(parser)
    parser.add_argument("--top", type=positive, default=3, metavar="K", help="suggestions at each level (default 3)")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    add_column_option(parser)
    parser.set_defaults(job=predict)


def predict(options: argparse.Namespace) -> None:
    from engine.model.model import Model, on_every_core
    from engine.notes.sources import read_notes

    model = Model.load(options.model)

    def answer(note: Note) -> dict[str, Any]:
        return _answer(note, model.predict(note.text, patient=note.patient), options.top)

    notes = (note for source in options.inputs for note in read_notes(source, dict(options.column)))
    for found in on_every_core(answer, notes):
        print(json.dumps(found) if options.json else _in_words(found))


def _answer(note: Note, prediction: Prediction, top: int) -> dict[str, Any]:
    from engine.codebook.rules import failed_edits
    from engine.codebook.tree import LEVELS

    answer: dict[str, Any] = {
        "id": note.id,
        "abstained": note.problem or prediction.abstained,
        "span": prediction.span,
        "heading": prediction.heading,
        "cut": prediction.is_cut,
    }
    for level in LEVELS:
        answer[level] = []
        for node, p in prediction.top(level, top):
            answer[level].append({"code": node.code, "title": node.title, "p": float(f"{p:.7g}")})
            if level == "terminal":
                answer[level][-1]["edits"] = [edit.reason for edit in failed_edits(node, note.patient)]
    return answer


def _in_words(answer: dict[str, Any]) -> str:
    from engine.codebook.tree import LEVEL_NAMES
    from engine.model.prediction import percent

    if answer["abstained"]:
        return f"{answer['id']}: no code. {answer['abstained']}\n"
    where = f"under {answer['heading']}" if answer["heading"] else "no history heading found"
    cut = "; the model could read no further" if answer["cut"] else ""
    lines = [f"{answer['id']}: scored characters {answer['span'][0]} to {answer['span'][1]} ({where}{cut})"]
    for level, name in LEVEL_NAMES.items():
        for rank, node in enumerate(answer[level]):
            edits = "".join(f"  [{reason}]" for reason in node.get("edits", ()))
            lines.append(
                f"  {'' if rank else name:<12}{percent(node['p']):>5}  {node['code']:<8} {node['title']}{edits}"
            )
    return "\n".join(lines) + "\n"
