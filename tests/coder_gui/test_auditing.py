from dataclasses import replace

import pypdfium2
import pytest

from engine.audit.audit import Audit
from engine.audit.verdict import Verdict
from engine.model.library import known_models
from engine.paths import SAMPLES

PASSPHRASE = "correct horse"


@pytest.fixture
def review(coder, examples, write_table, tmp_path):
    """An audit, imported and scored in the window. Episode e0 is an infarction recorded as a hip fracture."""
    coder.window.open_file(write_table([replace(examples[0], code="820.21"), *examples[1:]]))
    dialog = coder.dialog
    coder.settle()
    assert dialog.source.boxes["code"].currentText() == "code" and dialog.source.rows.rowCount() == 20
    dialog.target.set(tmp_path / "a.hopiaudit")
    coder.press("Alt+P")
    coder.type(PASSPHRASE)
    coder.press("Tab")
    coder.type(PASSPHRASE)
    coder.press("Return")
    coder.wait(lambda: (review := coder.window.auditing.review) and not len(review.panel.worklist.unscored()))
    coder.wait(lambda: not coder.window.auditing.review.scorer.is_running)
    coder.settle()
    return coder.window.auditing.review


def test_an_audit_by_keyboard_from_export_to_report(coder, review, tmp_path):
    assert review.panel.entry.episode.id == "e0" and "suspected mis-coding" in coder.banner
    coder.press("3")
    coder.type("41071")
    coder.press("Return")
    assert review.panel.entry.episode.id != "e0"
    second = review.panel.number
    coder.press("C")
    coder.type("12 =fine")
    coder.press("Return", "1")
    assert review.audit.entry(second).verdict == Verdict("correct", comment="12 =fine")
    coder.press("Ctrl+Z")
    assert review.panel.number == second and review.audit.entry(second).verdict is None

    coder.press("F6")
    coder.press("Escape", "Ctrl+P", "Return")
    coder.wait(lambda: "Wrote" in (coder.problem or ""))
    with pypdfium2.PdfDocument(tmp_path / "a report.pdf") as pdf:
        assert "PD3" in "".join(page.get_textpage().get_text_bounded() for page in pdf)

    coder.press("Ctrl+W")
    assert coder.desk.editor.toPlainText() == ""
    coder.press("Ctrl+1", "Ctrl+Z")
    assert coder.desk.editor.toPlainText() == ""
    coder.window.open_file(tmp_path / "a.hopiaudit")
    coder.type("not the passphrase")
    coder.press("Return")
    assert "wrong" in coder.dialog.message.text()
    coder.type(PASSPHRASE)
    coder.press("Return")
    assert coder.window.auditing.review.audit.entry(1).verdict == Verdict("incorrect", "410.71", "PD3")


def test_a_sampled_episode_shows_nothing_of_the_model_until_its_verdict(coder, review):
    coder.press("Ctrl+D", "Return")  # the default size takes in all of so small an audit
    desk, rows = coder.desk, review.panel.rows
    assert review.panel.entry.episode.id == "e0" and review.panel.entry.was_seen
    assert [rows.index(0, column).data() for column in (0, 3)] == ["Sample", ""]
    assert desk.prediction is None and desk.codes.node is None and not desk.editor.extraSelections()
    assert "blind" in coder.banner
    coder.press("Ctrl+Return", "3")
    assert desk.prediction is None and review.bar.code.text() == ""
    coder.press("Escape", "F3")
    assert rows.rowCount() == 0
    coder.press("F4", "Ctrl+0", "1", "K")
    assert "suspected mis-coding" in coder.banner and desk.codes.node.code.startswith("41")


def test_a_note_is_flagged_into_the_audit_and_the_audit_cross_checked(coder, review, tmp_path):
    coder.window.open_file(SAMPLES / "knee-clinic.txt")
    coder.settle()
    coder.press("Ctrl+R")
    coder.type("486")
    coder.press("Ctrl+G")
    coder.type("<i>x1")
    coder.press("Return")
    entry = review.panel.entry
    assert entry.episode.id == "<i>x1" and entry.is_added and "Flagged by hand" in coder.banner

    coder.press("Ctrl+T", "Return")
    coder.wait(lambda: "cross-check" in review.audit.store.setting("model")["name"])
    coder.settle()
    reader = Audit.open(review.path, PASSPHRASE, to_write=False)
    assert reader.entry(1).finding.status() == "flagged" and "bundled model" in reader.entry(1).finding.second_opinion
    assert "Flagged by hand" in reader.entry(entry.episode.number).finding.reason
    reader.close()


def test_learning_is_compared_before_the_model_changes(coder, examples, write_table):
    bundled = coder.desk.model
    coder.press("Ctrl+Shift+L")
    dialog = coder.dialog
    dialog.source.episodes.set(write_table(examples[:9]))
    coder.press("Return")
    coder.wait(lambda: "too few" in dialog.message.text())
    dialog.source.episodes.set(write_table(examples, "more.csv"))
    coder.press("Return")
    coder.wait(lambda: dialog.comparison)
    assert coder.desk.model is bundled and len(known_models()) == 1
    coder.press("Return")
    assert "PATIENT DATA" in coder.window.model_line.text()
    coder.press("Ctrl+M")
    assert coder.dialog.models.count() == 2
    coder.press("Up", "Return")
    assert "no patient data" in coder.window.model_line.text()
