"""An invented hospital in MIMIC-III's layout, from our own model-written text. For tests and timing, never accuracy."""

import csv
import gzip
import io
import random
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from itertools import accumulate, count
from pathlib import Path

from engine.codebook.conditions import conditions
from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.notes import mimic
from training import knowledge

HEADERS = {
    "PATIENTS": "ROW_ID SUBJECT_ID GENDER DOB DOD DOD_HOSP DOD_SSN EXPIRE_FLAG",
    "ADMISSIONS": "ROW_ID SUBJECT_ID HADM_ID ADMITTIME DISCHTIME DEATHTIME ADMISSION_TYPE ADMISSION_LOCATION "
    "DISCHARGE_LOCATION INSURANCE LANGUAGE RELIGION MARITAL_STATUS ETHNICITY EDREGTIME EDOUTTIME DIAGNOSIS "
    "HOSPITAL_EXPIRE_FLAG HAS_CHARTEVENTS_DATA",
    "DIAGNOSES_ICD": "ROW_ID SUBJECT_ID HADM_ID SEQ_NUM ICD9_CODE",
    "NOTEEVENTS": "ROW_ID SUBJECT_ID HADM_ID CHARTDATE CHARTTIME STORETIME CATEGORY DESCRIPTION CGID ISERROR TEXT",
}
WARNING = "The notes are simulated from model-written text: results on them test the code, and are not accuracy."
_MARKER = "SIMULATED.txt"

# Chosen to match the paper's section 3.3: in 52,000 notes the commonest label takes 6.7% and about 2,675 are used;
# 2.2% of the histories pass 500 tokens, and 4.9% of the summaries have none.
_SKEW, _FLATTENING = 1.48, 7.2
_LOG_WORDS = (5.0, 0.52)
_ADDENDA = 0.049
_ERRORS = 0.005
_READMITTED = 0.2
_MISLEADING = 0.25  # histories that tell of a neighbouring disease, since a real one often leaves its code open


class Writer:
    """Draws codes, and writes histories for them."""

    def __init__(self, seed: int) -> None:
        self._rng = rng = random.Random(seed)
        self._notes: dict[str, list[list[str]]] = defaultdict(list)
        for note in knowledge.written_notes():
            self._notes[note.code].append(re.split(r"(?<=[a-z]{3}[.?!]) +(?=[A-Z])", note.text))
        self._asides = [sentence for notes in self._notes.values() for note in notes for sentence in note[2:]]
        book = codebook()
        tiers = {leaf.code: tier for leaf, tier in zip(book.leaves, knowledge.tiers(), strict=True)}
        written = [code for code in self._notes if code in tiers]
        self.codes = sorted(written, key=lambda code: (-tiers[code], rng.random()))  # commonest first
        self._shares = list(accumulate((rank + _FLATTENING) ** -_SKEW for rank in range(len(self.codes))))
        groups = defaultdict(list)
        for code in self.codes:
            groups[book.at_level(book[code], "subchapter")].append(code)
        self._neighbours = {code: group for group in groups.values() for code in group}

    def code(self) -> str:
        return self._rng.choices(self.codes, cum_weights=self._shares)[0]

    def other_codes(self, code: str) -> list[str]:
        drawn = [self._rng.choice(self._neighbours[code]), *(self.code() for _ in range(self._rng.randint(1, 6)))]
        return [other for other in dict.fromkeys(drawn) if other != code]

    def history(self, code: str) -> str:
        """The story of the disease, drawn out to a hospital's length with asides from other patients' notes."""
        rng = self._rng
        told = rng.choice(self._neighbours[code]) if rng.random() < _MISLEADING else code
        opening, *rest = rng.choice(self._notes[told])
        story = [sentence for sentence in rest if rng.random() < 0.7]
        if cues := told in conditions() and conditions()[told].cues:
            story += [f"Noted: {', '.join(rng.sample(cues, min(3, len(cues))))}." for _ in range(2)]
        story.append(f"Seen at [**Hospital1 {rng.randint(1, 99)}**] by Dr. [**Last Name (STitle) **].")
        lacking = rng.lognormvariate(*_LOG_WORDS) - len(" ".join([opening, *story]).split())
        while lacking > 0:
            related = rng.choice(self._notes[rng.choice(self._neighbours[told])])
            aside = rng.choice(related if rng.random() < 0.5 else self._asides)
            story.insert(rng.randint(0, len(story)), aside)
            lacking -= len(aside.split())
        return " ".join([opening, *story])


def simulate(folder: Path, notes: int, seed: int = 0) -> None:
    """Write `notes` discharge summaries, addenda included, among notes of other kinds."""
    if any(mimic.find_table(folder, name.lower()) for name in HEADERS) and not is_simulated(folder):
        raise InputError(f"{folder} holds MIMIC tables that were not simulated. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text(WARNING + "\n")
    rng, writer = random.Random(seed), Writer(seed)
    with ExitStack() as stack:
        patient, admission, diagnosis, note = (stack.enter_context(_table(folder, name)) for name in HEADERS)
        subject, stay, sex, admitted = 0, 100_000, "", datetime.min
        for number in range(notes):
            is_addendum = number > 0 and rng.random() < _ADDENDA
            if not is_addendum:
                if not subject or rng.random() > _READMITTED:
                    subject, sex, admitted = subject + 1, rng.choice("FM"), datetime(rng.randint(2100, 2200), 1, 1)
                    born = admitted - timedelta(rng.randint(18 * 366, 88 * 365))
                    patient(subject_id=subject, gender=sex, dob=born, expire_flag=0)
                stay, admitted = stay + 1, admitted + timedelta(rng.randint(10, 300))
            keys, left = {"subject_id": subject, "hadm_id": stay}, admitted + timedelta(5)
            summary = {**keys, "chartdate": left.date(), "category": "Discharge summary"}
            if is_addendum:
                note(**summary, description="Addendum", text="Addendum:\nThe discharge was put off by a day.\n")
                continue
            code = writer.code()
            codes = [code, *writer.other_codes(code)]
            admission(**keys, admittime=admitted, dischtime=left, admission_type="EMERGENCY", hospital_expire_flag=0)
            for sequence, each in enumerate(codes, 1):
                diagnosis(**keys, seq_num=sequence, icd9_code=each.replace(".", ""))
            note(**keys, chartdate=admitted.date(), category="Nursing", description="Report", text="Slept well.\n")
            text = _summary(writer.history(code), codes, sex, admitted, left)
            note(**summary, description="Report", iserror=1 if rng.random() < _ERRORS else None, text=text)


def is_simulated(corpus: Path) -> bool:
    return (corpus / _MARKER).is_file()


def _summary(history: str, codes: list[str], sex: str, admitted: datetime, left: datetime) -> str:
    """The diagnoses are spelt out after the history, so a reader that overruns it scores suspiciously well."""
    sections = {
        "Allergies": "No Known Allergies",
        "History of Present Illness": textwrap.fill(history, 70, break_long_words=False, break_on_hyphens=False),
        "Past Medical History": "\n".join(codebook()[code].title for code in codes[1:]),
        "Discharge Diagnosis": codebook()[codes[0]].title,
    }
    dates = f"Admission Date:  [**{admitted.date()}**]       Discharge Date:  [**{left.date()}**]"
    body = "\n\n\n".join(f"{heading}:\n{text}" for heading, text in sections.items())
    return f"{dates}\n\nSex:   {sex}\n\nService: MEDICINE\n\n{body}\n"


@contextmanager
def _table(folder: Path, name: str) -> Iterator[Callable[..., object]]:
    """A function that adds a row, given its cells by lower-case column name."""
    packed = gzip.GzipFile(folder / f"{name}.csv.gz", "wb", compresslevel=3, mtime=0)
    with io.TextIOWrapper(packed, "utf-8", newline="") as file:
        table, row_ids = csv.DictWriter(file, HEADERS[name].split(), lineterminator="\n"), count(1)
        table.writeheader()
        yield lambda **cells: table.writerow({"ROW_ID": next(row_ids)} | {k.upper(): v for k, v in cells.items()})
