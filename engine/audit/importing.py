"""A new audit from a hospital's export."""

import hashlib
import os
from collections.abc import Callable
from contextlib import closing
from datetime import date
from pathlib import Path

from engine.audit.audit import Audit
from engine.audit.files import creating
from engine.audit.store import Store, check_passphrase
from engine.notes import mimic
from engine.notes.documents import documents_in
from engine.notes.episodes import Source
from engine.notes.intake import Intake
from engine.notes.text import legible

Progress = Callable[[str], object]


def import_to_memory(source: Source, progress: Progress = lambda _: None) -> Audit:
    audit = Audit(Store(None, "", is_new=True))
    _fill(audit, source, progress)
    return audit


def import_to_file(source: Source, path: Path, passphrase: str, progress: Progress = lambda _: None) -> None:
    check_passphrase(passphrase)
    with creating(path) as part, closing(Store(part, passphrase, is_new=True)) as store:
        _fill(Audit(store), source, progress)


def import_in_words(audit: Audit) -> str:
    facts = audit.store.setting("import")
    counts = f"Imported {facts['episodes']:,} episodes from {facts['rows']:,} rows; {facts['rejected']:,} rejected."
    first = audit.store.query("SELECT file, input_row, reason FROM rejections LIMIT 3")
    reasons = (f"{file}, row {row}: {why}" if row else f"{file}: {why}" for file, row, why in first)
    return " ".join([counts, *reasons, *facts["notices"]])


def _fill(audit: Audit, source: Source, progress: Progress) -> None:
    store, intake = audit.store, Intake(source, progress)
    with store.writing():
        store.insert("pieces", intake.pieces())
        progress("Checking the codes")
        audit.insert_episodes(intake.episodes())
        store.insert("rejections", intake.rejections)
        inputs = [path for path in (source.episodes, source.notes) if path]
        facts = {
            "date": date.today().isoformat(),
            "inputs": [{"name": legible(path.name), "sha256": sha256(path)} for path in inputs],
            "rows": intake.rows_read,
            "rejected": len(intake.rejections),
            "episodes": len(audit),
            "notices": intake.notices,
        }
        store.set("import", facts)
        store.log("imported", facts)


def sha256(path: Path) -> str:
    """A file's hash; for a folder, the hash of the names and hashes of the files that are read from it."""
    if path.is_dir():
        files = mimic.tables_read(path) if mimic.is_mimic(path) else documents_in(path)
        readable = (file for file in files if os.access(file, os.R_OK))  # the others are among the rejections
        listing = "".join(f"{sha256(file)}  {file.relative_to(path).as_posix()}\n" for file in readable)
        return hashlib.sha256(listing.encode("utf-8", "replace")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
