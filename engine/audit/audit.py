"""An audit: its episodes, their findings, and the auditor's verdicts."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, astuple, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from engine.audit.finding import FLAG_BITS, Finding, Record, Sensitivity
from engine.audit.store import Store
from engine.audit.verdict import ERROR_KEYS, Verdict, checked
from engine.codebook.column import CodeReading
from engine.codebook.rules import Patient
from engine.codebook.tree import Level, codebook
from engine.notes.documents import check_length
from engine.notes.episodes import Episode
from engine.notes.text import legible

_ENTRIES = """
    SELECT e.*, f.*, v.*, s.was_seen FROM json_each(?) AS wanted CROSS JOIN episodes e ON e.number = wanted.value
    LEFT JOIN findings f ON f.episode = e.number LEFT JOIN verdicts v ON v.episode = e.number
    LEFT JOIN sample s ON s.episode = e.number ORDER BY wanted.key
"""


class Scored(NamedTuple):
    episode: int
    finding: Finding
    has_heading: bool | None  # whether a history heading was found; None without a note


@dataclass(frozen=True, slots=True)
class Entry:
    """Everything known of one episode, but its note."""

    episode: Episode
    finding: Finding | None  # None until it is scored, and for as long as it is blind
    verdict: Verdict | None
    is_sampled: bool
    was_seen: bool  # its flag had been shown before it was sampled
    is_added: bool  # flagged by hand from a single note, and so outside the sampled population
    was_flagged: bool = False  # when it first got a verdict; scoring again does not change it

    @property
    def is_blind(self) -> bool:
        return self.is_sampled and self.verdict is None


def record_of(episode: Episode) -> Record:
    return Record(episode.code, episode.patient, episode.secondary, episode.date)


class Audit:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._undoable: list[tuple[int, Verdict | None]] = []

    @classmethod
    def open(cls, path: Path, passphrase: str, to_write: bool = True) -> "Audit":
        store = Store(path, passphrase)
        if to_write:
            store.become_writer()
        return cls(store)

    def close(self) -> None:
        self.store.close()

    def __len__(self) -> int:
        return self.store.query("SELECT coalesce(max(number), 0) FROM episodes")[0][0]

    @property
    def sensitivity(self) -> Sensitivity:
        return self.store.setting("sensitivity", "usual")

    @property
    def error_keys(self) -> dict[str, str]:
        return self.store.setting("error_keys", ERROR_KEYS)

    def change(self, setting: str, value: Any) -> None:
        with self.store.writing():
            self.store.log(f"{setting} changed", value, self.store.setting(setting))
            self.store.set(setting, value)

    def entries(self, numbers: Iterable[int] | None = None) -> Iterator[Entry]:
        """In the order asked for. This is the one way to a finding, so a blind one cannot leak anywhere."""
        wanted = [int(number) for number in (range(1, len(self) + 1) if numbers is None else numbers)]
        for first in range(0, len(wanted), 2000):
            yield from map(_entry, self.store.query(_ENTRIES, json.dumps(wanted[first : first + 2000])))

    def entry(self, number: int) -> Entry:
        return next(self.entries([number]))

    def notes(self, numbers: Sequence[int]) -> list[str]:
        """Empty for an episode without one."""
        pieces = self.store.query(
            "SELECT episode, text FROM pieces WHERE episode IN (SELECT value FROM json_each(?))"
            " ORDER BY episode, document, line, input_row, rowid",
            json.dumps([int(number) for number in numbers]),
        )
        notes = {number: "\n".join(text for _, text in group) for number, group in groupby(pieces, lambda row: row[0])}
        return [notes.get(number, "") for number in numbers]

    def insert_episodes(self, episodes: Iterable[Episode], is_added: bool = False) -> None:
        self.store.insert("episodes", (_episode_row(episode, is_added) for episode in episodes))

    def add_by_hand(self, name: str, text: str, typed: str, record: Record, finding: Finding) -> int:
        """A coder's own flag. Returns the new episode's number."""
        reason, flags = f"Flagged by hand. {finding.reason}", sum(FLAG_BITS.values())
        finding = replace(finding, reason=reason, suspicion=1.0, flags=flags)
        check_length(text, "The note")
        name, text, typed = map(legible, (name, text, typed))
        with self.store.writing():
            number = len(self) + 1
            episode = Episode(
                number, name or f"added {number}", typed, record.code, patient=record.patient or Patient()
            )
            self.insert_episodes([episode], is_added=True)
            self.store.insert("pieces", [(number, 0, 0, 0, text)])
            self.store.insert("findings", [_finding_row(Scored(number, finding, None))])
            self.store.log("added by hand", episode=number)
        return number

    def save_findings(self, scored: Iterable[Scored]) -> None:
        with self.store.writing():
            self.store.insert("findings", map(_finding_row, scored))

    def start_scoring(self, model: dict[str, str], findings: Iterable[Scored] = ()) -> None:
        """Findings of another model make way; verdicts and flags raised by hand stand."""
        if model == self.store.setting("model"):
            return
        with self.store.writing():
            self.store.query("DELETE FROM findings WHERE episode IN (SELECT number FROM episodes WHERE NOT is_added)")
            self.store.insert("findings", map(_finding_row, findings))
            self.store.log("scored with", model, self.store.setting("model"))
            self.store.set("model", model)

    def mark_seen(self, numbers: Iterable[int]) -> None:
        """These episodes' flags have been shown, so a later sample cannot review them blind."""
        with self.store.writing():
            self.store.insert("seen", [(int(number),) for number in numbers])

    def mark_all_seen(self) -> None:
        """Before the findings are exported, since whoever holds the table can read every flag."""
        self.change("findings_exported", True)

    def give_verdict(self, number: int, verdict: Verdict) -> None:
        """It is on disk when this returns."""
        entry = self.entry(number)
        self._set_verdict(entry, checked(verdict, entry.episode.code.node), "verdict")
        self._undoable.append((number, entry.verdict))

    def undo(self) -> int | None:
        """Take back the last verdict given since the audit was opened. Returns its episode."""
        if not self._undoable:
            return None
        number, before = self._undoable[-1]
        self._set_verdict(self.entry(number), before, "verdict undone")
        return self._undoable.pop()[0]

    def _set_verdict(self, entry: Entry, verdict: Verdict | None, action: str) -> None:
        store, number, before = self.store, entry.episode.number, entry.verdict
        with store.writing():
            if verdict is None:
                store.query("DELETE FROM verdicts WHERE episode = ?", number)
            else:
                is_flagged = store.query(
                    "SELECT 1 FROM findings WHERE episode = ? AND flags & ?", number, FLAG_BITS[self.sensitivity]
                )
                was_flagged = entry.was_flagged if before else bool(is_flagged)
                store.insert("verdicts", [(number, *astuple(verdict), was_flagged)])
            # The first verdict unveiled the flag, so one that takes its place is no longer blind.
            if before and (verdict is None or (verdict.kind, verdict.code) != (before.kind, before.code)):
                store.query("UPDATE sample SET was_seen = 1 WHERE episode = ?", number)
            store.insert("seen", [(number,)])
            store.log(action, verdict and asdict(verdict), before and asdict(before), number)


def _episode_row(episode: Episode, is_added: bool) -> tuple:
    node, book = episode.code.node, codebook()
    chapter = book.at_level(node, "chapter") if node else None
    return (
        *(episode.number, episode.id, str(episode.raw_code)),
        *(node.code if node else "", episode.code.remark, episode.code.is_unreadable),
        " ".join(other.code for other in episode.secondary),
        *(episode.patient_id, episode.patient.age, episode.patient.sex),
        *(episode.date, episode.coder, episode.specialty, chapter.code if chapter else "", is_added),
    )


def _finding_row(scored: Scored) -> tuple:
    finding = scored.finding
    return (
        *(scored.episode, finding.reason, finding.suspicion, finding.flags, ";".join(finding.edits), finding.level),
        *(finding.suggested and finding.suggested.code, finding.suggested_p, finding.recorded_p),
        *(finding.second_opinion, scored.has_heading),
    )


def _entry(row: tuple) -> Entry:
    episode, is_added, finding = row[:13], row[14], row[16:25]
    *given, was_flagged, was_seen = row[27:]
    verdict, is_sampled = Verdict(*given) if given[0] else None, was_seen is not None
    shown = _finding(*finding) if finding[0] is not None and (verdict or not is_sampled) else None
    return Entry(_episode(episode), shown, verdict, is_sampled, bool(was_seen), bool(is_added), bool(was_flagged))


def _episode(row: tuple) -> Episode:
    book = codebook()
    number, key, raw, code, remark, is_unreadable, secondary, patient_id, age, sex, date, coder, specialty = row
    reading = CodeReading(book[code] if code else None, remark, bool(is_unreadable))
    others = tuple(book[other] for other in secondary.split())
    return Episode(number, key, raw, reading, others, patient_id, Patient(age, sex), date, coder, specialty)


def _finding(reason: str, suspicion: float, flags: int, edits: str, level: Level, code: str, *rest: Any) -> Finding:
    rules = tuple(filter(None, edits.split(";")))
    return Finding(reason, suspicion, flags, rules, level, codebook()[code] if code else None, *rest)


def write_from(
    path: Path, passphrase: str, write: Callable[[Audit, Path], object], target: Path, progress: Callable[[str], object]
) -> None:
    """For a child process: one report or export of an audit that the window holds."""
    progress(f"Writing {target.name}")
    with closing(Audit.open(path, passphrase, to_write=False)) as audit:
        write(audit, target)
