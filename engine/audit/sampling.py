"""The random sample that alone can give an error rate, and that rate's interval."""

import hashlib
import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from engine.audit.audit import Audit
from engine.errors import InputError

_Z = 1.959964  # 95%
_EXPECTED_ACCURACY = 0.9


@dataclass(frozen=True, slots=True)
class Design:
    size: int  # in all, or for each coder
    seed: int
    is_per_coder: bool = False


@dataclass(frozen=True, slots=True)
class Estimate:
    share: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.low:.1%} to {self.high:.1%})"


def design_of(audit: Audit) -> Design | None:
    stored = audit.store.setting("sample")
    return Design(**stored) if stored else None


def draw_sample(audit: Audit, design: Design) -> None:
    """Draw from every imported episode, with or without a note.

    Each has a lottery number from the seed and its id, so anyone can repeat the draw, and a larger sample holds the
    smaller one. A sample can grow but not be drawn again, since a second try would be a choice and not chance.
    """
    store, earlier = audit.store, design_of(audit)
    if design.size < 1:
        raise InputError("A sample needs at least one episode.")
    if earlier and (design.size <= earlier.size or design != Design(design.size, earlier.seed, earlier.is_per_coder)):
        raise InputError("This audit has its sample. It can be enlarged, but not drawn again.")
    strata = defaultdict(list)
    for number, key, coder in store.query("SELECT number, id, coder FROM episodes WHERE NOT is_added"):
        lottery = hashlib.sha256(f"{design.seed}:{key}".encode()).digest()
        strata[coder if design.is_per_coder else ""].append((lottery, number))
    with store.writing():
        drawn = {row[0] for row in store.query("SELECT episode FROM sample")}
        seen = {row[0] for row in store.query("SELECT episode FROM seen")}
        is_all_seen = store.setting("findings_exported", False)
        store.insert(
            "sample",
            [
                (number, stratum, is_all_seen or number in seen)
                for stratum, members in strata.items()
                for _, number in heapq.nsmallest(design.size, members)
                if number not in drawn
            ],
        )
        store.set("sample", asdict(design))
        store.set("strata", {stratum: len(members) for stratum, members in strata.items()})
        store.log("sample drawn", asdict(design), earlier and asdict(earlier))


def wilson(share: float, count: float) -> Estimate:
    centre, spread = share + _Z**2 / (2 * count), _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return Estimate(share, max(0, (centre - spread) / scale), min(1, (centre + spread) / scale))


def pooled(outcomes: Sequence[tuple[bool, float]]) -> Estimate | None:
    """From (is right, how many episodes it stands for). Unequal weights widen the interval (Kish's effective size)."""
    if not outcomes:
        return None
    total = sum(weight for _, weight in outcomes)
    share = min(1.0, sum(weight for is_right, weight in outcomes if is_right) / total)
    return wilson(share, total**2 / sum(weight**2 for _, weight in outcomes))


def advice(size: int, strata: int = 1) -> str:
    """What a sample of this size can show, and what it costs."""
    estimate, total = wilson(_EXPECTED_ACCURACY, size), size * strata
    scope = "Each coder's accuracy" if strata > 1 else "An accuracy"
    return (
        f"{scope} of 90% would be reported as {estimate.low:.0%} to {estimate.high:.0%}. "
        f"About 140 episodes give 5 points either way, and about 390 give 3. "
        f"At 12 to 24 records a day, {total:,} episodes take {math.ceil(total / 24)} to {math.ceil(total / 12)} days."
    )
