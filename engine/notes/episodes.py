"""Where a hospital's export lies, and what comes out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from engine.codebook.column import CodeReading
from engine.codebook.rules import Patient
from engine.codebook.tree import Node
from engine.notes.dates import DateOrder
from engine.notes.tables import Table


@dataclass(frozen=True, slots=True)
class Source:
    episodes: Path  # a table, or a MIMIC folder
    notes: Path | None = None  # a second table, or a folder of documents named by episode
    columns: Mapping[str, str] = field(default_factory=dict)
    note_columns: Mapping[str, str] | None = None  # None: those of `columns` that the notes table has
    date_order: DateOrder | None = None


@dataclass(frozen=True, slots=True)
class Episode:
    number: int  # the running number, from 1, in the order of the input
    id: str
    raw_code: str
    code: CodeReading
    secondary: tuple[Node, ...] = ()
    patient_id: str = ""
    patient: Patient = field(default_factory=Patient)
    date: str = ""
    coder: str = ""
    specialty: str = ""


class Piece(NamedTuple):
    """Part of an episode's note. Sorted and joined by line breaks, the pieces are the note."""

    episode: int
    document: int
    line: int
    row: int
    text: str


class Rejection(NamedTuple):
    file: str
    row: int | None  # None for a document in a folder
    id: str
    reason: str


def open_tables(source: Source) -> tuple[Table, Table | None]:
    """The episodes table, and the notes table if there is one."""
    table = Table(source.episodes, source.columns)
    if source.notes is None or source.notes.is_dir():
        return table, None
    if source.note_columns is not None:
        return table, Table(source.notes, source.note_columns)
    # Tables often share several ids. The one that names the episodes is tried first.
    wanted = {"id": table.header_of("id")} if "id" in table else {}
    notes = Table(source.notes, {**wanted, **source.columns})
    usable = {name: header for name, header in {**wanted, **source.columns}.items() if name in notes or not header}
    if "id" not in table and usable.get("id"):  # the header that the user named was the notes table's
        table = Table(source.episodes, {name: header for name, header in source.columns.items() if name != "id"})
    return table, Table(source.notes, usable)
