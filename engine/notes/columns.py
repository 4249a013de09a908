"""Which column of a table holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# For each field, the headers that mean it, best first, in lower case and without punctuation.
SYNONYMS = {
    "id": "episodeid episodenumber episodeno episode hadmid admissionid encounterid encounternumber encounter visitid "
    "visitnumber spellid spellnumber caseid accountnumber accountno csn id recordid",
    "text": "text hopi hpi historyofpresentillness historyofpresentingillness historyofpresentingcomplaint hpitext "
    "notetext clinicalnote dischargesummary note notes history reporttext report narrative",
    "code": "code recordedcode principalcode primarycode principaldiagnosiscode primarydiagnosiscode principaldx "
    "primarydx pdx icd9code icd9cmcode icdcode icd9cm icd9 diagnosiscode dxcode principaldiagnosis primarydiagnosis "
    "dx1 diag1 diagnosis1 diagnosiscode1 dxcode1 code1 icd1 icd91 icd9code1 icd9dgnscd1 diagnosis dx icd",
    "patient": "patient patientid subjectid mrn patientnumber medicalrecordnumber hospitalnumber nhsnumber",
    "age": "age ageyears ageinyears ageatadmission ageonadmission patientage",
    "sex": "sex gender patientsex patientgender",
    "date": "date dischargedate dischdate dischtime episodeenddate discharged admissiondate admitdate admittime",
    "coder": "coder codedby coderid codername",
    "specialty": "specialty speciality mainspecialty service department",
    "secondary": "secondary secondarycodes secondarycode secondarydiagnoses secondarydx otherdiagnoses",
    "sequence": "seqnum sequence sequencenumber seqno seq dxseq dxsequence diagnosissequence diagnosisposition "
    "diagnosispriority diagpriority dxnumber diagnosisnumber position rank isprimary isprincipal",
    "document": "noteid documentid noteseq notenumber",
    "line": "line linenumber linenum lineno noteline part",
    "edition": "icdversion codeversion",
}

_NUMBERED = re.compile(
    r"(?:(?P<other>secondary|other|s|o)?(?:dx|diag|diagnosis|icd9?|icd9dgns)(?:code|cd)?|(?P<bare>secondary)|code)"
    r"(?P<number>\d{1,2})"
)


@dataclass(frozen=True, slots=True)
class Columns:
    header: tuple[str, ...]
    positions: dict[str, int]  # by field
    further_codes: tuple[int, ...]  # DX2, DX3 and so on
    repeated: tuple[str, ...]  # recognised headers that stand more than once


def recognise(header: Sequence[str], chosen: Mapping[str, str], synonyms: Mapping[str, str] = SYNONYMS) -> Columns:
    """`chosen` gives the headers that the user has settled; an empty one says that the table lacks the field."""
    names = [plain(name) for name in header]
    positions = {field: names.index(plain(name)) for field, name in chosen.items() if name and plain(name) in names}
    for field in (field for field in synonyms if field not in chosen):
        free = (names.index(name) for name in synonyms[field].split() if name in names)
        if (position := next((at for at in free if at not in positions.values()), None)) is not None:
            positions[field] = position
    # DX1 beside a principal column repeats it, so it is no secondary code; SDX1 is one.
    further = [
        at
        for at, name in enumerate(names)
        if (match := _NUMBERED.fullmatch(name)) and name not in ("icd9", "icd10") and at not in positions.values()
        if match["other"] or match["bare"] or int(match["number"]) > 1
    ]
    repeated = [header[at] for at in positions.values() if names.count(names[at]) > 1]
    return Columns(tuple(header), positions, tuple(further), tuple(repeated))


def plain(name: str) -> str:
    """`Diag_01` as `diag1`."""
    return re.sub(r"(?<!\d)0(?=\d$)", "", re.sub(r"[\W_]", "", name[:100].casefold()))
