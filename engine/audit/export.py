"""Findings as a table."""

import csv
from collections.abc import Iterable
from pathlib import Path

from engine.audit.finding import Finding

COLUMNS = (
    "id recorded_code status suspicion level suggested_code suggested_p recorded_p edits reason raw_code disagrees"
).split()


def write_findings(findings: Iterable[tuple[str, str, Finding]], path: Path) -> None:
    """`findings` are (episode id, code as typed, finding). The most suspect come first."""
    ordered = sorted(findings, key=lambda row: (row[2].status != "flagged", -(row[2].suspicion or 0)))
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([COLUMNS, *(_cells(*row) for row in ordered)])


def _cells(episode: str, typed: str, finding: Finding) -> list[str]:
    return [
        _inert(episode),
        finding.recorded.code if finding.recorded else "",
        finding.status,
        _figure(finding.suspicion or 0),
        finding.level or "",
        finding.suggested.code if finding.suggested else "",
        _figure(finding.suggested_p),
        _figure(finding.recorded_p),
        ";".join(edit.rule for edit in finding.edits),
        finding.reason,
        _inert(typed),
        "yes" if finding.disagrees else "no",
    ]


def _figure(p: float | None) -> str:
    return "" if p is None else f"{p:.6f}"


def _inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
