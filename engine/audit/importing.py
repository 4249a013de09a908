"""A new audit from a hospital's export."""

import hashlib
from collections.abc import Callable
from datetime import date
from pathlib import Path

from engine.audit.audit import Audit
from engine.audit.store import Store, check_new, check_passphrase, take_lock
from engine.errors import InputError
from engine.notes.episodes import Intake, Source

Progress = Callable[[str], object]


def import_to_memory(source: Source, progress: Progress = lambda _: None) -> Audit:
    audit = Audit(Store(None, "", is_new=True))
    _fill(audit, source, progress)
    return audit


def import_to_file(source: Source, path: Path, passphrase: str, progress: Progress = lambda _: None) -> None:
    """The file gets its name only once it is whole, so an import that is stopped or killed can simply be run again."""
    check_passphrase(passphrase)
    check_new(path)
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    if (lock := take_lock(path)) is None:
        raise InputError(f"Another program is making {path.name}.")
    try:
        discard_unfinished(path)
        store = Store(_unfinished(path), passphrase, is_new=True)
        try:
            _fill(Audit(store), source, progress)
        finally:
            store.close()
        check_new(path)
        _unfinished(path).rename(path)
    finally:
        discard_unfinished(path)
        lock.release()


def import_in_words(audit: Audit) -> str:
    facts = audit.store.setting("import")
    counts = f"Imported {facts['episodes']:,} episodes from {facts['rows']:,} rows; {facts['rejected']:,} rejected."
    first = audit.store.query("SELECT file, input_row, reason FROM rejections LIMIT 3")
    return " ".join([counts, *(f"{file}{f', row {row}' if row else ''}: {why}" for file, row, why in first), *facts["notices"]])


def discard_unfinished(path: Path) -> None:
    for ending in ("", "-journal"):
        Path(f"{_unfinished(path)}{ending}").unlink(missing_ok=True)


def _unfinished(path: Path) -> Path:
    return path.with_name(path.name + ".part")


def _fill(audit: Audit, source: Source, progress: Progress) -> None:
    store, intake = audit.store, Intake(source, progress)
    with store.writing():
        store.insert("pieces", (piece._replace(text=str(piece.text)) for piece in intake.pieces()))
        progress("Checking the codes")
        audit.insert_episodes(intake.episodes())
        store.insert("rejections", intake.rejections)
        inputs = [path for path in (source.episodes, source.notes) if path]
        facts = {
            "date": date.today().isoformat(),
            "inputs": [{"name": path.name, "sha256": sha256(path)} for path in inputs],
            "rows": intake.rows_read,
            "rejected": len(intake.rejections),
            "episodes": len(audit),
            "notices": intake.notices,
        }
        store.set("import", facts)
        store.log("imported", facts)


def sha256(path: Path) -> str:
    """A file's hash; for a folder, the hash of its files' names and hashes."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file() and ".hopiaudit" not in file.name)
        listing = "".join(f"{sha256(file)}  {file.relative_to(path).as_posix()}\n" for file in files)
        return hashlib.sha256(listing.encode("utf-8", "replace")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
