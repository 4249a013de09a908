"""Long Python work in a process of its own, where it cannot hold up the window and can be stopped at once."""

import multiprocessing
import pickle
from contextlib import suppress
from threading import Thread
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.background import Work, run_and_report


class Child(QObject):
    progressed = Signal(list)  # all that was reported since the last look
    finished = Signal(object)
    refused = Signal(str)

    def __init__(self, parent: QObject, interval_ms: int = 100) -> None:
        super().__init__(parent)
        self._process: Any = None
        self._pipe: Any = None
        self._timer = QTimer(self, interval=interval_ms)
        self._timer.timeout.connect(self._look)

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self, work: Work, *arguments: object) -> None:
        """`work` must be importable, and takes a `progress` keyword."""
        self.stop()
        context = multiprocessing.get_context("spawn")  # a fork would copy Qt's threads and the audit's lock
        (inbox, orders), (self._pipe, outbox) = context.Pipe(duplex=False), context.Pipe(duplex=False)
        self._process = context.Process(target=run_and_report, args=(inbox, outbox), daemon=True)
        self._process.start()
        inbox.close()
        outbox.close()
        # A job larger than the pipe's buffer keeps its sender waiting until the child has started.
        Thread(target=_send, args=(orders, pickle.dumps((work, arguments))), daemon=True).start()
        self._timer.start()

    def stop(self) -> None:
        if self._process is not None:
            self._timer.stop()
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _look(self) -> None:
        news: list[object] = []
        kind, value = "progress", None
        try:
            while kind == "progress" and len(news) < 50 and self._pipe.poll():
                kind, value = self._pipe.recv()
                news += [value] * (kind == "progress")
        except (EOFError, OSError):
            kind, value = "refused", "The job ended without an answer. The machine may have run out of memory."
        if kind != "progress":
            self.stop()
        if news:
            self.progressed.emit(news)
        if kind != "progress":
            (self.finished if kind == "done" else self.refused).emit(value)


def _send(pipe: Any, job: bytes) -> None:
    with suppress(OSError), pipe:  # the child may have been stopped meanwhile
        pipe.send_bytes(job)
