"""A note as lexical terms: stems, word beginnings and two-word phrases, each with the context that it stands in."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from engine.notes import cues


class Context(IntEnum):
    PLAIN = 0
    OPENING = 1  # the first sentence, which usually says why the patient came
    NEGATED = 2
    FAMILY = 3
    PAST = 4


Term = tuple[str, int, int, Context]  # the term, and the characters that it stands on

_TOKEN = re.compile(
    r"\b(?P<age>\d{1,3})[ -]?(?:(?P<unit>day|week|month|year|yr|wk|mo)s?[ -]old|y/?o[mf]?\b|y\.o\.)"
    r"|(?P<word>\b[^\W\d_]/[^\W\d_]\b|[^\W_]+)"
    r"|(?P<stop>(?<!\b[dm]r)(?<!\bms)(?<!\bmrs)[.!?;](?=\s|$)|\n\s*\n)|[,:()]",
    re.IGNORECASE,
)
_ENDINGS = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<![sui])s|e|y)$")
_AGE_BANDS = (1, 2, 6, 12, 18, 25, 35, 45, 55, 65, 75, 85, 1000)
_BEGINNING = 5
_CUE_REACH = 14
_OPENING_WORDS = 45


@lru_cache(100_000)
def stem(word: str) -> str:
    """Crude, but the same for British and American spelling and for the usual inflections."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return _ENDINGS.sub("", plain.replace("ae", "e").replace("oe", "e").replace("our", "or"))


def terms(text: str) -> list[Term]:
    found: list[Term] = []
    usual = context = Context.OPENING
    previous, previous_start, reach, words = "", 0, 0, 0
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        if match["age"]:
            found.append((_age_band(int(match["age"]), match["unit"]), start, end, Context.PLAIN))
            continue
        if match["word"] is None:
            previous = ""
            if match["stop"]:
                reach, usual = 0, Context.PLAIN if words > 8 else usual
            continue
        word = match["word"].lower()
        words, reach = words + 1, reach - 1
        if words > _OPENING_WORDS:
            usual = Context.PLAIN
        if reach <= 0 or word in cues.TURNING:
            context = usual
        if word in cues.NEGATING:
            context, reach = Context.NEGATED, _CUE_REACH
        elif word in cues.FAMILY and context != Context.NEGATED:
            context, reach = Context.FAMILY, _CUE_REACH
        elif word in cues.PAST and context == usual and not previous.startswith(("da", "week", "month", "hor")):
            context, reach = Context.PAST, _CUE_REACH  # but "a 3-day history of" is the present illness
        if word in cues.FILLERS or (word.isdigit() and len(word) > 1):
            continue
        root = stem(word)
        found.append((root, start, end, context))
        if len(root) > _BEGINNING:
            found.append((root[:_BEGINNING] + "~", start, end, context))
        if previous:  # in either order, so that "femur fracture" meets "fracture of the femur"
            found.append(
                (f"{previous} {root}" if previous < root else f"{root} {previous}", previous_start, end, context)
            )
        previous, previous_start = root, start
    return found


def _age_band(number: int, unit: str | None) -> str:
    days = number * {"d": 1, "w": 7, "m": 30}.get((unit or "y")[0].lower(), 365)
    return "age:newborn" if days < 29 else f"age:{next(band for band in _AGE_BANDS if days < band * 365)}"
