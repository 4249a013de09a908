"""From a hospital's export to episodes, with every input row either used or listed with its reason."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

from engine.codebook.column import ICD10, NO_CODE, CodeColumn, CodeReading
from engine.errors import InputError
from engine.notes import mimic
from engine.notes.dates import read_dates
from engine.notes.drafts import Draft, Notes, Unusable
from engine.notes.episodes import Episode, Piece, Rejection, Source, open_tables
from engine.notes.patients import read_patient
from engine.notes.sources import folder_notes
from engine.notes.tables import Row, Table
from engine.notes.text import legible

MAX_EPISODES = 2_000_000
MAX_REJECTIONS = 2_000_000
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)


class Intake:
    """Go through `pieces`, which streams the notes, and then `episodes`."""

    def __init__(self, source: Source, progress: Callable[[str], object] = lambda _: None) -> None:
        self.rejections: list[Rejection] = []
        self.notices: list[str] = []
        self.rows_read = 0
        self._source, self._progress = source, progress
        self._drafts: dict[str, Draft] = {}
        self._notes = Notes()
        self._code_cells: set[str] = set()

    def pieces(self) -> Iterator[Piece]:
        export = self._source.episodes
        yield from self._from_mimic(export) if export.is_dir() else self._from_tables()
        if not self._drafts:
            first = "".join(f" Row {each.row}: {each.reason}" for each in self.rejections[:1])
            raise InputError(f"{export.name} holds no episode.{first}")
        if lacking := sum(not draft.note_length for draft in self._drafts.values()):
            self.notices.append(f"{lacking:,} of {len(self._drafts):,} episodes have no note.")

    def episodes(self) -> Iterator[Episode]:
        drafts = self._drafts
        # Apart, since a spreadsheet damages a column of single codes and spares the lists in the next.
        column, others = CodeColumn(self._code_cells), CodeColumn(c for d in drafts.values() for c in d.secondary)
        dates, notice = read_dates((draft.details.date for draft in drafts.values()), self._source.date_order)
        self.notices += filter(None, [notice, self._unread_details()])
        patients = cache(read_patient)
        for key, draft in drafts.items():
            patient_id, age, sex, date, coder, specialty = draft.details
            date, patient = dates[date], patients(age, sex)
            readings = ((column if code in self._code_cells else others).read(code, date) for code in draft.secondary)
            secondary = () if draft.is_icd10 else tuple(reading.node for reading in readings if reading.node)
            raw, code = " | ".join(draft.principal), _principal(draft, column, date)
            yield Episode(draft.number, key, raw, code, secondary, patient_id, patient, date, coder, specialty)

    def _from_tables(self) -> Iterator[Piece]:
        source = self._source
        table, notes = open_tables(source)
        named = [name for name, header in source.columns.items() if header and not (notes and name in notes)]
        table.require("code", *named, *(["id"] if source.notes else []))
        if notes and (theirs := notes.require("id", "text").header_of("id")) != table.header_of("id"):
            self.notices.append(f"Notes were joined by their column {theirs} to the episodes' {table.header_of('id')}.")
        if "text" not in table and not source.notes:
            self.notices.append("The table has no column of notes, so only the rules can be checked.")
        yield from self._episode_rows(table, has_notes="text" in table and not source.notes)
        if notes:
            yield from self._account(notes.name, notes.rows(["id", "text"]), self._take_note)
        elif source.notes:
            documents = (
                Row(0, {"id": note.id, "text": note.text}, problem=note.problem) for note in folder_notes(source.notes)
            )
            yield from self._account(legible(source.notes.name), documents, self._take_note, report_every=20)

    def _from_mimic(self, folder: Path) -> Iterator[Piece]:
        """MIMIC's dates are shifted by a century or so, and are left out."""
        if self._source.notes:
            raise InputError("A MIMIC folder holds its own notes. Leave the others out.")
        diagnoses, notes = mimic.diagnoses(folder), mimic.notes(folder)
        yield from self._episode_rows(diagnoses, has_notes=False)
        for key, age, sex in mimic.ages_and_sexes(folder):
            if draft := self._drafts.get(key):
                draft.details = draft.details._replace(age=age, sex=sex)
        self.notices.append("Of MIMIC's notes, only the discharge summaries are read and counted.")
        yield from self._account(notes.name, mimic.summaries(notes), self._take_note)

    def _episode_rows(self, table: Table, has_notes: bool) -> Iterator[Piece]:
        # In a table without notes, a line number can only count the codes.
        order = "sequence" if "sequence" in table or "text" in table else "line"
        take = partial(self._take_episode, order=order, has_notes=has_notes)
        return self._account(table.name, table.rows(["id", "code", "text"]), take)

    def _account(
        self, file: str, rows: Iterable[Row], take: Callable[[str, Row], Piece | None], report_every: int = 5000
    ) -> Iterator[Piece]:
        """Every row passes through here, to be counted and then taken or rejected."""
        for row in rows:
            self.rows_read += 1
            if self.rows_read % report_every == 0:
                self._progress(f"Read {self.rows_read:,} rows")
            key = row.fields.get("id", f"row {row.number}").strip() if row.fields else ""
            try:
                if row.problem or not key:
                    raise Unusable(row.problem or "The row has no id.")
                if _ROUNDED.fullmatch(key):
                    raise Unusable("A spreadsheet has rounded the id, which may now be another episode's too.")
                if piece := take(key, row):
                    yield piece
            except Unusable as reason:
                self.rejections.append(Rejection(file, row.number or None, key, str(reason)))
            if len(self._drafts) > MAX_EPISODES:
                raise InputError(f"{file} has more than {MAX_EPISODES:,} episodes, the limit for an audit.")
            if len(self.rejections) > MAX_REJECTIONS:
                raise InputError(f"{file} has more than {MAX_REJECTIONS:,} unusable rows, the limit for an audit.")

    def _take_episode(self, key: str, row: Row, order: str, has_notes: bool) -> Piece | None:
        if _TOTAL.fullmatch(key):
            raise Unusable("The row is a total.")
        is_new = key not in self._drafts
        draft = self._drafts.get(key) or Draft(len(self._drafts) + 1)
        before = draft.details
        draft.add_details(row)
        piece = self._notes.piece(draft, row) if has_notes else None
        gave_code = draft.add_codes(row, row.fields.get(order), continues_note=piece is not None and not is_new)
        if not (is_new or piece or gave_code or draft.details != before):
            raise Unusable("The row adds nothing to an earlier one.")
        self._drafts[key] = draft
        if not draft.is_icd10:
            self._code_cells.add(row.fields["code"])
        return piece

    def _take_note(self, key: str, row: Row) -> Piece:
        if key not in self._drafts:
            raise Unusable("No episode has this note's id.")
        if piece := self._notes.piece(self._drafts[key], row):
            return piece
        raise Unusable("The note repeats an earlier one." if row.fields["text"].strip() else "The note is empty.")

    def _unread_details(self) -> str | None:
        cells = {(draft.details.age, draft.details.sex) for draft in self._drafts.values()}
        unread = [
            name
            for at, name in enumerate(("age", "sex"))
            if any(pair[at] and getattr(read_patient(*pair), name) is None for pair in cells)
        ]
        return f"Some values of {' and '.join(unread)} could not be read; no rule uses those." if unread else None


def _principal(draft: Draft, column: CodeColumn, date: str) -> CodeReading:
    readings = [column.read(code, date) for code in draft.principal]
    if draft.is_icd10:
        return ICD10
    if not readings:
        return CodeReading(None, "No code is number 1.", True) if draft.secondary else NO_CODE
    if len({reading.node for reading in readings}) > 1:
        return CodeReading(None, "The episode's rows give different codes, and none is alone number 1.", True)
    return readings[0]
