"""The encrypted database under an audit: its key, its lock, its transactions and its trail."""

import getpass
import json
import platform
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlcipher3 import dbapi2 as sqlite

from engine.audit.schema import MIGRATIONS
from engine.errors import InputError

SUFFIX = ".hopiaudit"
SHORTEST_PASSPHRASE = 8


class WrongPassphrase(InputError):
    pass


def check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path.name} exists already, and an audit file is never overwritten.")


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InputError(f"The passphrase needs at least {SHORTEST_PASSPHRASE} characters.")


def take_lock(path: Path) -> FileLock | None:
    """None while another program holds it. The system's own lock ends with its process, so a crash leaves none."""
    lock = FileLock(f"{path.resolve()}.lock", thread_local=False, mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


class Store:
    """One connection, which threads take turns at."""

    def __init__(self, path: Path | None, passphrase: str, is_new: bool = False) -> None:
        """Without a `path` the audit lives in memory alone."""
        self.path, self.name = path, path.name if path else "The audit"
        self._turn = threading.RLock()
        self._lock: FileLock | None = None
        if path and not is_new and not (path.is_file() and path.stat().st_size):
            raise InputError(f"{self.name} is missing or empty.")
        with self._errors():
            self._db = sqlite.connect(
                str(path or ":memory:"), isolation_level=None, check_same_thread=False, timeout=10
            )
            if path:
                self._db.execute("PRAGMA cipher_log_level = NONE")
                self._db.execute(f"PRAGMA key = {_quoted(passphrase)}")
        try:
            self._start(is_new)
        except BaseException:
            self._db.close()
            raise

    def become_writer(self) -> None:
        assert self.path
        self._lock = take_lock(self.path)
        if self._lock is None:
            holder = self.setting("holder", "another program")
            self.close()
            raise InputError(f"{self.name} is held by {holder}. One person writes to an audit at a time.")
        try:
            self._migrate()
            with self.writing():
                self.set("holder", f"{who()} on {platform.node()} since {datetime.now():%Y-%m-%d %H:%M}")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._turn:
            self._db.close()
        if self._lock:
            self._lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and on disk by the time that the block ends."""
        with self._turn, self._errors():
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._turn, self._errors():
            return self._db.execute(sql, values).fetchall()

    def insert(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """A row replaces one with the same key."""
        marks = ", ".join("?" * len(self.query(f"PRAGMA table_info({table})")))
        with self._turn, self._errors():
            self._db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)

    def setting(self, name: str, otherwise: Any = None) -> Any:
        rows = self.query("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else otherwise

    def set(self, name: str, value: Any) -> None:
        self.insert("settings", [(name, json.dumps(value))])

    def log(self, action: str, after: Any = None, before: Any = None, episode: int | None = None) -> None:
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        self.insert("trail", [(None, time, who(), action, episode, json.dumps(before), json.dumps(after))])

    def change_passphrase(self, passphrase: str) -> None:
        check_passphrase(passphrase)
        self.query(f"PRAGMA rekey = {_quoted(passphrase)}")
        with self.writing():
            self.log("passphrase changed")

    def back_up(self, target: Path, passphrase: str) -> None:
        check_new(target)
        unfinished = target.with_name(target.name + ".part")
        unfinished.unlink(missing_ok=True)
        try:
            with self._turn, self._errors():
                copy = sqlite.connect(str(unfinished))
                try:
                    copy.execute(f"PRAGMA key = {_quoted(passphrase)}")
                    self._db.backup(copy)
                finally:
                    copy.close()
            unfinished.rename(target)
        finally:
            unfinished.unlink(missing_ok=True)

    def _start(self, is_new: bool) -> None:
        try:
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
        except sqlite.OperationalError as error:
            raise InputError(f"{self.name} cannot be opened: {error}.") from error
        except (sqlite.DatabaseError, MemoryError) as error:
            raise WrongPassphrase(f"The passphrase is wrong, or {self.name} is not an audit file.") from error
        if version > len(MIGRATIONS):
            raise InputError(f"{self.name} was made by a newer HoPI Coder (audit format {version}). Update to open it.")
        if not version and not is_new:
            raise InputError(f"{self.name} is not an audit file.")
        # A write-ahead log fails on network shares, and a sort must not spill patient data into a temporary file.
        for pragma in ("journal_mode = DELETE", "synchronous = EXTRA", "temp_store = MEMORY", "cache_size = -60000"):
            self.query(f"PRAGMA {pragma}")
        if is_new:
            self._migrate()

    def _migrate(self) -> None:
        done = self.query("PRAGMA user_version")[0][0]
        for version, script in enumerate(MIGRATIONS[done:], done + 1):
            with self._errors():
                self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {version}; COMMIT;")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite.IntegrityError, sqlite.ProgrammingError):
            raise
        except sqlite.DatabaseError as error:
            raise InputError(f"{self.name} could not be read or written: {error}.") from error


def who() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # an account without a name
        return "unknown"


def _quoted(passphrase: str) -> str:
    """A PRAGMA takes no parameters."""
    return "'" + passphrase.replace("'", "''") + "'"
