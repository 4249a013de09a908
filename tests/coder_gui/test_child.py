import threading

from PySide6.QtCore import QObject

from coder_gui.child import Child

LARGE = bytes(5_000_000)  # far more than a pipe holds


def measure(data, progress):
    return len(data)


def test_a_large_job_arrives_whole_after_one_that_was_stopped_at_once(qtbot):
    threads, child = threading.active_count(), Child(parent := QObject())
    child.start(measure, LARGE * 2)
    with qtbot.waitSignal(child.finished, timeout=60_000) as answer:
        child.start(measure, LARGE)
    assert answer.args == [len(LARGE)]
    qtbot.waitUntil(lambda: threading.active_count() <= threads)
    parent.deleteLater()
