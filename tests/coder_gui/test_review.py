"""An open audit that is not being scored, which keeps these quick."""

import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

from coder_gui.audit.passphrase import PassphraseDialog
from engine.audit.audit import Audit
from engine.audit.importing import import_to_file
from engine.notes.episodes import Source

PASSPHRASE = "correct horse"


@pytest.fixture
def open_audit(coder, examples, write_table, tmp_path):
    def open_with(codes=("410.71",) * 3, sample=False):
        table = write_table([replace(example, code=code) for example, code in zip(examples, codes, strict=False)])
        import_to_file(Source(table), tmp_path / "a.hopiaudit", PASSPHRASE)
        coder.window.model_identity = {}  # without which scoring does not start
        coder.window.auditing.open(tmp_path / "a.hopiaudit", PASSPHRASE, sample=sample)
        coder.settle()
        return coder.window.auditing.review

    return open_with


def test_an_opinion_shown_before_scoring_counts_as_seen_and_leaves_no_trace_once_blind(coder, open_audit):
    review = open_audit()
    assert "Evidence on" in coder.desk.legend.text()
    coder.press("Ctrl+D", "Return")
    assert coder.desk.filed.is_blind and coder.desk.legend.text() == ""
    assert [entry.was_seen for entry in review.audit.entries()] == [True, False, False]


def test_sampling_first_shows_no_episode_before_the_draw(coder, open_audit):
    review = open_audit(sample=True)
    assert coder.desk.filed is None
    coder.press("Return")
    assert coder.desk.filed.is_blind and not any(entry.was_seen for entry in review.audit.entries())


def test_typing_an_error_key_gives_no_other_verdict(coder, open_audit):
    review = open_audit()
    coder.press("3")
    coder.type("486")
    coder.press("Tab")
    coder.type("PD4")
    coder.press("Return")
    verdict = review.audit.entry(1).verdict
    assert (verdict.kind, verdict.error_key) == ("incorrect", "PD4") and review.audit.entry(2).verdict is None


def test_a_code_that_lost_its_zero_is_not_shown_as_another(coder, open_audit):
    review = open_audit(codes=("389", "42", "845", "486"))
    assert review.panel.entry.episode.code.node is None
    assert coder.desk.recorded.title.text() == "" and coder.desk.codes.tree.codes.recorded_path == []


def test_closing_finishes_a_backup_and_gives_back_the_coders_note(coder, open_audit, tmp_path):
    review = open_audit()
    coder.press("Ctrl+N")
    coder.paste("acute gout")
    coder.press("Ctrl+0")
    coder.window.jobs.start("slow", lambda: time.sleep(0.2))
    coder.window.jobs.start("copy", lambda: review.audit.store.back_up(tmp_path / "b.hopiaudit", PASSPHRASE))
    coder.press("Ctrl+W")
    assert coder.desk.editor.toPlainText() == "acute gout"
    with closing(Audit.open(tmp_path / "b.hopiaudit", PASSPHRASE)) as copy:
        assert len(copy) == 3


def test_a_dialog_can_be_closed_after_its_job_has_failed(coder, monkeypatch):
    def use(passphrase, dialog):
        coder.window.jobs.start("fault", lambda: 1 / 0, refuse=dialog.refuse)

    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: errors.append(kind))
    PassphraseDialog(coder.window, "Open", False, use).open()
    coder.press("Return")
    assert errors == [ZeroDivisionError] and coder.dialog.ok.isEnabled()
