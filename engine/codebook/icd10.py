"""ICD-10-CM equivalents, from CMS's General Equivalence Mappings."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from engine.codebook.tree import Node, table_rows


@dataclass(frozen=True, slots=True)
class Equivalent:
    code: str
    title: str  # empty where ICD-10-CM has since retired the code
    match: str  # exact, approximate, or combination (one of several codes that are needed together)


def equivalents(node: Node) -> list[Equivalent]:
    """Only billable codes have any."""
    return [Equivalent(*row) for row in _rows_by_code().get(node.code, [])]


@cache
def _rows_by_code() -> dict[str, list[list[str]]]:
    rows = defaultdict(list)
    for row in table_rows("icd10.tsv"):
        rows[row[0]].append(row[1:])
    return rows
