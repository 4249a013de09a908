import sys

import pytest
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication

from coder_gui.application import report_errors
from engine.log import log_file
from engine.paths import SAMPLES, settings_file

INFARCT = SAMPLES / "chest-pain.txt"


def opened(coder):
    coder.window.open_file(INFARCT)
    coder.settle()
    return coder.desk


def marked(desk):
    return [selection.cursor.selectedText() for selection in desk.editor.extraSelections()]


def test_a_pasted_report_shows_its_history_and_the_likely_path(coder, book):
    coder.paste(INFARCT.read_text())
    desk, tree = coder.desk, coder.desk.codes.tree
    assert desk.codes.node.code.startswith("410")
    assert any(text.startswith("Mr. Adeyemi") and text.endswith("morning.") for text in marked(desk))
    assert tree.codes.rows(None)[0] == book["390-459"]
    assert all(tree.isExpanded(tree.codes.index_of(book[code])) for code in ("390-459", "410-414", "410"))
    assert "ICD-10-CM I21" in desk.codes.details.toPlainText()
    assert "no patient data" in coder.window.model_line.text()


def test_suggestions_follow_the_typing(coder):
    coder.type("acute appendicitis")
    assert coder.desk.codes.node.code.startswith("54")
    coder.press("Ctrl+A")
    coder.type("gout")
    assert coder.desk.codes.node.code.startswith("274")


def test_a_far_recorded_code_is_flagged_and_its_path_marked(coder, book):
    desk = opened(coder)
    coder.press("Ctrl+R")
    coder.type("82021")
    assert "suspected mis-coding" in coder.banner and "at the chapter" in coder.banner
    assert "recorded" in desk.codes.tree.codes.index_of(book["820.21"]).data()
    coder.press("Ctrl+R")
    coder.type(desk.codes.node.code)
    assert "agrees" in coder.banner


def test_a_rule_fails_without_a_note(coder):
    coder.press("Ctrl+R")
    coder.type("185")
    coder.press("Tab", "Tab", "Down")
    assert "for male patients" in coder.banner


def test_another_note_does_not_inherit_the_recorded_code(coder):
    coder.press("Ctrl+R")
    coder.type("486")
    assert opened(coder).finding is None


def test_arrow_keys_stay_in_the_note(coder):
    coder.paste("cough\nfever")
    coder.press("Up", "Down", "Escape", "Return")
    assert coder.desk.editor.toPlainText() == "cough\nfever\n" and coder.desk.editor.hasFocus()


def test_search_sort_filter_and_copy(coder, book):
    desk = opened(coder)
    rows = desk.codes.tree.codes.rows
    coder.press("Ctrl+B")
    assert rows(None) == book.children(None)
    coder.press("Ctrl+U")
    assert 0 < len(rows(None)) < 19
    coder.press("Ctrl+F")
    coder.type("poison ivy")
    coder.press("Return", "Ctrl+Shift+C")
    assert QApplication.clipboard().text() == "692.6"
    assert desk.codes.tree.codes.node(desk.codes.tree.currentIndex()).code == "692.6"


def test_a_selection_is_scored_and_marked_past_an_emoji(coder):
    coder.paste("😀😀 Broke her hip last year. Acute gout of the big toe.")
    cursor = coder.desk.editor.textCursor()
    cursor.movePosition(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, 26)
    coder.desk.editor.setTextCursor(cursor)
    coder.press("Ctrl+Return")
    assert coder.desk.codes.node.code.startswith("274")
    assert {"Acute gout of the big toe.", "gout"} <= set(marked(coder.desk))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.txt", b"", "no text"),
        ("<b>binary.txt", bytes(range(256)) * 9, "not a text file"),
        ("long.txt", b"pain " * 300_000, "limit"),
        ("broken.hopi", b"PK\x03\x04", "damaged"),
    ],
    ids=["empty", "binary", "oversized", "model"],
)
def test_a_bad_file_gets_one_line_and_the_note_is_kept(coder, tmp_path, name, content, cause):
    desk, path = opened(coder), tmp_path / (name if sys.platform != "win32" else name.strip("<b>"))
    path.write_bytes(content)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(path))])
    desk.editor.insertFromMimeData(dropped)
    coder.settle()
    assert cause in coder.problem and path.name in coder.problem
    assert desk.editor.toPlainText() == INFARCT.read_text()
    assert desk.codes.node.code.startswith("410")


def test_an_unexpected_error_keeps_the_work_and_no_file_holds_the_note(coder, monkeypatch):
    desk = opened(coder)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_errors(coder.window)
    coder.window.jobs.start("fault", lambda: int(INFARCT.read_text()[100:]))
    assert "ValueError" in coder.dialog.text()
    coder.press("Return", "Ctrl+B", "Ctrl+Q")
    assert desk.editor.toPlainText() == INFARCT.read_text()
    stored = log_file().read_text() + settings_file().read_text()
    assert "ValueError" in stored and '"sort_by_code": true' in stored
    assert "Adeyemi" not in stored and "chest-pain" not in stored
