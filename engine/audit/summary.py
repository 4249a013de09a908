"""An audit in figures. The overview and both reports draw on this alone, so they cannot disagree."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from engine.audit.audit import Audit, Entry
from engine.audit.sampling import Estimate, pooled
from engine.audit.verdict import RIGHT
from engine.audit.worklist import BLIND, FLAGGED, STATUSES, WAITING, Worklist
from engine.codebook.tree import codebook

NOT_GIVEN = "(not given)"


@dataclass(frozen=True, slots=True)
class Tally:
    """Verdicts on some episodes. Queries and unsafe records are counted, and left out of the rate."""

    kinds: Counter[str]

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Tally":
        return cls(Counter(entry.verdict.kind for entry in entries if entry.verdict))

    @property
    def right(self) -> int:
        return sum(self.kinds[kind] for kind in RIGHT)

    @property
    def incorrect(self) -> int:
        return self.kinds["incorrect"]

    @property
    def judged(self) -> int:
        return self.right + self.incorrect


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    count: int
    out_of: int

    @property
    def figure(self) -> str:
        return (
            f"{self.count:,} of {self.out_of:,} ({self.count / self.out_of:.0%})" if self.out_of else f"{self.count:,}"
        )


class Summary:
    def __init__(self, audit: Audit, worklist: Worklist | None = None) -> None:
        self._worklist = worklist = worklist or Worklist(audit)
        self._audit, self._statuses = audit, worklist.statuses()
        self.statuses = dict(zip(STATUSES, np.bincount(self._statuses, minlength=len(STATUSES)).tolist(), strict=True))
        self.sampled = list(audit.entries(np.flatnonzero(worklist.is_sampled) + 1))
        self.others = list(audit.entries(np.flatnonzero(~worklist.is_sampled & (worklist.verdicts >= 0)) + 1))
        self.flag_reviews = Tally.of(entry for entry in self.others if entry.was_flagged)
        self.other_reviews = Tally.of(entry for entry in self.others if not entry.was_flagged)
        self.sample_reviews = Tally.of(self.sampled)
        self.flags_reviewed = int(((self._statuses == FLAGGED) & (worklist.verdicts >= 0)).sum())
        self._strata: dict[str, int] = audit.store.setting("strata", {})
        self._stratum_of = dict(audit.store.query("SELECT episode, stratum FROM sample"))
        self._judged = Counter(self._stratum_of[entry.episode.number] for entry in self.sampled if _is_judged(entry))

    @property
    def is_weighted(self) -> bool:
        return len(self._strata) > 1

    @property
    def unrepresented_coders(self) -> int:
        """In a sample drawn for each coder: how many have no verdict yet, and so no part in the pooled rate."""
        return len(self._strata) - len(self._judged) if self.is_weighted else 0

    def accuracy(self, entries: Iterable[Entry] | None = None) -> Estimate | None:
        """Of the sample, or of part of it. Each verdict stands for its share of its coder's episodes."""
        outcomes = []
        for entry in filter(_is_judged, self.sampled if entries is None else entries):
            stratum = self._stratum_of[entry.episode.number]
            assert entry.verdict
            outcomes.append((entry.verdict.kind in RIGHT, self._strata[stratum] / self._judged[stratum]))
        return pooled(outcomes)

    def flags_by(self, facet: str) -> list[Bar]:
        """Out of the episodes whose finding may be shown; most flags first."""
        places, values = self._worklist.facets[facet], self._worklist.values[facet]
        shown = np.bincount(places[~np.isin(self._statuses, (BLIND, WAITING))], minlength=len(values))
        flagged = np.bincount(places[self._statuses == FLAGGED], minlength=len(values))
        bars = [
            Bar(chapter_name(value) if facet == "chapter" else value or NOT_GIVEN, int(count), int(out_of))
            for value, count, out_of in zip(values, flagged, shown, strict=True)
        ]
        return sorted((bar for bar in bars if bar.out_of), key=lambda bar: -bar.count)

    def commonest_pairs(self, most: int = 10) -> list[Bar]:
        """Recorded and suggested codes among the flags."""
        pairs = self._audit.store.query(
            "SELECT code, suggested, count(*) AS times FROM json_each(?) AS flagged"
            " CROSS JOIN findings ON episode = flagged.value CROSS JOIN episodes ON number = episode"
            " WHERE level IS NOT NULL GROUP BY 1, 2 ORDER BY times DESC, 1, 2 LIMIT ?",
            str((np.flatnonzero(self._statuses == FLAGGED) + 1).tolist()),
            most,
        )
        return [
            Bar(f"{recorded} to {suggested}  {codebook()[suggested].title}", times, 0)
            for recorded, suggested, times in pairs
        ]

    def progress(self) -> list[Bar]:
        total, reviews = len(self._worklist), self.flag_reviews
        return [
            Bar("Episodes scored", total - len(self._worklist.unscored()), total),
            Bar("Flags reviewed", self.flags_reviewed, self.statuses["flagged"]),
            Bar("Reviewed flags confirmed", reviews.incorrect, reviews.judged),
            Bar("Sample reviewed", self.sample_reviews.kinds.total(), len(self.sampled)),
        ]


def grouped(entries: Iterable[Entry], key: Callable[[Entry], str]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(key(entry) or NOT_GIVEN, []).append(entry)
    return dict(sorted(groups.items()))


def chapter_name(code: str) -> str:
    """The chapter of a code or range."""
    if not code:
        return "No valid code"
    chapter = codebook().path(codebook()[code])[0]
    return f"{chapter.code} {chapter.title}"


def _is_judged(entry: Entry) -> bool:
    return entry.verdict is not None and entry.verdict.kind in (*RIGHT, "incorrect")
