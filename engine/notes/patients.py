"""Age and sex as a table's cells spell them."""

import re
import unicodedata

from engine.codebook.rules import Patient, Sex

_SEXES: dict[str, Sex] = {
    "f": "female",
    "female": "female",
    "woman": "female",
    "m": "male",
    "male": "male",
    "man": "male",
}
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?)\s*(?:(y)[a-z/. ]*|(m)[a-z]*|(w)[a-z]*|(d)[a-z]*)?", re.ASCII)
_PER_YEAR = {3: 12, 4: 52, 5: 365}


def read_patient(age: str, sex: str) -> Patient:
    """What cannot be read is unknown, and no rule uses it. So is a digit for sex: sites disagree on which is 1."""
    age, sex = (unicodedata.normalize("NFKC", cell).strip().rstrip(".").lower() for cell in (age, sex))
    return Patient(_years(age), _SEXES.get(sex))


def _years(text: str) -> int | None:
    if not (match := _AGE.fullmatch(text)):
        return None
    years = int(float(match[1].replace(",", ".")) / _PER_YEAR.get(match.lastindex or 0, 1))
    if 290 <= years <= 320:  # MIMIC-III shifts ages over 89 to about 300
        return 90
    return years if years <= 124 else None
