"""An episode, put together from the rows that give its id."""

import re
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.codebook.column import Numeric
from engine.codebook.tree import codebook
from engine.notes.documents import MAX_NOTE_CHARACTERS
from engine.notes.episodes import Piece
from engine.notes.tables import Row

MAX_CODES = 500  # in one episode
_PRINCIPAL_MARKS = ("p", "primary", "principal", "y", "yes", "true")


class Unusable(Exception):
    """Why a row cannot be used. The other rows still can."""


class Details(NamedTuple):
    """As the cells give them."""

    patient: str = ""
    age: str = ""
    sex: str = ""
    date: str = ""
    coder: str = ""
    specialty: str = ""


@dataclass(slots=True)
class Draft:
    number: int
    details: Details = field(default_factory=Details)
    principal: tuple[str, ...] = ()  # more than one is a conflict
    secondary: tuple[str, ...] = ()
    note_length: int = 0
    is_icd10: bool = False

    def add_details(self, row: Row) -> None:
        """The first row to give a value settles it."""
        given = Details(*(sys.intern(row.fields.get(name, "").strip()) for name in Details._fields))
        if given.patient and self.details.patient not in ("", given.patient):
            raise Unusable("An earlier row gives this id to another patient.")
        self.details = Details(*(old or new for old, new in zip(self.details, given, strict=True)))
        self.is_icd10 |= "10" in row.fields.get("edition", "")

    def add_codes(self, row: Row, sequence: str | None, continues_note: bool) -> bool:
        """Whether the row gave a code that the episode lacked. A note's further lines repeat its principal code."""
        principal, secondary, code = self.principal, list(self.secondary), _shared(row.fields["code"])
        is_first = sequence is None or _number(sequence) == 1 or sequence.strip().lower() in _PRINCIPAL_MARKS
        if code.strip() and is_first and code not in principal:
            principal += (code,)
            if continues_note and code in secondary:  # the lines came out of order
                secondary.remove(code)
        elif code.strip() and not is_first and not (continues_note and code in principal):
            secondary.append(code)
        secondary += filter(str.strip, map(_shared, (*row.further_codes, *_listed(row.fields.get("secondary", "")))))
        codes = principal, tuple(dict.fromkeys(secondary))
        if sum(map(len, codes)) > MAX_CODES:
            raise Unusable(f"The episode has more than {MAX_CODES} codes, the limit.")
        is_changed = codes != (self.principal, self.secondary)
        self.principal, self.secondary = codes
        return is_changed


class Notes:
    """Gives each row of note text its place in its episode's note."""

    def __init__(self) -> None:
        self._met: set[int] = set()  # hashes, since the texts themselves need not fit in memory
        self._documents: dict[tuple[int, str], int] = {}
        self._lines: dict[int, int] = {}  # how often an episode has had a line number

    def piece(self, draft: Draft, row: Row) -> Piece | None:
        """None when the row has no text, or the episode has it already. A numbered line may be blank."""
        fields = row.fields
        text, document, line = fields["text"], fields.get("document", "").strip(), _number(fields.get("line", ""))
        mark = hash((draft.number, text, document, line))
        if mark in self._met or not (text.strip() or line is not None):
            return None
        if draft.note_length + len(text) > MAX_NOTE_CHARACTERS:
            raise Unusable(f"The note grows longer than {MAX_NOTE_CHARACTERS:,} characters, the limit for a note.")
        self._met.add(mark)
        draft.note_length += len(text.strip())
        place = line or _number(fields.get("sequence", "")) or 0
        return Piece(draft.number, self._document_order(draft, document, line), place, row.number, str(text))

    def _document_order(self, draft: Draft, document: str, line: int | None) -> int:
        if document:
            order = _number(document)
            return order or self._documents.setdefault((draft.number, document), len(self._documents))
        if line is None:
            return 0
        # Where documents have no ids, an addendum shows by counting its lines from 1 again.
        key = line << 32 | draft.number
        self._lines[key] = times = self._lines.get(key, -1) + 1
        return times


def _listed(cell: str) -> list[str]:
    """Several codes in one cell. A space or a comma parts them unless it belongs to one: `428,0`, `486 Pneumonia`."""
    parts: list[str] = [cell] if isinstance(cell, Numeric) or not cell else re.split(r"[;|\n]|, ", cell)
    for separator in (None, ","):
        parts = [code for part in parts for code in ([part] if _is_one(part) else part.split(separator))]
    return parts


def _is_one(part: str) -> bool:
    return isinstance(part, Numeric) or part.replace(".", "").isalnum() or codebook().find(part) is not None


def _shared(code: str) -> str:
    return code if isinstance(code, Numeric) else sys.intern(code)


def _number(cell: str) -> int | None:
    match = re.fullmatch(r"(\d{1,15})(?:[.,]0*)?", cell.strip(), re.ASCII)
    return int(match[1]) if match else None
