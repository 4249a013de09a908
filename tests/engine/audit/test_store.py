import hashlib
import shutil
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from sqlcipher3 import dbapi2 as sqlite

from engine.audit.audit import Audit
from engine.audit.importing import import_to_file
from engine.audit.report import write_report
from engine.audit.store import WrongPassphrase, who
from engine.audit.summary import Summary
from engine.audit.verdict import Verdict
from engine.errors import InputError

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format-1.hopiaudit"


def verdict_in(path, passphrase, number=1):
    with closing(Audit.open(path, passphrase, to_write=False)) as audit:
        return audit.entry(number).verdict


def test_nothing_on_disk_is_readable(opened, path, source):
    opened.give_verdict(1, Verdict("query", comment="Secretive"))
    with opened.store.writing():
        opened.store.query("DELETE FROM pieces")
        written = [file.read_bytes() for file in path.parent.iterdir() if file != source.episodes]
    assert sum(map(bool, written)) == 2  # the file and its journal
    assert not any(word in data for data in written for word in (b"Secretive", b"MRN1", b"SQLite"))


def test_the_trail_has_the_inputs_hash(opened, source):
    (action, after), *_ = opened.store.query("SELECT action, after FROM trail")
    assert action == "imported" and hashlib.sha256(source.episodes.read_bytes()).hexdigest() in after


def test_passphrases(path, passphrase, source):
    assert verdict_in(path, unicodedata.normalize("NFD", passphrase)) is None
    for wrong in ("", "another passphrase"):
        with pytest.raises(WrongPassphrase):
            Audit.open(path, wrong)
    with pytest.raises(InputError, match="at least 8"):
        import_to_file(source, path.with_stem("new"), "short")


def test_plain_sqlcipher_opens_an_audit_with_its_passphrase(path, passphrase):
    with closing(sqlite.connect(path)) as db:
        db.execute(f'PRAGMA key = "{passphrase}"')
        assert db.execute("SELECT count(*) FROM episodes").fetchall() == [(400,)]


@pytest.mark.parametrize("size", [0, 100, 10_000])
def test_a_file_cut_short_is_refused(path, passphrase, size):
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=r"march\.hopiaudit"):
        Audit.open(path, passphrase)


def test_a_damaged_page_is_noticed(path, passphrase):
    data = bytearray(path.read_bytes())
    data[-100] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match="could not be read"), closing(Audit.open(path, passphrase)) as audit:
        list(audit.entries())


def test_a_newer_format_is_refused(opened, path, passphrase):
    opened.store.query("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer HoPI Coder"):
        verdict_in(path, passphrase)


def test_a_second_writer_is_told_who_holds_the_file_and_may_still_read(opened, path, passphrase):
    opened.give_verdict(1, Verdict("correct"))
    with pytest.raises(InputError, match=f"held by {who()} on "):
        Audit.open(path, passphrase)
    assert verdict_in(path, passphrase) == Verdict("correct")
    opened.close()
    Audit.open(path, passphrase).close()


def test_changing_the_passphrase_and_backing_up(opened, path, passphrase):
    opened.give_verdict(1, Verdict("correct"))
    opened.store.back_up(backup := path.with_stem("backup"), passphrase)
    opened.store.change_passphrase("a new passphrase")
    opened.give_verdict(1, Verdict("query"))
    assert verdict_in(path, "a new passphrase") == Verdict("query")
    assert verdict_in(backup, passphrase) == Verdict("correct")
    assert opened.store.query("SELECT count(*) FROM trail WHERE action = 'passphrase changed'") == [(1,)]
    with pytest.raises(WrongPassphrase):
        verdict_in(path, passphrase)


def test_no_audit_file_is_overwritten(opened, path, passphrase, source):
    before = path.read_bytes()
    for overwrite in (lambda: import_to_file(source, path, passphrase), lambda: opened.store.back_up(path, passphrase)):
        with pytest.raises(InputError, match="never overwritten"):
            overwrite()
    assert path.read_bytes() == before


def test_a_refused_import_leaves_nothing(source, passphrase, tmp_path):
    source.episodes.write_text("id,code\n")
    with pytest.raises(InputError, match="no episode"):
        import_to_file(source, tmp_path / "new.hopiaudit", passphrase)
    assert [file.name for file in tmp_path.iterdir() if file.stat().st_size] == ["export.csv"]


def test_the_journal_of_a_deleted_namesake_is_not_played_into_a_new_audit(opened, path, passphrase, source):
    new = path.with_stem("new")
    opened.store.query("PRAGMA cache_size = 1")  # so that the journal is made good before the commit
    with opened.store.writing():
        opened.store.query("UPDATE pieces SET text = hex(randomblob(500))")
        shutil.copy(f"{path}-journal", f"{new}-journal")
    import_to_file(source, new, passphrase)
    with closing(Audit.open(new, passphrase)) as audit:
        assert audit.notes([1]) == ["HPI: Secretive cough 1"]


def test_a_file_of_format_1_still_opens(tmp_path):
    with closing(Audit.open(Path(shutil.copy(FORMAT_1, tmp_path)), "format one")) as audit:
        first = audit.entry(1)
        assert (first.episode.id, first.episode.raw_code, first.episode.code.node.code) == ("A1", "0389", "038.9")
        assert first.verdict == Verdict("incorrect", "486", "PD3", "Pneumonia on the chest film.")
        assert audit.notes([1]) == ["HPI: Fever, cough and rusty sputum for three days."]
        assert audit.entry(2).finding.edits == ("sex_conflict",)
        assert [entry.is_blind for entry in audit.entries()] == [False, False, True, True]
        audit.give_verdict(3, Verdict("correct"))
        assert Summary(audit).accuracy().share == pytest.approx(1 / 3)
        write_report(audit, tmp_path / "report.pdf")
