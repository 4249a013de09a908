import csv
import io
import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest

from engine.audit.audit import Audit
from engine.audit.verdict import Verdict
from engine.cli.main import main
from engine.codebook.tree import LEVELS
from engine.notes.documents import read_document

HISTORY = "A 70-year-old man has had fever, a productive cough and pleuritic chest pain for three days."
REPORT = f"Name: A. Patient\nHPI: {HISTORY}\nAllergies: none"
EPISODES = f"""id,code,sex,text
a,486,M,"{HISTORY}"
b, 6500,M,"{HISTORY}"
c,650,M,
d,4280,F,
e,J18.9,F,"{HISTORY}"
f,0389,F,"{HISTORY}"
,486,F,
"""
FIELDS = "id recorded_code status suspicion level suggested_code suggested_p recorded_p edits reason raw_code"


@pytest.fixture
def hopi(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("note.txt").write_text(REPORT)
    Path("episodes.csv").write_text(EPISODES)

    def run(command, exit_code=0):
        code, said = main(command.split()), capsys.readouterr()
        assert code == exit_code, said.err
        return said

    return run


def objects(said):
    return [json.loads(line) for line in said.out.splitlines()]


def findings(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_codes(hopi):
    assert objects(hopi("codes 0389 --json")) == [
        {"code": "038.9", "title": "Unspecified septicemia", "parent": "038", "billable": True}
    ]
    assert "myocardial infarction" in hopi("codes heart attack").out
    assert hopi("codes zzzzz") == ("", "No code matches.\n")


def test_all_codes(hopi, book):
    nodes = objects(hopi("codes --all --json"))
    assert len(nodes) == len(book.nodes) and sum(node["parent"] is None for node in nodes) == 19


def test_predict_prints_its_fields(hopi, book):
    (answer,) = objects(hopi("predict note.txt --json --top 4"))
    assert (answer["id"], answer["abstained"], REPORT[slice(*answer["span"])]) == ("note", None, HISTORY)
    for level in LEVELS:
        shares = [node["p"] for node in answer[level]]
        assert len(shares) == 4 and shares == sorted(shares, reverse=True) and 0 < sum(shares) <= 1.000001
        assert all(book[node["code"]].title == node["title"] for node in answer[level])
    assert all(book[node["code"]].billable for node in answer["terminal"])
    assert answer["terminal"][0]["code"] in hopi("predict note.txt").out


def test_predict_takes_tables_folders_and_standard_input_in_order(hopi, monkeypatch):
    Path("folder").mkdir()
    Path("folder/bad.pdf").write_text("no PDF")
    Path("folder/good.txt").write_text(HISTORY)
    Path("notes.csv").write_text(f'Ref,Body\nx,"{HISTORY}"\ny,\nz,12 34\n')
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(REPORT.encode())))
    answers = objects(hopi("predict notes.csv folder - --json --column id=Ref --column text=Body"))
    assert [answer["id"] for answer in answers] == ["x", "y", "z", "bad", "good", "-"]
    assert [bool(answer["abstained"]) for answer in answers] == [False, True, True, True, False, False]
    assert answers[0]["terminal"] == answers[4]["terminal"] == answers[5]["terminal"]
    assert all(answer[level] == [] for answer in answers[1:4] for level in LEVELS)


def test_audit_writes_a_row_for_each_episode_most_suspect_first(hopi):
    said = hopi("audit episodes.csv --out findings.csv")
    rows = findings("findings.csv")
    assert list(rows[0])[:11] == FIELDS.split()
    assert [(row["id"], row["status"], row["suspicion"], row["edits"]) for row in rows[:2]] == [
        ("b", "flagged", "1.000000", "invalid_code"),
        ("c", "flagged", "1.000000", "sex_conflict"),
    ]
    assert [(row["id"], row["status"]) for row in rows[4:]] == [("d", "not_scored"), ("e", "not_scored")]
    assert all(0 <= float(row[name]) <= 1 for row in rows[2:4] for name in ("suspicion", "suggested_p", "recorded_p"))
    assert ("038.9", "0389") in [(row["recorded_code"], row["raw_code"]) for row in rows]
    assert all(row["reason"] for row in rows)
    assert [row["row"] for row in findings("findings.rejected.csv")] == ["8"]
    assert said.out == "" and "6 episodes from 7 rows; 1 rejected" in said.err and "found in 0% of 4 notes" in said.err


def test_audit_joins_notes_and_writes_codes_as_text(hopi):
    Path("codes.csv").write_text("id,Final\nnote,0389\n")
    hopi("audit codes.csv --notes . --column code=Final --out findings.xlsx")
    row = dict(zip(*openpyxl.load_workbook("findings.xlsx")["Findings"].values, strict=True))
    assert (row["recorded_code"], row["raw_code"]) == ("038.9", "0389") and row["suggested_code"]


def test_from_an_export_to_a_report(hopi, monkeypatch):
    monkeypatch.setenv("HOPI_PASSPHRASE", "a passphrase")
    hopi("audit episodes.csv --out a.hopiaudit")
    before = Path("a.hopiaudit").read_bytes()
    assert "never overwritten" in hopi("audit episodes.csv --out a.hopiaudit", 2).err
    assert Path("a.hopiaudit").read_bytes() == before
    with closing(Audit.open(Path("a.hopiaudit"), "a passphrase")) as audit:
        first = audit.entry(1).finding
        audit.store.query("DELETE FROM findings WHERE episode = 1")  # as if scoring had been stopped
        audit.give_verdict(3, Verdict("incorrect", "486", "PD3"))
        hopi("report a.hopiaudit --out report.pdf")
        assert "held by" in hopi("audit a.hopiaudit --out findings.csv", 2).err
    assert "1 of 1 judged flags" in read_document(Path("report.pdf"))
    hopi("audit a.hopiaudit --out findings.csv")
    assert {row["id"]: row["reason"] for row in findings("findings.csv")}["a"] == first.reason
    hopi("report a.hopiaudit --corrections --out corrections.csv")
    assert [(row["id"], row["right_code"]) for row in findings("corrections.csv")] == [("c", "486")]
    assert "must end in" in hopi("report a.hopiaudit --out report.txt", 2).err
    monkeypatch.setenv("HOPI_PASSPHRASE", "another passphrase")
    assert "passphrase is wrong" in hopi("report a.hopiaudit --out report.pdf", 2).err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required"),
        ("codes", "Give either"),
        ("codes 486 --top 0", "1 or more"),
        ("predict none.txt", "cannot be opened"),
        ("predict empty.txt", "no text"),
        ("predict header.csv", "no notes"),
        ("predict note.txt --model note.txt", "not a HoPI Coder model"),
        ("predict episodes.csv --column colour=x", "FIELD=HEADER"),
        ("audit none.csv --out f.csv", "cannot be read"),
        ("audit note.txt --out f.csv", "--column code=HEADER"),
        ("audit . --out f.csv", "MIMIC"),
        ("audit episodes.csv --notes none --out f.csv", "cannot be read"),
        ("audit episodes.csv --out f.txt", "must end in"),
        ("audit episodes.csv --out none/f.csv", "does not exist"),
        ("audit episodes.csv --out episodes.csv", "one of the input files"),
        ("audit episodes.csv --out a.hopiaudit", "HOPI_PASSPHRASE"),
    ],
)
def test_unusable_input_gives_one_line_and_exit_code_2(hopi, command, cause):
    Path("empty.txt").touch()
    Path("header.csv").write_text("id,text\n")
    said = hopi(command, 2)
    assert said.out == "" and said.err.count("\n") == 1 and cause in said.err


def test_codes_loads_no_model_and_a_closed_pipe_is_no_error():
    script = (
        "import sys; from engine.cli.main import main; sys.exit(main(sys.argv[1:]) or 'onnxruntime' in sys.modules)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, "codes", "--all"], **pipes) as process:
        assert process.stdout.readline().startswith(b"001-139")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
