"""Files as they really arrive."""

import gzip
import os
import sys
from dataclasses import dataclass

import pytest

from engine.codebook.rules import Patient
from engine.errors import InputError
from engine.notes import intake
from engine.notes.episodes import Source
from engine.notes.intake import Intake


@dataclass
class Taken:
    episodes: dict
    notes: dict
    rejected: list
    notices: str
    rows: int

    @property
    def codes(self):
        """The principal code first."""
        return {
            key: " ".join(node.code if node else "?" for node in (each.code.node, *each.secondary))
            for key, each in self.episodes.items()
        }


def take_source(source):
    reading = Intake(source)
    pieces, episodes = sorted(reading.pieces()), list(reading.episodes())
    notes = {each.id: "\n".join(piece.text for piece in pieces if piece.episode == each.number) for each in episodes}
    rejected = [(each.row, each.id, each.reason) for each in reading.rejections]
    return Taken({each.id: each for each in episodes}, notes, rejected, " ".join(reading.notices), reading.rows_read)


@pytest.fixture
def take(tmp_path):
    def taken(episodes, notes=None, **columns):
        (tmp_path / "episodes.csv").write_text(episodes, encoding="utf-8")
        if isinstance(notes, str):
            (tmp_path / "notes.csv").write_text(notes, encoding="utf-8")
            notes = tmp_path / "notes.csv"
        return take_source(Source(tmp_path / "episodes.csv", notes, columns))

    return taken


def test_notes_in_a_second_table_with_both_sides_unmatched(take):
    taken = take("id,code\n1,486\n2,4280\n", "id,text\n1,cough\n3,fever\n1,cough\n2,\n,pain\n")
    assert taken.notes == {"1": "cough", "2": ""}
    assert taken.rejected == [
        (3, "3", "No episode has this note's id."),
        (4, "1", "The note repeats an earlier one."),
        (5, "2", "The note is empty."),
        (6, "", "The row has no id."),
    ]
    assert taken.rows == 7 and "1 of 2 episodes have no note" in taken.notices


def test_tables_are_joined_by_the_id_that_they_share(take):
    assert take("encounter,code\n7,486\n", "episode,encounter,text\n1,7,cough\n").notes == {"7": "cough"}
    named = take("id,code\n7,486\n", "Ref,Body\n7,cough\n", id="Ref", text="Body")
    assert named.notes == {"7": "cough"} and "their column Ref to the episodes' id" in named.notices


def test_notes_in_a_folder(take, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name, data in {"1.txt": b"cough", "2.pdf": b"%PDF cut", "9.txt": b"fever"}.items():
        (folder / name).write_bytes(data)
    taken = take("id,code\n1,486\n2,486\n", folder)
    assert taken.notes == {"1": "cough", "2": ""}
    assert [(row, reason.split()[:3]) for row, _, reason in taken.rejected] == [
        (None, ["2.pdf", "is", "damaged,"]),
        (None, ["No", "episode", "has"]),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_in_no_encoding_can_be_listed(take, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / os.fsdecode(b"caf\xe9.txt")).write_text("cough")
    assert take("id,code\n1,486\n", folder).rejected[0][1] == "caf?"


@pytest.mark.parametrize(
    "table",
    [
        "id,DX2,DX1,DX3\nA,4280,486,25000\n",
        "id,DIAG_01,DIAG_02,DIAG_03,DIAG_04\nA,486,4280,25000,\n",
        "id,principal dx,dx1,dx2,dx3\nA,486,486,4280,25000\n",
        "id,seq_num,code\nA,2,4280\nA,1,486\nA,3,25000\n",
        "id,line,code\nA,2.0,4280\nA,3.0,25000\nA,1.0,486\n",
        "id,is_primary,code\nA,N,4280\nA,Y,486\nA,N,25000\n",
        "id,seq,code,text\nA,2,4280,cough\nA,1,486,cough\nA,3,25000,cough\n",
        'id,code,secondary\nA,486,"428.0, 250.00"\n',
        'id,code,secondary\nA,486,"4280,25000"\n',
        "id;code;secondary\nA;486;428,0 250,00\n",
        "id,code,secondary\nA,486 - Pneumonia,428.0 Heart failure|250.00 Diabetes\n",
    ],
)
def test_the_principal_code_is_number_one(take, table):
    taken = take(table)
    assert (taken.codes, taken.rejected) == ({"A": "486 428.0 250.00"}, [])
    assert taken.notes["A"] in ("", "cough")


def test_the_first_row_met_is_never_taken_for_the_principal(take):
    taken = take("id,seq,code\nA,2,486\nB,1,486\nB,1,4280\nC,1,486\nC,2,486\nD,1,\n")
    assert taken.codes == {"A": "? 486", "B": "?", "C": "486 486", "D": "?"}
    assert [taken.episodes[key].code.remark[:18] for key in "AD"] == ["No code is number ", "No code is recorde"]
    assert take("id,code\nA,486\nA,4280\n").episodes["A"].code.is_unreadable


def test_damage_is_judged_by_the_column_and_the_raw_value_is_kept(take):
    taken = take("id,code,secondary\nA,38.9,428.0;250.00\nB,250,038.9;042\nC,428,\n")
    assert taken.codes == {"A": "038.9 428.0 250.00", "B": "250.00 038.9 042", "C": "428.0"}
    assert taken.episodes["A"].raw_code == "38.9"


def test_a_column_that_gives_the_edition(take):
    assert take("id,code,icd_version\nA,V5789,10\nB,V5789,9\n").codes == {"A": "?", "B": "V57.89"}


@pytest.mark.parametrize(
    ("episodes", "notes"),
    [
        ("id,code,line,text\nA,486,2,b\nA,486,10,c\nA,486,1,a\n", None),
        ("id,code,seq,text\nA,486,2,b\nA,486,1,a\nA,486,3,c\n", None),
        ("id,code,text\nA,486,a\nA,,b\nA,486,c\n", None),
        ("id,code\nA,486\n", "id,note_id,line,text\nA,20,1,c\nA,3,2,b\nA,3,1,a\n"),
        ("id,code\nA,486\n", "id,note_id,line,text\nA,DS,2,b\nA,AD,1,c\nA,DS,1,a\n"),
        ("id,code\nA,486\n", "id,line,text\nA,1,a\nA,2,b\nA,1,c\n"),
    ],
)
def test_lines_and_addenda_are_joined_in_order(take, episodes, notes):
    taken = take(episodes, notes)
    assert (taken.notes, taken.codes, taken.rejected) == ({"A": "a\nb\nc"}, {"A": "486"}, [])


def test_numbered_lines_may_be_blank_or_alike(take):
    assert take("id,code,line,text\nA,486,1,a\nA,486,2,\nA,486,3,a\n").notes == {"A": "a\n\na"}


def test_every_row_is_used_or_listed(take):
    taken = take(
        "id,patient,code,text\nA,1,486,a\nA,1,486,a\nA,2,4280,b\n,3,486,c\n1.2E+11,4,486,d\nB,5\nC,6,486,e\nTotal,,,\n"
    )
    assert taken.notes == {"A": "a", "C": "e"} and taken.rows == 8
    assert [row for row, _, _ in taken.rejected] == [3, 4, 5, 6, 7, 9]


def test_details_and_what_cannot_be_read_of_them(take):
    taken = take("code,age,sex,date,coder,specialty\n486,67,F,21/03/2014, Ann ,Chest\n486,old,2,,,\n")
    first, second = taken.episodes["row 2"], taken.episodes["row 3"]
    assert (first.patient, first.date, first.coder) == (Patient(67, "female"), "2014-03-21", "Ann")
    assert second.patient == Patient() and "age and sex could not be read" in taken.notices


def test_limits_on_one_episode_reject_the_row(take):
    notes = "".join(f"A,486,{letter * 600_000}\n" for letter in "ab")
    assert "1,000,000 characters" in take("id,code,text\n" + notes).rejected[0][2]
    codes = ";".join(map(str, range(100, 700)))
    assert "500 codes" in take(f"id,code,secondary\nA,486,{codes}\nB,486,\n").rejected[0][2]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,code\n", "holds no episode"),
        ("id,text\nA,cough\n", "--column code=HEADER"),
        ("id,code\nA,486\nB,486\nC,486\n", "more than 2 episodes"),
        ("id,code\n,486\n,486\n,486\n", "more than 2 unusable rows"),
    ],
)
def test_refusals(take, monkeypatch, table, cause):
    monkeypatch.setattr(intake, "MAX_EPISODES", 2)
    monkeypatch.setattr(intake, "MAX_REJECTIONS", 2)
    with pytest.raises(InputError, match=cause):
        take(table)


MIMIC_III = {
    "DIAGNOSES_ICD": "ROW_ID,SUBJECT_ID,HADM_ID,SEQ_NUM,ICD9_CODE\n1,5,9,2,4280\n2,5,9,1,0389\n",
    "NOTEEVENTS": "ROW_ID,SUBJECT_ID,HADM_ID,CATEGORY,DESCRIPTION,ISERROR,TEXT\n1,5,9,Discharge summary,Addendum,,b\n"
    "2,5,9,Nursing,Report,,x\n3,5,9,Discharge summary,Report,,a\n4,5,9,Discharge summary,Report,1,y\n",
    "PATIENTS": "SUBJECT_ID,GENDER,DOB\n5,F,1850-06-01\n",
    "ADMISSIONS": "SUBJECT_ID,HADM_ID,ADMITTIME\n5,9,2150-06-01 10:00:00\n",
}
MIMIC_IV = {
    "hosp/diagnoses_icd": "subject_id,hadm_id,seq_num,icd_code,icd_version\n5,9,1,0389 ,9\n5,9,2,4280,9\n",
    "note/discharge": "note_id,subject_id,hadm_id,note_seq,text\nx,5,9,21,b\ny,5,9,3,a\n",
    "hosp/patients": "subject_id,gender,anchor_age,anchor_year\n5,F,88,2148\n",
    "hosp/admissions": "subject_id,hadm_id,admittime\n5,9,2150-06-01 10:00:00\n",
}


@pytest.mark.parametrize("tables", [MIMIC_III, MIMIC_IV], ids=["III", "IV"])
def test_a_mimic_folder(tmp_path, tables):
    for name, text in tables.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    taken = take_source(Source(tmp_path))
    assert (taken.codes, taken.notes) == ({"9": "038.9 428.0"}, {"9": "a\nb"})
    assert taken.episodes["9"].patient == Patient(90, "female")


def test_the_open_mimic_demo(shared):
    taken = take_source(Source(shared / "reference/mimic3_demo"))
    assert len(taken.episodes) == 129
    assert all(each.code.node and not each.code.remark and each.patient.sex for each in taken.episodes.values())
