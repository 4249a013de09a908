"""The order in which episodes are offered. It keeps a few numbers for each, so half a million sort in a moment."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.audit.audit import Audit, Scored
from engine.audit.finding import FLAG_BITS
from engine.audit.verdict import KINDS, Kind
from engine.codebook.tree import LEVELS

# In the order of the worklist. A blind episode has a status of its own, so that no filter or sort betrays its flag.
STATUSES = ("flagged", "not_flagged", "not_scored", "waiting", "blind")
FLAGGED, NOT_FLAGGED, NOT_SCORED, WAITING, BLIND = range(len(STATUSES))
FACETS = ("chapter", "coder", "specialty", "date")


@dataclass(frozen=True, slots=True)
class Selection:
    """None lets everything through."""

    status: str | None = None  # one of STATUSES, or "sampled"
    is_reviewed: bool | None = None
    level: str | None = None
    chapter: str | None = None
    coder: str | None = None
    specialty: str | None = None
    since: str | None = None  # an ISO date or the start of one, such as 2014-03
    until: str | None = None
    sort: str = "suspicion"  # or number, level, verdict, or one of FACETS
    is_reversed: bool = False


class Worklist:
    """Arrays over the episodes; position 0 is episode 1."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self.values: dict[str, list[str]] = {}  # each facet's values, sorted
        self.facets: dict[str, np.ndarray] = {}
        for name, cells in zip(FACETS, self._columns("episodes", *FACETS), strict=True):
            self.values[name] = sorted(set(cells))
            places = {value: place for place, value in enumerate(self.values[name])}
            self.facets[name] = np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
        size = len(self.facets["date"])
        self._is_scored, self._flags = np.zeros(size, bool), np.zeros(size, np.int8)
        self._suspicion, self._level = np.full(size, np.nan), np.full(size, len(LEVELS), np.int8)
        level = " ".join(f"WHEN '{name}' THEN {place}" for place, name in enumerate(LEVELS))
        numbers, suspicion, flags, levels = self._columns(
            "findings", "episode", "suspicion", "flags", f"CASE level {level} ELSE {len(LEVELS)} END"
        )
        rows = np.array(numbers, int) - 1
        self._is_scored[rows], self._suspicion[rows] = True, np.array(suspicion, float)
        self._flags[rows], self._level[rows] = flags, levels
        self.reread()

    def __len__(self) -> int:
        return len(self._flags)

    def reread(self) -> None:
        """After a verdict, a sample or a change of sensitivity."""
        self._flag_bit = FLAG_BITS[self._audit.sensitivity]
        self.is_sampled, self.verdicts = np.zeros(len(self), bool), np.full(len(self), -1, np.int8)
        self.is_sampled[np.array(self._columns("sample", "episode")[0], int) - 1] = True
        numbers, kinds = self._columns("verdicts", "episode", "kind")
        self.verdicts[np.array(numbers, int) - 1] = [list(KINDS).index(kind) for kind in kinds]

    def take(self, scored: Iterable[Scored]) -> None:
        for number, finding, _ in scored:
            row = number - 1
            self._is_scored[row], self._flags[row] = True, finding.flags
            self._suspicion[row] = np.nan if finding.suspicion is None else finding.suspicion
            self._level[row] = LEVELS.index(finding.level) if finding.level else len(LEVELS)

    def take_verdict(self, number: int, kind: Kind) -> None:
        self.verdicts[number - 1] = list(KINDS).index(kind)

    def unscored(self) -> np.ndarray:
        return np.flatnonzero(~self._is_scored) + 1

    def statuses(self) -> np.ndarray:
        return np.select(
            [
                self.is_sampled & (self.verdicts < 0),
                ~self._is_scored,
                np.isnan(self._suspicion),
                self._flags & self._flag_bit > 0,
            ],
            np.array([BLIND, WAITING, NOT_SCORED, FLAGGED], np.int8),
            np.int8(NOT_FLAGGED),
        )

    def select(self, selection: Selection) -> np.ndarray:
        """Episode numbers. Within equal keys the most suspect come first."""
        statuses = self.statuses()
        levels = np.where(statuses == BLIND, len(LEVELS), self._level).astype(np.int8)
        rows = np.flatnonzero(self._passing(selection, statuses, levels))
        suspicion = np.where(statuses[rows] < NOT_SCORED, self._suspicion[rows], 0)
        # Status, suspicion and number in one whole number: a plain sort of those is the fastest there is.
        key = (statuses[rows].astype(np.int64) << 56) | (((1 - suspicion) * 2**31).astype(np.int64) << 24) | rows
        rows = rows if selection.sort == "number" else np.sort(key) & (2**24 - 1)
        if (column := {"level": levels, "verdict": self.verdicts, **self.facets}.get(selection.sort)) is None:
            return (rows[::-1] if selection.is_reversed else rows) + 1
        places: np.ndarray = column[rows].astype(np.int16 if column.max(initial=0) < 2**15 else np.int32)
        return rows[np.argsort(-places if selection.is_reversed else places, kind="stable")] + 1

    def _passing(self, selection: Selection, statuses: np.ndarray, levels: np.ndarray) -> np.ndarray:
        passing = np.ones(len(self), bool)
        if selection.status:
            passing &= (
                self.is_sampled if selection.status == "sampled" else statuses == STATUSES.index(selection.status)
            )
        if selection.is_reviewed is not None:
            passing &= (self.verdicts >= 0) == selection.is_reviewed
        if selection.level:
            passing &= levels == LEVELS.index(selection.level)
        for name in ("chapter", "coder", "specialty"):
            if (wanted := getattr(selection, name)) is not None:
                passing &= np.array([value == wanted for value in self.values[name]])[self.facets[name]]
        if selection.since or selection.until:
            first, last = selection.since or "0", (selection.until or "") + "~"
            passing &= np.array([first <= date <= last for date in self.values["date"]])[self.facets["date"]]
        return passing

    def _columns(self, table: str, *columns: str) -> list[list[Any]]:
        """Whole columns as JSON, which is several times faster than fetching rows."""
        arrays = ", ".join(f"json_group_array({column})" for column in columns)
        order = " NOT INDEXED" if table == "episodes" else ""  # the episodes must come in order of number
        return [json.loads(array) for array in self._audit.store.query(f"SELECT {arrays} FROM {table}{order}")[0]]
