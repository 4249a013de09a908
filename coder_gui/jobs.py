"""Work off the main thread."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import InputError, in_words

Result = TypeVar("Result")


class Jobs(QObject):
    """One background thread. A new job supersedes the last of its name, which is skipped or has its answer dropped."""

    refused = Signal(str)
    _finished = Signal(str, int, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "jobs")
        self._tickets = count()
        self._latest: dict[str, int] = {}
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._latest

    def start(
        self,
        name: str,
        work: Callable[[], Result],
        done: Callable[[Result], object] = lambda _: None,
        refuse: Callable[[str], object] | None = None,
    ) -> None:
        """`done` or `refuse` is called on the main thread. Without `refuse`, unusable input is signalled."""
        ticket = self._latest[name] = next(self._tickets)

        def run() -> None:
            if self._latest.get(name) != ticket:
                return
            try:
                outcome: tuple[Callable, Any] = done, work()
            except (InputError, OSError) as error:
                outcome = refuse or self.refused.emit, in_words(error)
            except Exception as error:
                outcome = partial(_fail, refuse), error
            self._finished.emit(name, ticket, *outcome)

        self._pool.submit(run)

    def drop(self, *names: str) -> None:
        for name in names:
            self._latest.pop(name, None)

    def wait(self) -> None:
        """Until the work that has been started is done. Its answers are delivered later, as usual."""
        self._pool.submit(lambda: None).result()

    def close(self) -> None:
        self._latest.clear()
        self._pool.shutdown()

    def _deliver(self, name: str, ticket: int, receiver: Callable, value: object) -> None:
        if self._latest.get(name) == ticket:
            del self._latest[name]
            receiver(value)


def _fail(refuse: Callable[[str], object] | None, error: Exception) -> None:
    if refuse:  # or a dialog that waits for the job could never be closed
        refuse(f"The job stopped on an unexpected error ({type(error).__name__}).")
    sys.excepthook(type(error), error, error.__traceback__)
