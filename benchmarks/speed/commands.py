"""The commands, and the readers behind them."""

import subprocess
import sys
from functools import partial

from benchmarks.speed.inputs import PASSPHRASE, Inputs
from benchmarks.speed.stopwatch import show, time_call, time_command
from engine.paths import SAMPLES

PEER = """
import csv, sys, time
from sentence_transformers import SentenceTransformer
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8"))]
began = time.perf_counter()
encoder.encode(texts)
print(time.perf_counter() - began)
"""


def start(inputs: Inputs) -> None:
    time_command("hopi --help", "hopi", "--help", times=3)
    time_command("hopi codes heart attack", "hopi", "codes", "heart attack", times=3)
    time_command("hopi predict, a sample note", "hopi", "predict", SAMPLES / "chest-pain.txt", times=3)
    for words in (250, 2500):
        (note := inputs.folder / "note.txt").write_text(inputs.history(words), encoding="utf-8")
        time_command(f"hopi predict, {words:,} words", "hopi", "predict", note, times=3)
    time_command("hopi-coder --self-test", "hopi-coder", "--self-test", times=3)


def documents(inputs: Inputs) -> None:
    from engine.notes.documents import read_document

    for words in (1000, 10_000):
        for path in inputs.documents(words):
            time_call(f"read {path.suffix[1:]}, {words:,} words", partial(read_document, path), 3)


def tables(inputs: Inputs) -> None:
    from engine.audit.importing import import_to_file
    from engine.notes.episodes import Source

    for ending in ("csv", "csv.gz", "xlsx"):
        for count in (5000, 50_000):
            source, audit = Source(inputs.table(count, ending)), inputs.folder / f"{count}-{ending}.hopiaudit"
            time_call(f"import {ending}, {count:,} notes", partial(import_to_file, source, audit, PASSPHRASE))


def audits(inputs: Inputs) -> None:
    for count in (1500, 15_000):
        audit = inputs.folder / f"{count}.hopiaudit"
        time_command(f"hopi audit, {count:,} notes, encrypted", "hopi", "audit", inputs.table(count), "--out", audit)
        for job, name in (
            ("audit", "findings.csv"),
            ("audit", "findings.xlsx"),
            ("report", "report.pdf"),
            ("report", "report.xlsx"),
        ):
            time_command(f"  its {name}", "hopi", job, audit, "--out", inputs.folder / name)


def peer(inputs: Inputs) -> None:
    table = inputs.table(1500)
    ours = time_command("hopi audit, 1,500 notes", "hopi", "audit", table, "--out", inputs.folder / "findings.csv")
    theirs = float(subprocess.run([sys.executable, "-c", PEER, table], check=True, capture_output=True).stdout)
    show("sentence-transformers, only embedding them", theirs, f"{theirs / ours:.2f} times as long")


def recipes(inputs: Inputs) -> None:
    """On simulated notes, since a table that repeats itself leaves little to learn, and for one epoch."""
    from training.cli.fit import RECIPES

    model, findings = inputs.folder / "model.hopi", inputs.folder / "findings.csv"
    for count in (200, 2000):
        corpus = inputs.folder / f"simulated-{count}"
        time_command(f"simulate {count:,} notes", "hopi-train", "simulate", "--notes", count, "--out", corpus)
        for recipe in RECIPES:
            time_command(f"  {recipe}", "hopi-train", "fit", corpus, "--recipe", recipe, "--epochs", 1, "--out", model)
        time_command("  crosscheck", "hopi-train", "crosscheck", corpus, "--out", findings)
