"""From a hospital's export to episodes, with every input row either used or listed with its reason."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from engine.codebook.column import CodeColumn, CodeReading, Numeric
from engine.codebook.rules import Patient
from engine.codebook.tree import Node, codebook
from engine.errors import InputError
from engine.notes import mimic
from engine.notes.dates import DateOrder, read_dates
from engine.notes.patients import read_patient
from engine.notes.sources import folder_notes
from engine.notes.tables import Row, Table

MAX_EPISODES = 2_000_000
_DETAILS = ("patient", "age", "sex", "date", "coder", "specialty")
_PRINCIPAL_MARKS = ("p", "primary", "principal", "y", "yes", "true")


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
    line: float
    row: int
    text: str


class Rejection(NamedTuple):
    file: str
    row: int | None  # None for a document in a folder
    id: str
    reason: str


@dataclass(slots=True)
class _Draft:
    number: int
    details: tuple[str, ...]
    principal: tuple[str, ...] = ()  # more than one is a conflict
    secondary: tuple[str, ...] = ()
    pieces: tuple[int, ...] = ()  # their hashes, to know a repeated row
    documents: tuple[str, ...] = ()
    is_icd10: bool = False


class Intake:
    """Go through `pieces`, which streams the notes, and then `episodes`."""

    def __init__(self, source: Source, progress: Callable[[str], object] = lambda _: None) -> None:
        self.rejections: list[Rejection] = []
        self.notices: list[str] = []
        self.rows_read = 0
        self._source, self._progress = source, progress
        self._drafts: dict[str, _Draft] = {}

    def pieces(self) -> Iterator[Piece]:
        source = self._source
        if source.episodes.is_dir():
            yield from self._mimic(source.episodes)
        else:
            table, notes = open_tables(source)
            table.require("code", *(["id"] if source.notes else []))
            named = [name for name, header in source.columns.items() if header and not (notes and name in notes)]
            table.require(*named)
            if "text" not in table and not source.notes:
                self.notices.append(f"The table has no column of notes, so only the rules can be checked.")
            yield from self._episode_rows(table, "text" in table and not source.notes)
            if notes:
                yield from self._note_rows(notes.name, self._rows(notes.require("id", "text"), "text"))
            elif source.notes:
                yield from self._documents(source.notes)
        if not self._drafts:
            first = "".join(f" Row {each.row}: {each.reason}" for each in self.rejections[:1])
            raise InputError(f"{source.episodes.name} holds no episode.{first}")
        if lacking := sum(not draft.pieces for draft in self._drafts.values()):
            self.notices.append(f"{lacking:,} of {len(self._drafts):,} episodes have no note.")

    def episodes(self) -> Iterator[Episode]:
        drafts = self._drafts
        column = CodeColumn(
            {code for draft in drafts.values() if not draft.is_icd10 for code in (*draft.principal, *draft.secondary)}
        )
        read = cache(lambda code, _kind: column.read(code))  # equal values read differently as number and as text
        dates, notice = read_dates((draft.details[3] for draft in drafts.values()), self._source.date_order)
        self.notices += filter(None, [notice, self._unread_details()])
        patients = cache(read_patient)
        for key, draft in drafts.items():
            patient, age, sex, date, coder, specialty = draft.details
            raw = " | ".join(draft.principal)
            readings = {read(code, type(code)) for code in draft.principal}
            if draft.is_icd10:
                code = CodeReading(None, "The code is ICD-10, and only ICD-9-CM is audited.", True)
            elif len(readings) > 1:
                code = CodeReading(None, "The episode's rows give different codes, and none is alone number 1.", True)
            else:
                missing = "No code is number 1." if draft.secondary else "No code is recorded."
                code = readings.pop() if readings else CodeReading(None, missing, True)
            secondary = tuple(node for each in draft.secondary if (node := read(each, type(each)).node))
            yield Episode(
                draft.number, key, raw, code, secondary, patient, patients(age, sex), dates[date], coder, specialty
            )

    def _rows(self, table: Table, *required: str) -> Iterator[tuple[str, Row]]:
        """The rows that are whole and have an id, with it."""
        for row in table.rows(["id", *required]):
            self.rows_read += 1
            if self.rows_read % 5000 == 0:
                self._progress(f"Read {self.rows_read:,} rows")
            key = row.fields.get("id", "").strip() if "id" in table else f"row {row.number}"
            if row.problem or not key:
                self.rejections.append(Rejection(table.name, row.number, "", row.problem or "The row has no id."))
            else:
                yield key, row

    def _episode_rows(self, table: Table, has_notes: bool) -> Iterator[Piece]:
        # In a table without notes, a line number can only count the codes.
        order = "sequence" if "sequence" in table or "text" in table else "line"
        for key, row in self._rows(table, "code", "text"):
            fields = row.fields
            details = tuple(sys.intern(str(fields.get(name, "").strip())) for name in _DETAILS)
            is_new = key not in self._drafts
            if is_new and len(self._drafts) == MAX_EPISODES:
                raise InputError(f"{table.name} has more than {MAX_EPISODES:,} episodes, the limit for an audit.")
            draft = self._drafts.setdefault(key, _Draft(len(self._drafts) + 1, details))
            if not is_new and details[0] and draft.details[0] not in ("", details[0]):
                self.rejections.append(
                    Rejection(table.name, row.number, key, "An earlier row gives this id to another patient.")
                )
                continue
            draft.details = tuple(old or new for old, new in zip(draft.details, details, strict=True))
            draft.is_icd10 |= fields.get("edition", "").strip().endswith("10")
            piece = _piece(draft, row) if has_notes else None
            if piece:
                yield piece
            if not (_add_codes(draft, row, fields.get(order), piece is not None and not is_new) or piece or is_new):
                self.rejections.append(
                    Rejection(table.name, row.number, key, "The row adds nothing to an earlier one.")
                )

    def _note_rows(self, name: str, rows: Iterable[tuple[str, Row]]) -> Iterator[Piece]:
        for key, row in rows:
            if key not in self._drafts:
                self.rejections.append(Rejection(name, row.number or None, key, "No episode has this note's id."))
            elif piece := _piece(self._drafts[key], row):
                yield piece
            else:
                reason = "The note repeats an earlier one." if row.fields["text"].strip() else "The note is empty."
                self.rejections.append(Rejection(name, row.number or None, key, reason))

    def _documents(self, folder: Path) -> Iterator[Piece]:
        for note in folder_notes(folder):
            self.rows_read += 1
            self._progress(f"Read {self.rows_read:,} rows and documents")
            if note.problem:
                self.rejections.append(Rejection(folder.name, None, note.id, note.problem))
            else:
                yield from self._note_rows(folder.name, [(note.id, Row(0, {"text": note.text}))])

    def _mimic(self, folder: Path) -> Iterator[Piece]:
        """MIMIC's dates are shifted by a century or so, and are left out."""
        yield from self._episode_rows(mimic.diagnoses(folder), False)
        for key, age, sex in mimic.ages_and_sexes(folder):
            if draft := self._drafts.get(key):
                draft.details = (draft.details[0], age, sex, "", "", "")
        table = mimic.notes(folder)
        summaries = (row for row in table.rows() if row.problem or mimic.is_summary(row))
        for row in summaries:
            self.rows_read += 1
            if problem := row.problem or (mimic.is_marked_as_error(row) and "The note is marked as an error."):
                self.rejections.append(Rejection(table.name, row.number, row.fields.get("id", ""), problem))
            else:
                is_addendum = row.fields.get("description", "").lower() == "addendum"
                for piece in self._note_rows(table.name, [(row.fields["id"], row)]):
                    yield piece._replace(document=int(is_addendum))

    def _unread_details(self) -> str | None:
        cells = {draft.details[1:3] for draft in self._drafts.values()}
        unread = [
            name
            for at, name in enumerate(("age", "sex"))
            if any(pair[at] and getattr(read_patient(*pair), name) is None for pair in cells)
        ]
        return f"Some values of {' and '.join(unread)} could not be read; no rule uses those." if unread else None


def open_tables(source: Source) -> tuple[Table, Table | None]:
    """The episodes table, and the notes table if there is one."""
    table = Table(source.episodes, source.columns)
    if source.notes is None or source.notes.is_dir():
        return table, None
    if source.note_columns is not None:
        return table, Table(source.notes, source.note_columns)
    # Tables often share several ids. The one that names the episodes is tried first.
    wanted = {"id": table.columns.header[table.columns.positions["id"]]} if "id" in table else {}
    notes = Table(source.notes, {**wanted, **source.columns})
    usable = {name: header for name, header in {**wanted, **source.columns}.items() if name in notes}
    if "id" not in table and "id" in usable:  # the header that the user named was the notes table's
        table = Table(source.episodes, {name: header for name, header in source.columns.items() if name != "id"})
    return table, Table(source.notes, usable)


def _piece(draft: _Draft, row: Row) -> Piece | None:
    """The row's text, unless it is empty or the episode has it already."""
    fields = row.fields
    text, document = fields["text"], fields.get("document", "")
    mark = hash((text, document, fields.get("line")))
    if not text.strip() or mark in draft.pieces:
        return None
    draft.pieces += (mark,)
    if document not in draft.documents:
        draft.documents += (document,)
    order = _number(document)
    line = _number(fields.get("line") or fields.get("sequence", ""))
    return Piece(
        draft.number, draft.documents.index(document) if order is None else int(order), line or 0, row.number, text
    )


def _add_codes(draft: _Draft, row: Row, sequence: str | None, continues_note: bool) -> bool:
    """Whether the row gave the episode a code that it lacked."""
    before = draft.principal, draft.secondary
    code = _shared(row.fields["code"])
    is_first = sequence is None or _number(sequence) == 1 or sequence.strip().lower() in _PRINCIPAL_MARKS
    others = [*row.further_codes, *_listed(row.fields.get("secondary", ""))]
    if code.strip() and not (continues_note and code in draft.principal):
        if not is_first:
            others.append(code)
        elif code not in draft.principal:
            draft.principal += (code,)
            if continues_note:  # the lines came out of order, and each repeats the code
                draft.secondary = tuple(other for other in draft.secondary if other != code)
    draft.secondary += tuple(dict.fromkeys(_shared(c) for c in others if c.strip() and c not in draft.secondary))
    return before != (draft.principal, draft.secondary)


def _listed(cell: str) -> list[str]:
    """Several codes in one cell. A comma parts them unless the whole is one code with a decimal comma."""
    parts = re.split(r"[;|\n]|, ", cell) if not isinstance(cell, Numeric) else [cell]
    return [code for part in parts for code in ([part] if codebook().find(part) else re.split(r"[,\s]+", part))]


def _shared(code: str) -> str:
    return code if isinstance(code, Numeric) else sys.intern(code)


def _number(cell: str) -> float | None:
    match = re.fullmatch(r"\s*(\d{1,15})(?:[.,]0*)?\s*", cell, re.ASCII)
    return float(match[1]) if match else None
