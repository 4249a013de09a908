"""A column of dates in ISO form. Whether 01/02/2014 is in January or February is judged by the whole column."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

DateOrder = Literal["dmy", "mdy"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_APART = r"(?:(?:st|nd|rd|th)?[-/. ,]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d))"
_PARTS = re.compile(rf"(\d{{1,4}}|[a-z]{{3,9}}){_APART}(\d\d?|[a-z]{{3,9}}){_APART}(\d{{1,4}})(?!\d)", re.ASCII)
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)", re.ASCII)
_SERIAL = re.compile(r"([2-5]\d{4})(?:[.,]\d+)?", re.ASCII)  # a spreadsheet's count of days, from 1954 to 2064


def read_dates(values: Iterable[str], order: DateOrder | None) -> tuple[dict[str, str], str | None]:
    """Each value as an ISO date, or empty; and a notice when some had to be left out."""
    readings = {value: {"dmy": _iso(value, "dmy"), "mdy": _iso(value, "mdy")} for value in set(values)}
    fits = [
        each for each in ("dmy", "mdy") if all(found[each] or not any(found.values()) for found in readings.values())
    ]
    chosen = order or (fits[0] if len(fits) == 1 else None)
    dates = {
        value: found[chosen] if chosen else found["dmy"] if found["dmy"] == found["mdy"] else ""
        for value, found in readings.items()
    }
    lost = [value for value in dates if value.strip() and not dates[value]]
    if not lost:
        return dates, None
    if chosen is None and any(any(readings[value].values()) for value in lost):
        return dates, "Dates were left out: the column does not show whether day or month is first. Say it (--dates)."
    return dates, f"{len(lost):,} different values in the date column are not dates, and were left out."


def _iso(value: str, order: str) -> str:
    text = value.strip().lower()
    if match := _SERIAL.fullmatch(text):
        return (date(1899, 12, 30) + timedelta(int(match[1]))).isoformat()
    if not (match := _COMPACT.match(text) or _PARTS.match(text)):
        return ""
    first, second, third = match.groups()
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    try:
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        century = {2: 1900 if int(year) >= 70 else 2000, 4: 0}[len(year)]
        return date(century + int(year), number, int(day)).isoformat()
    except (ValueError, KeyError):
        return ""
