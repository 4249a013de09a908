"""The encrypted database under an audit: its key, its lock, its transactions and its trail."""

import getpass
import hashlib
import json
import platform
import shutil
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlcipher3 import dbapi2 as sqlite

from engine.audit.files import creating, take_lock, unfinished
from engine.audit.schema import MIGRATIONS
from engine.errors import InputError
from engine.notes.text import legible

SUFFIX = ".hopiaudit"
SHORTEST_PASSPHRASE = 8
_KEY_ROUNDS = 256_000
_PRAGMAS = (
    "journal_mode = DELETE",  # a write-ahead log fails on network shares
    "synchronous = EXTRA",
    "temp_store = MEMORY",  # or a sort would spill patient data into a temporary file
    "recursive_triggers = ON",  # or INSERT OR REPLACE would pass the triggers that guard the record and the trail
    "cache_size = -60000",
)


class WrongPassphrase(InputError):
    pass


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise InputError(f"The passphrase needs at least {SHORTEST_PASSPHRASE} characters.")


class Store:
    """One connection, which threads take turns at."""

    def __init__(self, path: Path | None, passphrase: str, is_new: bool = False) -> None:
        """Without a `path` the audit lives in memory alone."""
        self.path, self.name = path, path.name.removesuffix(".part") if path else "The audit"
        self._turn = threading.RLock()
        self._lock: FileLock | None = None
        if path and not is_new and not (path.is_file() and path.stat().st_size):
            raise InputError(f"{self.name} is missing or empty.")
        self._connect(passphrase, is_new)

    def become_writer(self) -> None:
        assert self.path
        try:
            self._lock = take_lock(self.path)
            if self._lock is None:
                holder = self.setting("holder", "another program")
                raise InputError(f"{self.name} is held by {holder}. One person writes to an audit at a time.")
            self._migrate()
            with suppress(InputError), self.writing():  # a full disk must not keep anyone from opening the audit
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
        """A copy under the new key takes the file's place, so that after any failure one passphrase opens all of it."""
        assert self.path
        check_passphrase(passphrase)
        path, in_force = self.path.resolve(), self._passphrase
        with self._turn, unfinished(path) as part:
            self._copy(part, passphrase)
            with closing(Store(part, passphrase)) as copy, copy.writing():
                copy.log("passphrase changed")
            self._db.close()  # Windows replaces no open file
            try:
                shutil.copymode(path, part)
                part.replace(path)
                in_force = passphrase
            except OSError as error:
                raise InputError(f"The passphrase stays as it was: {error.strerror}.") from error
            finally:
                self._connect(in_force)

    def back_up(self, target: Path, passphrase: str) -> None:
        check_passphrase(passphrase)
        with creating(target) as part:
            self._copy(part, passphrase)

    def _copy(self, target: Path, passphrase: str) -> None:
        with self._turn, self._errors(), closing(_keyed(target, passphrase)) as copy:
            self._db.backup(copy)

    def _connect(self, passphrase: str, is_new: bool = False) -> None:
        with self._errors():
            self._db, self._passphrase = _keyed(self.path, passphrase), passphrase
        try:
            self._start(is_new)
        except BaseException:
            self._db.close()
            raise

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
        for pragma in _PRAGMAS:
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


def _keyed(path: Path | None, passphrase: str) -> sqlite.Connection:
    if path and not passphrase:  # to SQLCipher that would mean no encryption
        raise WrongPassphrase("An audit file needs its passphrase.")
    db = sqlite.connect(path or ":memory:", isolation_level=None, check_same_thread=False, timeout=10)
    if path:
        db.execute("PRAGMA cipher_log_level = NONE")
        db.execute("PRAGMA key = 'none yet'")  # without one, SQLCipher does not tell the salt
        [(salt,)] = db.execute("PRAGMA cipher_salt")
        db.execute(f"PRAGMA key = \"x'{_key(passphrase, salt)}{salt}'\"")
    return db


def _key(passphrase: str, salt: str) -> str:
    """SQLCipher 4's own key. It would derive it under a read lock, and so hold up another process's verdict."""
    composed = unicodedata.normalize("NFC", legible(passphrase))  # keyboards compose "é" in two ways
    return hashlib.pbkdf2_hmac("sha512", composed.encode(), bytes.fromhex(salt), _KEY_ROUNDS, 32).hex()
