import csv

import pytest

from engine.codebook.rules import Patient, failed_edits, possible_leaves
from engine.codebook.spelling import dotted


def rules(*arguments, **more):
    return [edit.rule for edit in failed_edits(*arguments, **more)]


@pytest.mark.parametrize(
    ("code", "patient", "failed"),
    [
        ("486", Patient(70, "male"), []),
        ("428", None, ["incomplete_code"]),
        ("E849.0", None, ["external_cause"]),
        ("357.2", None, ["manifestation"]),
        ("V10.3", None, ["unacceptable_principal"]),
        ("V30.00", Patient(0), []),
        ("V30.00", Patient(1), ["age_conflict"]),
        ("331.81", Patient(17), []),
        ("331.81", Patient(18), ["age_conflict"]),
        ("650", Patient(11), ["age_conflict"]),
        ("650", Patient(12), []),
        ("650", Patient(55), []),
        ("650", Patient(56, "male"), ["age_conflict", "sex_conflict"]),
        ("650", Patient(), []),
        ("414.01", Patient(14), ["age_conflict"]),
        ("414.01", Patient(15), []),
        ("185", Patient(sex="female"), ["sex_conflict"]),
    ],
)
def test_edits(book, code, patient, failed):
    assert rules(book[code], patient) == failed
    assert all(code in edit.reason for edit in failed_edits(book[code], patient))


def test_duplicate_of_the_principal(book):
    assert rules(book["486"], secondary=[book["428.0"], book["486"]]) == ["duplicate"]


@pytest.mark.parametrize(("date", "is_late"), [("2005-09-30", False), ("", False), ("2005-10-01", True), (None, True)])
def test_a_subdivided_code_fails_only_when_its_date_is_too_late(book, date, is_late):
    assert rules(book["276.5"], date=date) == ["incomplete_code"] * is_late


def test_possible_leaves(book):
    possible = possible_leaves(Patient(70, "male"))
    assert [bool(possible[book.leaf_range(book[code])].all()) for code in ("185", "650", "V30.00")] == [1, 0, 0]


def failing(book, rule, patient=None):
    return {leaf.code for leaf in book.leaves if rule in rules(leaf, patient)}


@pytest.fixture(scope="module")
def ours(book):
    at = {age: failing(book, "age_conflict", Patient(age)) for age in (0, 5, 14, 16, 70)}
    return {
        "Newborn_Only": at[16],
        "Pediatric_Only": at[70] - at[5],
        "Maternity_Only": at[0] & at[70],
        "Adult_Only": at[14] - at[16],
        "Female_Only": failing(book, "sex_conflict", Patient(sex="male")),
        "Male_Only": failing(book, "sex_conflict", Patient(sex="female")),
        "Principal_Manifestation": failing(book, "manifestation"),
        "Principal_Unacceptable": failing(book, "unacceptable_principal"),
    }


def test_each_edit_agrees_with_the_medicare_code_editor(shared, ours):
    with (shared / "reference/MCE_Simple_Code_Edits_v32.txt").open(encoding="latin-1") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["ICD_Code_Type"] == "D"]
    for edit, codes in ours.items():
        theirs = {dotted(row["ICD_Code"]) for row in rows if row["MCE_Edit_Type"] == edit}
        both = len(codes & theirs)
        print(f"{edit}: {both} of their {len(theirs)} and of our {len(codes)}")
        assert both >= 0.98 * max(len(theirs), len(codes)), edit
