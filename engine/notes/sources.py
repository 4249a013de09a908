"""Notes from documents, folders, tables and standard input."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from engine.codebook.rules import Patient
from engine.errors import InputError
from engine.notes.documents import MAX_FILE_BYTES, document_text, documents_in, read_document
from engine.notes.patients import read_patient
from engine.notes.tables import is_table, read_table
from engine.notes.text import legible


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    text: str
    patient: Patient | None = None
    problem: str | None = None  # why a folder's document or a table's row could not be read; the others still can


def read_notes(source: str, columns: Mapping[str, str]) -> Iterator[Note]:
    path = Path(source)
    if source == "-":
        yield Note("-", document_text(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "Standard input"))
    elif path.is_dir():
        yield from folder_notes(path)
    elif is_table(path):
        yield from _table_notes(path, columns)
    else:
        yield Note(path.stem, read_document(path))


def folder_notes(folder: Path) -> Iterator[Note]:
    if not (paths := documents_in(folder)):
        raise InputError(f"{folder} holds no TXT, RTF, DOCX, PDF or C-CDA document.")
    for path in paths:
        try:
            yield Note(legible(path.stem), read_document(path))
        except InputError as error:
            yield Note(legible(path.stem), "", problem=legible(str(error)))


def _table_notes(path: Path, columns: Mapping[str, str]) -> Iterator[Note]:
    row = None
    for row in read_table(path, ["text"], columns):
        cell = defaultdict(str, row.fields)
        patient = read_patient(cell["age"], cell["sex"])
        yield Note(cell["id"].strip() or f"row {row.number}", cell["text"], patient, row.problem)
    if row is None:
        raise InputError(f"{path.name} has a header, but no notes.")
