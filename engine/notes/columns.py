"""Which column of a table holds what."""

import re
from collections.abc import Mapping, Sequence

# For each field, the headers that mean it, best first, in lower case and without punctuation.
SYNONYMS = {
    "id": "id episodeid episode hadmid admissionid encounterid encounter visitid spellid caseid noteid accountnumber",
    "text": "text hopi hpi historyofpresentillness notetext note notes history report narrative",
    "code": "code recordedcode principalcode primarycode principaldiagnosis primarydiagnosis pdx icd9code icd9 dx1",
    "patient": "patient patientid subjectid mrn",
    "age": "age ageyears ageatadmission",
    "sex": "sex gender",
    "date": "date dischargedate dischtime admissiondate",
    "coder": "coder codedby coderid",
    "specialty": "specialty speciality service department",
    "secondary": "secondary secondarycodes secondarydiagnoses",
}


def recognise(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Column positions by field. `chosen` gives headers that the user has settled."""
    positions = {_plain(name): position for position, name in reversed(list(enumerate(header)))}
    found = {}
    for field, synonyms in SYNONYMS.items():
        names = [_plain(chosen[field])] if field in chosen else synonyms.split()
        if name := next((name for name in names if name in positions), None):
            found[field] = positions[name]
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
