"""Time every everyday feature, through the commands and the window, on usual and on ten-times inputs.

    python benchmarks/speed.py TABLE [--only commands readers window audit peer]

TABLE has real notes in the columns id, text and code. `peer` needs `pip install sentence-transformers`.
Audits of 500,000 episodes, learning and the paper's recipes have benchmarks of their own beside this one.
"""

import argparse
import csv
import itertools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from engine.paths import SAMPLES

PASSPHRASE = "a benchmark"
NOTE = SAMPLES / "chest-pain.txt"
PEER = """
import csv, sys, time
from sentence_transformers import SentenceTransformer
encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8"))]
began = time.perf_counter()
encoder.encode(texts)
print(time.perf_counter() - began)
"""


def show(what: str, work: Callable[[], object], times: int = 3) -> float:
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    print(f"{what:48}{1000 * statistics.median(seconds):9.0f} ms", flush=True)
    return statistics.median(seconds)


def command(program: str, *arguments: object) -> Callable[[], object]:
    line = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def episodes(rows: list[dict[str, str]], count: int, folder: Path) -> Path:
    path = folder / f"{count}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        numbered = ((at, row["text"], row["code"]) for at, row in zip(range(count), itertools.cycle(rows)))
        csv.writer(file).writerows([("id", "text", "code"), *numbered])
    return path


def words(rows: list[dict[str, str]], count: int) -> str:
    return " ".join(" ".join(row["text"] for row in rows).replace(":", " ").split()[:count])


def commands(rows: list[dict[str, str]], folder: Path) -> None:
    show("hopi --help", command("hopi", "--help"))
    show("hopi codes heart attack", command("hopi", "codes", "heart attack"))
    show("hopi predict, one note", command("hopi", "predict", NOTE))
    show("hopi-coder --self-test", command("hopi-coder", "--self-test"))
    audit = folder / "small.hopiaudit"
    show("hopi audit, 150 notes, encrypted", command("hopi", "audit", episodes(rows, 150, folder), "--out", audit), 1)
    for ending in ("pdf", "xlsx"):
        show(f"hopi report, {ending}", command("hopi", "report", audit, "--out", folder / f"report.{ending}"), 1)


def peer(rows: list[dict[str, str]], folder: Path) -> None:
    table = episodes(rows, 1500, folder)
    ours = show("hopi audit, 1,500 notes, with start-up", command("hopi", "audit", table, "--out", folder / "f.csv"), 1)
    theirs = float(subprocess.run([sys.executable, "-c", PEER, table], check=True, capture_output=True).stdout)
    print(f"{'sentence-transformers, embedding alone':48}{1000 * theirs:9.0f} ms, {theirs / ours:.2f} times as long")


def readers(rows: list[dict[str, str]], folder: Path) -> None:
    import docx
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    from engine.notes.documents import read_document

    for count in (1000, 10_000):
        text, stem = words(rows, count).replace("<", " ").replace("&", " "), folder / str(count)
        section = f"<ClinicalDocument><section><text>{text}</text></section></ClinicalDocument>"
        for ending, content in (("txt", text), ("rtf", f"{{\\rtf1 {text}}}"), ("xml", section)):
            stem.with_suffix(f".{ending}").write_text(content, encoding="utf-8")
        document = docx.Document()
        document.add_paragraph(text)
        document.save(f"{stem}.docx")
        SimpleDocTemplate(f"{stem}.pdf").build([Paragraph(sentence) for sentence in text.split(". ")])
        for path in sorted(folder.glob(f"{count}.*")):
            show(f"read {path.suffix[1:]}, {count:,} words", lambda path=path: read_document(path))


class Session:
    """The real window, driven without a person."""

    def __init__(self) -> None:
        from PySide6.QtWidgets import QApplication

        from coder_gui.theme import apply_theme
        from coder_gui.window import Window
        from engine.settings import Settings

        self.application = QApplication.instance() or QApplication([])
        apply_theme("light")
        self.window = Window(Settings())
        self.desk, self.longest_stall = self.window.desk, 0.0
        self.window.show()
        self.settle()

    def do(self, action: Callable[[], object], until: Callable[[], object] | None = None) -> None:
        began = time.perf_counter()
        action()
        while True:
            self.application.processEvents()
            self.longest_stall = max(self.longest_stall, time.perf_counter() - began)
            if until() if until else self.desk.is_settled:
                return
            time.sleep(0.002)
            began = time.perf_counter()

    def settle(self) -> None:
        self.do(lambda: None)


def window(rows: list[dict[str, str]], folder: Path) -> None:
    from engine.codebook.tree import codebook

    session = Session()
    desk, do = session.desk, session.do

    def paste(text: str) -> None:
        before = desk.prediction
        do(lambda: desk.editor.replace_note(text), lambda: desk.prediction is not before)

    for text in (words(rows, 250), words(rows, 2500)):
        size = f"{len(text.split()):,} words"
        for _ in range(2):
            session.settle()
            show(f"paste to tree, {size}", lambda text=text: paste(text), 1)
            show(f"tree to evidence, {size}", session.settle, 1)
        show(f"select a node, with its evidence, {size}", lambda: do(lambda: desk.codes.choose(codebook()["486"])))
    for query in ("a", "heart attack", "410", "fracture of the neck of femur"):
        show(f"search for {query!r}", lambda query=query: do(lambda: desk.codes.query.setText(query)), 1)
    for row in itertools.islice(itertools.cycle(rows), 1000):
        do(lambda row=row: desk.show_note(row["text"]))
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() >> 20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{'memory after 1,000 notes':48}{resident:9} MB, and {peak} MB at the peak")
    session.window.jobs.close()


def audit(rows: list[dict[str, str]], folder: Path) -> None:
    from engine.audit.importing import import_to_file
    from engine.notes.episodes import Source

    path, session = folder / "scripted.hopiaudit", Session()
    import_to_file(Source(episodes(rows, 1500, folder)), path, PASSPHRASE)
    auditing, do = session.window.auditing, session.do
    session.longest_stall = 0
    show("open an audit of 1,500", lambda: do(lambda: auditing.open(path, PASSPHRASE)), 1)
    review = auditing.review
    show("verdict to next tree, while scoring", lambda: do(lambda: review.bar.choose("correct")), 100)
    do(lambda: None, lambda: not review.scorer.is_running)
    show("filter the worklist", lambda: do(lambda: review.panel.show_only("flagged")))
    print(f"{'longest main-thread stall':48}{1000 * session.longest_stall:9.0f} ms")
    auditing.close()
    session.window.jobs.close()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, readers, peer, window, audit)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    os.environ["HOPI_PASSPHRASE"] = PASSPHRASE
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with options.table.open(encoding="utf-8") as file:
        notes = list(csv.DictReader(file))
    for name in options.only:
        if name == "window":
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `hopi-coder` does; the peer must not inherit it
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](notes, Path(scratch))
