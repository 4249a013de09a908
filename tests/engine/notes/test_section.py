import csv
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.notes import section
from engine.notes.section import find_hopi

# The history stands between « and ».
HEADED = [
    "CC: cough\nHPI: «Cough for 3 days.»\nPMH: asthma",
    "History of Presenting Complaint\n«Cough for 3 days.\n\nWorse at night.»\n\nPast Medical History\nAsthma",
    "HX: «Cough for 3 days.»\nMEDS: none",
    "Present Illness:\r\n«Cough for 3 days.»\r\nAllergies:\r\nNone",
    "Present Illness:\r«Cough for 3 days.»\rAllergies:\rNone",
    "CHIEF COMPLAINT: Cough. HISTORY OF PRESENT ILLNESS: «Cough for 3 days.» PAST MEDICAL HISTORY: Asthma.",
    "Chief complaint: cough hpi: «cough for 3 days» Social History: smokes",
    "HISTORY OF PRESENT ILLNESS «Cough for 3 days.» ALLERGIES: None.",
    "## HPI\n«Cough for 3 days.»\n## Physical exam\nWheeze",
    "**HPI:** «Cough for 3 days.»\n**Plan:** inhaler",
    "2. History of present illness - «Cough for 3 days.»\n3. Family history - none",
    "HPI: «Chest pain.\nONSET: today\nSEVERITY: 8/10\nED COURSE: aspirin»\nHABITS: none",
    "HPI: «70M, PMH: CAD, with chest pain.»\nMedications: aspirin",
    "Family history: none\nHistory: «Cough for 3 days.»\nExam: wheeze",
    "HPI:\nPMH: asthma\nAddendum\nHPI: «Cough for 3 days.»",
    "INDICATIONS: «Painful knee.»\nPROCEDURE: Arthroscopy.",
    "History: asthma\nHPI: «Cough 😷 for 3 days.»",
]
UNHEADED = ["  «A man with a history of asthma has a cough.»\n", "«Family history: asthma. Now a cough.»", "«»"]


@pytest.mark.parametrize("marked", HEADED + UNHEADED)
def test_the_history_is_found(marked):
    found = find_hopi(re.sub("[«»]", "", marked))
    assert found.span == (marked.index("«"), marked.index("»") - 1)
    assert (found.heading is not None) == (marked in HEADED)


@given(
    st.lists(st.sampled_from(["HPI:", "PMH:", "History", "ABC", ":", " ", "\n", "\r", ". ", "a", "😷"])).map("".join)
)
def test_the_span_lies_in_the_text_and_is_trimmed(text):
    start, end = find_hopi(text).span
    assert 0 <= start <= end <= len(text)
    assert text[start:end] == text[start:end].strip()


@pytest.mark.parametrize(
    "unit", ["HPI:PMH:", "HX: Allergies: ", " ", "\n", "AB ", ". A", "Past medical ", "HISTORY OF "]
)
def test_a_megabyte_of_hostile_text_takes_a_fixed_number_of_searches(unit):
    """Counted, not timed. A pattern that backtracked without bound would not end at this size."""
    searches = []

    def count(_frame, event, function):
        if event == "c_call" and function.__name__ == "search":
            searches.append(function)

    sys.setprofile(count)
    try:
        find_hopi(unit * (1_000_000 // len(unit)))
    finally:
        sys.setprofile(None)
    assert len(searches) <= 2 * section._MOST_EMPTY * len(section._STARTS)


def test_real_reports(shared):
    def texts(name):
        with (shared / "bench" / name).open(encoding="utf-8", newline="") as file:
            return {row["id"]: row["text"] for row in csv.DictReader(file)}

    histories, matches = texts("notes.csv"), []
    for key, report in texts("reports.csv").items():
        start, (first, last) = report.index(histories[key]), find_hopi(report).span
        end = start + len(histories[key])
        matches.append(min(end, last) - max(start, first) >= 0.8 * (max(end, last) - min(start, first)))
    print(f"{sum(matches)} of {len(matches)} reports")
    assert sum(matches) >= 0.93 * len(matches)
