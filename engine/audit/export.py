"""Findings, corrections and rejected rows as tables."""

from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path

from engine.audit.audit import Audit, Entry
from engine.audit.finding import Finding, Sensitivity
from engine.audit.sheets import Cell, Sheet, check_xlsx_rows, write_csv, write_xlsx
from engine.audit.worklist import Selection, Worklist
from engine.errors import InputError

SUFFIXES = (".csv", ".xlsx")
FINDINGS = (
    *("id", "recorded_code", "status", "suspicion", "level", "suggested_code", "suggested_p", "recorded_p", "edits"),
    *("reason", "raw_code", "second_opinion", "coder", "specialty", "date", "sampled"),
    *("verdict", "right_code", "error_key", "comment"),
)
CORRECTIONS = ("id", "recorded_code", "right_code", "error_key", "comment", "raw_code", "coder", "specialty", "date")


def export_findings(audit: Audit, path: Path) -> None:
    if path.suffix.lower() == ".xlsx":
        check_xlsx_rows(len(audit))
    _write(path, _sheet("Findings", FINDINGS, audit, Worklist(audit).select(Selection())), rejected_rows(audit))


def export_corrections(audit: Audit, path: Path) -> None:
    numbers = [row[0] for row in audit.store.query("SELECT episode FROM verdicts WHERE kind = 'incorrect' ORDER BY 1")]
    _write(path, _sheet("Corrections", CORRECTIONS, audit, numbers))


def export_rejections(audit: Audit, path: Path) -> None:
    _write(path, rejected_rows(audit))


def rejected_rows(audit: Audit) -> Sheet:
    return Sheet("Rejected rows", ("file", "row", "id", "reason"), audit.store.query("SELECT * FROM rejections"))


def _sheet(name: str, header: Sequence[str], audit: Audit, numbers: Iterable[int]) -> Sheet:
    sensitivity = audit.sensitivity
    return Sheet(name, header, (itemgetter(*header)(_cells(entry, sensitivity)) for entry in audit.entries(numbers)))


def _write(path: Path, first: Sheet, *more: Sheet) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} must end in .csv or .xlsx.")
    if path.suffix.lower() == ".csv":
        write_csv(first, path)
    else:
        write_xlsx([first, *more], path)


def _cells(entry: Entry, sensitivity: Sensitivity) -> dict[str, Cell]:
    episode, verdict = entry.episode, entry.verdict
    waiting = "Sampled: the model's opinion is hidden until the verdict." if entry.is_blind else "Not scored yet."
    finding = entry.finding or Finding(waiting)
    return {
        "id": episode.id,
        "recorded_code": episode.code.node.code if episode.code.node else "",
        "status": finding.status(sensitivity),
        "suspicion": finding.suspicion or 0.0,
        "level": finding.level or "",
        "suggested_code": finding.suggested.code if finding.suggested else "",
        "suggested_p": finding.suggested_p,
        "recorded_p": finding.recorded_p,
        "edits": ";".join(finding.edits),
        "reason": finding.reason,
        "raw_code": episode.raw_code,
        "second_opinion": finding.second_opinion,
        "coder": episode.coder,
        "specialty": episode.specialty,
        "date": episode.date,
        "sampled": "yes" if entry.is_sampled else "",
        "verdict": verdict.kind if verdict else "",
        "right_code": verdict.code if verdict else "",
        "error_key": verdict.error_key if verdict else "",
        "comment": verdict.comment if verdict else "",
    }
