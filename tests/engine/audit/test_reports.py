import csv
from contextlib import closing

import openpyxl
import pytest

from engine.audit import sheets
from engine.audit.chapters import report_chapters
from engine.audit.export import export_corrections, export_findings
from engine.audit.importing import import_to_memory
from engine.audit.report import write_report
from engine.audit.sampling import Design, draw_sample
from engine.audit.verdict import Verdict
from engine.audit.worklist import Selection, Worklist
from engine.errors import InputError
from engine.notes.documents import read_document

MARKUP = ["=1+1", "<b>Ann</b> & <i", "<r>Ann</r>", "@SUM(A1)"]


@pytest.fixture
def reviewed(audit):
    draw_sample(audit, Design(20, 1))
    worklist = Worklist(audit)
    numbers = [*worklist.select(Selection(status="sampled"))[:18], *worklist.select(Selection(status="flagged"))[:4]]
    for at, number in enumerate(map(int, numbers)):
        audit.give_verdict(number, Verdict("correct") if at % 3 else Verdict("incorrect", "0389", "PD3", "Private"))
    return audit


def cells(path):
    return [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row if cell.value is not None]


def text_of(path):
    return read_document(path) if path.suffix == ".pdf" else "\n".join(str(cell.value) for cell in cells(path))


def test_the_counts_add_up(reviewed):
    rows = next(chapter.rows for chapter in report_chapters(reviewed, False) if chapter.title == "Counts")
    totals, parts = {}, {}
    for name, count in rows:
        if name.startswith(" "):
            parts.setdefault(next(reversed(totals)), []).append(count)
        else:
            totals[name] = count
    assert {name: sum(counts) for name, counts in parts.items()} == {name: totals[name] for name in parts}
    assert (totals["Episodes"], totals["Sampled"], parts["Reviewed"]) == (400, 20, [18, 4, 0])


@pytest.mark.parametrize("suffix", [".pdf", ".xlsx"])
def test_a_report_names_no_patient_unless_asked_and_never_quotes_a_note(reviewed, tmp_path, suffix):
    for is_identified in (False, True):
        write_report(reviewed, path := tmp_path / f"report{suffix}", is_identified)
        text = text_of(path)
        assert [word in text for word in ("EP", "MRN", "Private", "export.csv")] == [is_identified] * 4
        assert "Secretive" not in text
        assert all(words in text for words in ("66.7%", "SHA-256", "PD3", "038.9", "Bo"))


@pytest.mark.parametrize("suffix", [".pdf", ".xlsx"])
def test_a_report_before_any_scoring_or_verdict(opened, tmp_path, suffix):
    write_report(opened, path := tmp_path / f"report{suffix}")
    assert "No random sample was drawn" in text_of(path)


def test_markup_and_formulas_stay_text(source, tmp_path):
    source.episodes.write_text("id,coder,code\n" + "".join(f"{text},{text},486\n" for text in MARKUP))
    with closing(import_to_memory(source)) as audit:
        for number, text in enumerate(MARKUP, 1):
            audit.give_verdict(number, Verdict("incorrect", "038.9", text, text))
        for name, write in {"a.xlsx": export_findings, "b.xlsx": export_corrections, "c.csv": export_findings}.items():
            write(audit, tmp_path / name)
        for name in ("d.xlsx", "e.pdf"):
            write_report(audit, tmp_path / name, is_identified=True)
    for name in ("a.xlsx", "b.xlsx", "d.xlsx"):
        assert {*MARKUP, "038.9"} <= {cell.value for cell in cells(tmp_path / name) if cell.data_type == "s"}
    assert all(text in text_of(tmp_path / "e.pdf") for text in MARKUP)
    with (tmp_path / "c.csv").open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == ["'=1+1", *MARKUP[1:3], "'@SUM(A1)"]


def test_long_values_fit_on_a_page(source, tmp_path):
    long = "W" * 5000
    source.episodes.write_text(f"id,patient,coder,specialty,code\n{long},{long},{long},{long},486\n")
    with closing(import_to_memory(source)) as audit:
        audit.give_verdict(1, Verdict("incorrect", "038.9", long, long * 10))
        write_report(audit, tmp_path / "report.pdf", is_identified=True)
        export_corrections(audit, tmp_path / "corrections.xlsx")
    assert "038.9" in text_of(tmp_path / "report.pdf")
    assert "[cut: cell is full]" in text_of(tmp_path / "corrections.xlsx")


def test_corrections_hold_only_the_incorrect(reviewed, tmp_path):
    export_corrections(reviewed, tmp_path / "corrections.csv")
    with (tmp_path / "corrections.csv").open(encoding="utf-8-sig") as file:
        assert [(row["right_code"], row["error_key"]) for row in csv.DictReader(file)] == [("038.9", "PD3")] * 8


def test_a_failed_export_leaves_the_earlier_file_whole(audit, tmp_path, monkeypatch):
    (path := tmp_path / "findings.xlsx").write_text("earlier")
    monkeypatch.setattr(sheets, "MAX_XLSX_ROWS", 100)
    with pytest.raises(InputError, match="Write CSV instead"):
        export_findings(audit, path)
    assert path.read_text() == "earlier" and not list(tmp_path.glob("*.part"))
