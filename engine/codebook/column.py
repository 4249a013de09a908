"""Reading a whole column of recorded codes, which shows what no single value can: a spreadsheet's damage, or ICD-10."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from engine.codebook.spelling import dotted
from engine.codebook.tree import Node, codebook

_NUMBER = re.compile(r"(\d{1,5})(?:[.,](\d{0,2}))?", re.ASCII)
_ICD10 = re.compile(r"[A-Z]\d[\dA-Z]\.?[\dA-Z]{0,4}(?:\s.*)?", re.ASCII | re.S)
_PROCEDURE = re.compile(r"\d\d[.,]\d\d?(?:\s.*)?|\d[\dA-Z]{6}", re.ASCII | re.S)
_HINTS_OF_DAMAGE = 3  # different incomplete codes that zeros would complete; one or two may be a coder's slips


class Numeric(str):
    """A cell that a workbook held as a number, and that has therefore lost any outer zeros."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class CodeReading:
    node: Node | None
    remark: str = ""  # what was restored, or why the value cannot be judged
    is_unreadable: bool = False  # no finding is possible; without this, a missing node is simply an invalid code


class CodeColumn:
    def __init__(self, values: Iterable[str]) -> None:
        """`values` are the distinct values of the column."""
        self._book = codebook()
        texts = {_bare(value) for value in values} - {""}
        numbers = {text: match for text in texts if (match := _NUMBER.fullmatch(text))}
        self._has_dots = any(match[2] for match in numbers.values())
        intact = sum(text[0] == "0" or (match[2] or "").endswith("0") for text, match in numbers.items())
        mendable = [
            found
            for text in numbers
            if not ((found := self._book.find(text)) and found.billable) and self._readings(text)
        ]
        broken = mendable.count(None)
        self.is_damaged = broken > intact or (not intact and len(mendable) >= _HINTS_OF_DAMAGE)
        icd10 = sum(bool(_ICD10.fullmatch(text)) and text[0] not in "VE" for text in texts)
        self._has_icd10, self._is_icd10 = icd10 > 0, icd10 > len(numbers)

    def read(self, value: str) -> CodeReading:
        text = _bare(value)
        node = self._book.find(text)
        if not text:
            return CodeReading(None, "No code is recorded.", True)
        if _NUMBER.fullmatch(text) and (self.is_damaged or isinstance(value, Numeric)):
            readings = self._readings(text)
            if len(readings) > 1:
                codes = " or ".join(reading.code for reading in readings)
                return CodeReading(
                    None, f"A spreadsheet has dropped zeros from this column: {text} may be {codes}.", True
                )
            if readings and readings[0] != node:
                return CodeReading(readings[0], f"Read as {readings[0].code}: a spreadsheet has dropped its zeros.")
        if _ICD10.fullmatch(text) and self._may_be_icd10(text, node):
            is_or_may = "may be" if node else "is"
            return CodeReading(None, f"The code {is_or_may} ICD-10, and only ICD-9-CM is audited.", True)
        if node is None and _PROCEDURE.fullmatch(text):
            readings = self._readings(text) if _NUMBER.fullmatch(text) else []
            or_else = "".join(f", or {reading.code} with its zeros dropped" for reading in readings)
            return CodeReading(None, f"The code reads as a procedure code{or_else}.", True)
        return CodeReading(None if node is None or node.is_group else node)

    def _may_be_icd10(self, text: str, node: Node | None) -> bool:
        if text[0] not in "VE":
            return True
        if node is None:
            return self._has_icd10 or (text[0] == "E" and text[3:4] == ".")
        # ICD-10 has its dot after three characters, and its V codes are causes, which are not principal codes.
        return self._is_icd10 if text[0] == "V" else self._has_icd10 and "." not in text

    def _readings(self, text: str) -> list[Node]:
        """The billable codes that a spreadsheet would have turned into this number."""
        match = _NUMBER.fullmatch(text)
        assert match
        whole, decimals = match[1], match[2] or ""
        codes = set()
        if len(whole) <= 3 and (self._has_dots or decimals):
            codes |= {dotted(whole.zfill(3) + decimals.ljust(width, "0")) for width in range(3)}
        elif not decimals:
            codes |= {dotted(whole.zfill(width)) for width in range(3, 6)}
        return [self._book[code] for code in sorted(codes) if code in self._book and self._book[code].billable]


def _bare(value: str) -> str:
    """Without the marks that keep a cell text in a spreadsheet, or the `.0` that pandas gives an undotted code."""
    return re.sub(r"^(\d{4,5})\.0$", r"\1", value.strip().removeprefix("=").strip("'\" ").upper())
