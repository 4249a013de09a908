"""The tables of a MIMIC-III or MIMIC-IV folder, as distributed."""

from collections.abc import Iterator
from pathlib import Path

from engine.errors import InputError
from engine.notes.tables import Row, Table

_COLUMNS = {
    "id": "hadmid",
    "patient": "subjectid",
    "code": "icd9code icdcode",
    "sequence": "seqnum",
    "edition": "icdversion",
    "text": "text",
    "category": "category",
    "description": "description",
    "is_error": "iserror",
    "line": "noteseq rowid",
    "sex": "gender",
    "born": "dob",
    "admitted": "admittime",
    "anchor_age": "anchorage",
    "anchor_year": "anchoryear",
}


def find_table(folder: Path, name: str) -> Path | None:
    """In the folder, or up to two below it, as MIMIC-IV keeps `hosp` and `note` apart."""
    names = (f"{name}.csv", f"{name}.csv.gz")
    found = (path for depth in ("*", "*/*", "*/*/*") for path in sorted(folder.glob(depth)))
    return next((path for path in found if path.name.lower() in names), None)


def is_mimic(path: Path) -> bool:
    return path.is_dir() and find_table(path, "diagnoses_icd") is not None


def diagnoses(folder: Path) -> Table:
    """A row for each code of each admission."""
    return _table(folder, "diagnoses_icd").require("id", "code", "sequence")


def notes(folder: Path) -> Table:
    return _table(folder, "noteevents", "discharge").require("id", "text")


def summaries(table: Table) -> Iterator[Row]:
    """The discharge summaries among the `notes`, with addenda after their report."""
    for row in table.rows(["id", "text"]):
        if is_summary(row):
            is_addendum = row.fields.get("description", "").lower() == "addendum"
            problem = "The note is marked as an error." if is_marked_as_error(row) else row.problem
            yield Row(row.number, row.fields and {**row.fields, "document": "2" if is_addendum else "1"}, (), problem)


def tables_read(folder: Path) -> list[Path]:
    """A few of the release's many, of which the largest has tens of gigabytes."""
    names = ("diagnoses_icd", "noteevents", "discharge", "patients", "admissions")
    return [path for name in names if (path := find_table(folder, name))]


def is_summary(row: Row) -> bool:
    """MIMIC-IV's table holds nothing else."""
    return row.fields.get("category", "discharge summary").strip().lower() == "discharge summary"


def is_marked_as_error(row: Row) -> bool:
    return row.fields.get("is_error", "").strip() not in ("", "0")


def ages_and_sexes(folder: Path) -> Iterator[tuple[str, str, str]]:
    """(admission, age, sex), where the folder has the tables that give them."""
    if not (find_table(folder, "patients") and find_table(folder, "admissions")):
        return
    patients = {row.fields.get("patient"): row.fields for row in _table(folder, "patients").rows()}
    for row in _table(folder, "admissions").require("id", "patient", "admitted").rows():
        if row.fields and (patient := patients.get(row.fields["patient"])):
            yield row.fields["id"], _age(patient, row.fields["admitted"]), patient.get("sex", "")


def _age(patient: dict[str, str], admitted: str) -> str:
    try:
        if "born" in patient:
            return str(int(admitted[:4]) - int(patient["born"][:4]) - (admitted[5:10] < patient["born"][5:10]))
        return str(int(patient["anchor_age"]) + int(admitted[:4]) - int(patient["anchor_year"]))
    except (KeyError, ValueError):
        return ""


def _table(folder: Path, *names: str) -> Table:
    if path := next(filter(None, (find_table(folder, name) for name in names)), None):
        return Table(path, synonyms=_COLUMNS)
    raise InputError(f"{folder} has no {names[0].upper()}.csv or .csv.gz, so it is not a whole MIMIC folder.")
