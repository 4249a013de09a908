"""What we have written down about each code: its names, how often it is used, and its illness script."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from engine.paths import KNOWLEDGE


@dataclass(frozen=True, slots=True)
class Condition:
    code: str
    tier: int  # how often it is a principal diagnosis, from 1 (hardly ever) to 5
    names: tuple[str, ...]
    patients: str
    cues: tuple[str, ...]


def knowledge_lines(pattern: str) -> Iterator[list[str]]:
    """The `|`-separated fields of each line in the knowledge files that match `pattern`."""
    for file in sorted(KNOWLEDGE.glob(pattern)):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.strip() and not line.startswith("#"):
                yield [field.strip() for field in line.split("|")]


@cache
def conditions() -> dict[str, Condition]:
    found = {}
    for fields in knowledge_lines("conditions/*.txt"):
        code, tier, names, patients, cues = [*fields, "", "", ""][:5]
        found[code] = Condition(code, int(tier), _phrases(names), patients, _phrases(cues))
    return found


@cache
def icd10_terms() -> dict[str, tuple[str, ...]]:
    """ICD-10-CM titles and inclusion terms, under the ICD-9-CM code that they map to."""
    return {code: _phrases(terms) for code, terms in knowledge_lines("icd10_terms.txt")}


def _phrases(field: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, field.split(";"))))
