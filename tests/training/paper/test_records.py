import gzip

import pytest

from engine.errors import InputError
from training.corpus import Example
from training.paper.records import read_mimic, split

SUMMARY = '"Service: MED\n\nHistory of Present Illness:\nCough, ""bad"".\n\n\nDischarge Diagnosis:\nPneumonia"'
DIAGNOSES = "row_id,subject_id,hadm_id,seq_num,icd9_code\n" + "".join(
    f"0,7,{row}\n" for row in ("1,2,4280", "1,1,0389", "2,1,4869", "3,1,5849", "4,,", "5,1,ZZZ", "6,1,585")
)
NOTES = [
    f"1,Discharge summary,,{SUMMARY}",
    f"1,Discharge summary,,{SUMMARY}",
    "1,Discharge summary,,Addendum: went home.",
    f"1,Nursing,,{SUMMARY}",
    f"2,Discharge summary,,{SUMMARY}",
    f"3,Discharge summary,1,{SUMMARY}",
    f"4,Discharge summary,,{SUMMARY}",
    f"5,Discharge summary,,{SUMMARY}",
    f"6,Discharge summary,,{SUMMARY}",
    "6,Discharge summary",
]


@pytest.mark.parametrize("is_full_release", [False, True])
def test_mimic_iii(is_full_release, tmp_path):
    notes = "subject_id,hadm_id,category,iserror,text\n" + "".join(f"7,{row}\n" for row in NOTES)
    for name, text in {"DIAGNOSES_ICD": DIAGNOSES, "NOTEEVENTS": notes}.items():
        if is_full_release:
            header, rows = text.split("\n", 1)
            (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(f"{header.upper()}\n{rows}".encode()))
        else:
            (tmp_path / f"{name}.csv").write_text(text)
    records = read_mimic(tmp_path)
    assert records.examples[0] == Example('Cough, "bad".', "038.9", "1", "7")
    assert [example.code for example in records.examples] == ["038.9", "038.9", "486", "585"]  # two retired codes
    assert list(records.dropped.values()) == [1] * 6
    assert records.diagnoses["1"] == ["428.0", "038.9"]


def test_mimic_iv_gives_only_its_icd9_admissions(tmp_path):
    for folder in ("hosp", "note"):
        (tmp_path / folder).mkdir()
    codes = "subject_id,hadm_id,seq_num,icd_code,icd_version\n7,1,1,486  ,9\n7,2,1,V5789,10\n"
    (tmp_path / "hosp/diagnoses_icd.csv").write_text(codes)
    notes = f"note_id,subject_id,hadm_id,note_type,note_seq,text\na,7,1,DS,1,{SUMMARY}\nb,7,2,DS,1,{SUMMARY}\n"
    (tmp_path / "note/discharge.csv").write_text(notes)
    assert [(example.id, example.code) for example in read_mimic(tmp_path).examples] == [("1", "486")]


def test_an_empty_notes_table_is_explained(tmp_path):
    (tmp_path / "DIAGNOSES_ICD.csv").write_text(DIAGNOSES)
    (tmp_path / "NOTEEVENTS.csv").write_text("subject_id,hadm_id,category,iserror,text\n")
    with pytest.raises(InputError, match="holds no notes"):
        read_mimic(tmp_path)


def test_the_open_demo(shared):
    with pytest.raises(InputError, match=r"NOTEEVENTS\.csv holds no notes"):
        read_mimic(shared / "reference/mimic3_demo")


@pytest.mark.parametrize("by_patient", [False, True])
def test_the_split(by_patient):
    examples = [
        Example(f"{number // 4} {number}", "486", f"a{number // 2}", f"p{number // 4}") for number in range(9000)
    ]
    folds = split(examples, 0, by_patient)
    assert [len(fold) / 9000 for fold in folds] == pytest.approx([0.7, 0.1, 0.2], abs=0.02)
    assert sum(len({example.id for example in fold}) for fold in folds) == 4500
    assert (sum(len({example.text.split()[0] for example in fold}) for fold in folds) == 2250) == by_patient
    assert folds != split(examples, 1, by_patient)
