"""The real window, driven without a person."""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `hopi-coder` does, before numpy is imported

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.speed.inputs import PASSPHRASE, Inputs
from benchmarks.speed.stopwatch import show, show_memory, time_call
from coder_gui.audit.tasks import Tasks
from coder_gui.theme import apply_theme
from coder_gui.window import Window
from engine.audit.importing import import_to_file
from engine.codebook.tree import codebook
from engine.notes.episodes import Source
from engine.settings import Settings


class Driver:
    def __init__(self) -> None:
        self._application = QApplication([])
        self._application.setStyle("Fusion")
        apply_theme("light")
        self.window = Window(Settings())
        self.desk, self._longest_stall = self.window.desk, 0.0
        self.window.show()
        self.do()
        self._longest_stall = 0.0

    def do(self, action: Callable[[], object] = lambda: None, until: Callable[[], object] | None = None) -> None:
        """By default, until no work is left."""
        began = time.perf_counter()
        action()
        while True:
            self._application.processEvents()
            self._longest_stall = max(self._longest_stall, time.perf_counter() - began)
            if until() if until else self.desk.is_settled:
                return
            time.sleep(0.002)
            began = time.perf_counter()

    def time(
        self, what: str, action: Callable[[], object], until: Callable[[], object] | None = None, times: int = 1
    ) -> None:
        time_call(what, partial(self.do, action, until), times)

    def time_to_tree(self, what: str, action: Callable[[], object]) -> None:
        self.do()
        before = self.desk.prediction
        self.time(what, action, lambda: self.desk.prediction is not before)

    def show_stall(self) -> None:
        show("  the longest stall of the main thread", self._longest_stall)
        self._longest_stall = 0.0


def note(inputs: Inputs) -> None:
    driver = Driver()
    desk = driver.desk
    for _, text, _ in inputs.notes(1000):
        driver.do(partial(desk.show_note, text))
    show_memory("memory after 1,000 notes")
    driver.show_stall()
    for words in (250, 2500):
        driver.time_to_tree(
            f"paste {words:,} words, to the tree", partial(desk.editor.replace_note, inputs.history(words))
        )
        driver.time("  from the tree to the evidence", lambda: None)
        driver.time("  select a node, with its evidence", partial(desk.codes.choose, codebook()["486"]))
        driver.time("  a key, until it shows", partial(QTest.keyClick, desk.editor, "e"), lambda: True, 20)
        driver.time_to_tree("  a key, to the tree", partial(QTest.keyClick, desk.editor, "s"))
        driver.do()
        driver.show_stall()
        show_memory("  memory")
    for query in ("a", "heart attack", "410", "fracture of the neck of femur"):
        driver.time(f"search for {query!r}", partial(desk.codes.query.setText, query))
    driver.window.jobs.close()


def review(inputs: Inputs) -> None:
    driver = Driver()
    for count in (1500, 15_000):
        _review(driver, inputs, count)
    driver.window.jobs.close()


def _review(driver: Driver, inputs: Inputs, count: int) -> None:
    path, auditing = inputs.folder / f"{count}.hopiaudit", driver.window.auditing
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:  # as the window imports
        child.submit(import_to_file, Source(inputs.table(count)), path, PASSPHRASE).result()
    driver.time(f"open an audit of {count:,}", partial(auditing.open, path, PASSPHRASE))
    review = auditing.review
    driver.time(
        "  a verdict, to the next one's evidence, while scoring", partial(review.bar.choose, "correct"), times=100
    )
    driver.do(until=lambda: not review.scorer.is_running)
    driver.time("  the same, after scoring", partial(review.bar.choose, "correct"), times=20)
    driver.time("  show the flags", partial(review.panel.show_only, "flagged"))
    driver.time("  overview", Tasks(driver.window, review).show_overview)
    driver.do(QApplication.activeModalWidget().reject)
    driver.do(auditing.close)
    driver.show_stall()
    show_memory("  memory")
