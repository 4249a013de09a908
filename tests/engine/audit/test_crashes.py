"""Nothing that was acknowledged is lost, when the process is killed or the disk is full."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from engine.audit import store
from engine.audit.audit import Audit
from engine.audit.importing import import_to_file
from engine.audit.verdict import Verdict
from engine.errors import InputError

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]
KILLS = 40  # in each of import, scoring and verdicts


@pytest.fixture(autouse=True)
def quick_key(monkeypatch):
    """Deriving a key is slow on purpose, and is all that a kill at a random moment would otherwise hit."""
    monkeypatch.setattr(store, "_KEY_ROUNDS", 1)


def killed(work, delay):
    """What the endless `work` acknowledged. It is killed `delay` seconds after its first acknowledgement."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            work(lambda number: os.write(writing, b"%d\n" % number))
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        first = pipe.readline()
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return [int(line) for line in (first, *pipe)]


def delays(longest):
    chance = random.Random(0)
    return [chance.uniform(0, longest) for _ in range(KILLS)]


@contextmanager
def reopened(path, passphrase):
    """As the writer, whom a crashed one's lock must not shut out."""
    with closing(Audit.open(path, passphrase)) as audit:
        assert audit.store.query("PRAGMA integrity_check") == [("ok",)]
        assert len(audit) == 400
        yield audit


def test_kills_during_import(source, passphrase, tmp_path):
    def work(acknowledge):
        for number in itertools.count():
            acknowledge(number)  # all before it are done
            import_to_file(source, folder / f"{number}.hopiaudit", passphrase)

    import_to_file(source, tmp_path / "warm.hopiaudit", passphrase)
    left_unfinished = 0
    for turn, delay in enumerate(delays(0.08)):
        (folder := tmp_path / str(turn)).mkdir()
        last = killed(work, delay)[-1]
        left_unfinished += any(folder.glob("*.part"))
        if not (folder / f"{last}.hopiaudit").exists():
            import_to_file(source, folder / f"{last}.hopiaudit", passphrase)
        for number in range(last + 1):
            with reopened(folder / f"{number}.hopiaudit", passphrase) as audit:
                assert audit.notes([399]) == ["HPI: Secretive cough 399"]
    assert left_unfinished


def test_kills_during_scoring(path, passphrase, score):
    """Each batch rewrites every finding with its own number, so a lost or a torn one shows."""

    def work(acknowledge):
        audit = Audit.open(path, passphrase)
        for batch in itertools.count(saved + 1):
            audit.save_findings(each._replace(finding=replace(each.finding, reason=str(batch))) for each in findings)
            acknowledge(batch)

    saved, findings = 0, list(score(range(1, 401)))
    for delay in delays(0.03):
        last = killed(work, delay)[-1]
        with reopened(path, passphrase) as audit:
            (saved,) = {int(entry.finding.reason) for entry in audit.entries()}
        assert saved in (last, last + 1)


def test_kills_during_verdicts(path, passphrase):
    def work(acknowledge):
        audit = Audit.open(path, passphrase)
        for turn in itertools.count(len(trail)):
            audit.give_verdict(turn % 400 + 1, Verdict("query", comment=str(turn)))
            acknowledge(turn)

    trail = []
    for delay in delays(0.03):
        last = killed(work, delay)[-1]
        with reopened(path, passphrase) as audit:
            trail = audit.store.query("SELECT episode, after ->> 'comment' FROM trail WHERE action = 'verdict'")
            assert [comment for _, comment in trail] == list(map(str, range(len(trail)))) and len(trail) > last
            assert dict(audit.store.query("SELECT episode, comment FROM verdicts")) == dict(trail)


def test_kills_during_a_change_of_passphrase(path, passphrase):
    def work(acknowledge):
        audit = Audit.open(path, f"passphrase {current}")
        for turn in itertools.count(current + 1):
            audit.store.change_passphrase(f"passphrase {turn}")
            acknowledge(turn)

    with reopened(path, passphrase) as audit:
        audit.store.change_passphrase(f"passphrase {(current := 0)}")
    for delay in delays(0.03)[:10]:
        current = killed(work, delay)[-1]
        try:
            Audit.open(path, f"passphrase {current}").close()
        except store.WrongPassphrase:
            current += 1
        with reopened(path, f"passphrase {current}") as audit:
            assert audit.notes([1]) == ["HPI: Secretive cough 1"]


FULL_DISK = """
import shutil, sys
from contextlib import suppress
from pathlib import Path
import pytest
from engine.audit.audit import Audit
from engine.audit.export import export_findings
from engine.audit.importing import import_to_file
from engine.audit.verdict import Verdict
from engine.errors import InputError
from engine.notes.episodes import Source

disk, source, passphrase = Path(sys.argv[1]), Source(Path(sys.argv[2])), "a passphrase"
import_to_file(source, path := disk / "a.hopiaudit", passphrase)
audit = Audit.open(path, passphrase)
with suppress(OSError):
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 60_000))
with pytest.raises(InputError, match="full"):
    for number in range(1, 401):
        audit.give_verdict(number, Verdict("query", comment="a" * 1000))
assert number > 1
with suppress(OSError):
    (disk / "last bytes").write_bytes(bytes(100_000))
for job in (
    lambda: audit.store.change_passphrase("another passphrase"),
    lambda: audit.store.back_up(disk / "b.hopiaudit", passphrase),
    lambda: import_to_file(source, disk / "c.hopiaudit", passphrase),
    lambda: export_findings(audit, disk / "d.csv"),
):
    with pytest.raises(InputError, match="full|No space"):
        job()
audit.close()
audit = Audit.open(path, passphrase)
assert [entry.episode.number for entry in audit.entries() if entry.verdict] == list(range(1, number))
assert {file.name for file in disk.iterdir() if file.stat().st_size} == {"a.hopiaudit", "filler", "last bytes"}
(disk / "filler").unlink()
audit.give_verdict(number, Verdict("correct"))
assert audit.store.query("PRAGMA integrity_check") == [("ok",)]
"""


def test_a_full_disk(source, tmp_path):
    """A real one: a megabyte of memory, mounted where only this test's process sees it."""
    (disk := tmp_path / "disk").mkdir()
    mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m disk "$0" && "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounting, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount in a private namespace")
    done = subprocess.run([*mounting, sys.executable, "-c", FULL_DISK, disk, source.episodes], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_a_database_that_may_not_grow(opened, path, passphrase):
    """SQLite's own "disk is full", for systems on which the test above cannot run."""
    opened.store.query("PRAGMA max_page_count = 1")
    with pytest.raises(InputError, match="full"):
        for number in range(1, 401):
            opened.give_verdict(number, Verdict("query", comment="a" * 300))
    opened.close()
    with reopened(path, passphrase) as audit:
        assert [entry.episode.number for entry in audit.entries() if entry.verdict] == list(range(1, number))
