"""How people and programs write an ICD-9-CM code, and the one way we print it."""

import re
import unicodedata

_RANGE = re.compile(r"([VE]?\d{2,3}) ?[-–] ?([VE]?\d{2,3})", re.ASCII)
# A title may follow the code ("038.9 - Septicemia"), but not a second code or more digits.
_CODE = re.compile(r"(E\d{3}|V\d{2}|\d{3})(?:[.,] ?| (?=\d))?(\d{0,2})(?:[\s:,–—(-]+[A-Z](?!\d).*)?", re.ASCII | re.S)


def dotted(plain: str) -> str:
    """`0389` as `038.9`. An E code takes its dot after four characters."""
    width = 4 if plain.startswith("E") else 3
    return f"{plain[:width]}.{plain[width:]}".rstrip(".")


def spell(typed: str) -> str | None:
    """The printed form of a code or range in any usual spelling; None when it has the shape of neither.

    The shape alone is judged: whether the code exists is the tree's business.
    """
    text = unicodedata.normalize("NFKC", typed).strip().strip("'\"").upper()
    if match := _RANGE.fullmatch(text):
        return f"{match[1]}-{match[2]}"
    if match := _CODE.fullmatch(text):
        return dotted(match[1] + match[2])
    return None


def first_difference(one: str, other: str) -> int:
    """The character at which two printed codes part, as auditors count: 3 for the category, then 4 and 5."""
    (major, _, digits), (other_major, _, other_digits) = one.partition("."), other.partition(".")
    return 3 if major != other_major else 4 if digits[:1] != other_digits[:1] else 5
