"""Reading a whole column of recorded codes, which shows what no one value can: a spreadsheet's damage, or ICD-10."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from engine.codebook.rules import complete_until
from engine.codebook.spelling import dotted
from engine.codebook.tree import Node, codebook

_NUMBER = re.compile(r"(\d{1,5})(?:[.,](\d{0,2}))?", re.ASCII)
_DOTTED = re.compile(r"[VE]?\d+[.,]\d+", re.ASCII)
_UNDOTTED = re.compile(r"\d{4,5}|V\d{3,4}|E\d{4}", re.ASCII)
_ICD10 = re.compile(r"[A-Z]\d[\dA-Z][.,]?[\dA-Z]{0,4}(?:[\s:].*)?", re.ASCII | re.S)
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


NO_CODE = CodeReading(None, "No code is recorded.", True)
ICD10 = CodeReading(None, "The code is ICD-10, and only ICD-9-CM is audited.", True)


class CodeColumn:
    def __init__(self, values: Iterable[str]) -> None:
        texts = set(map(_bare, set(values))) - {""}
        numbers = set(filter(_NUMBER.fullmatch, texts))
        # pandas writes an undotted column as 4280.0 and 389.0, where the ".0" is no part of any code.
        self._is_floats = all(text.endswith(".0") for text in numbers) and any(len(text) > 5 for text in numbers)
        if self._is_floats:
            texts, numbers = set(map(self._text, texts)), set(map(self._text, numbers))
        has_dotted, has_undotted = any(map(_DOTTED.fullmatch, texts)), any(map(_UNDOTTED.fullmatch, texts))
        self._may_be_dotted, self._may_be_undotted = has_dotted or not has_undotted, has_undotted or not has_dotted
        self.is_damaged = self._is_floats or self._shows_damage(numbers)
        icd10 = sum(bool(_ICD10.fullmatch(text)) and text[0] not in "VE" for text in texts)
        self._has_icd10, self._is_icd10 = icd10 > 0, icd10 > len(numbers)
        self._known = lru_cache(100_000, typed=True)(self._read)  # equal values differ as number and as text

    def read(self, value: str, date: str = "") -> CodeReading:
        """The episode's `date`, if known, tells 276.50 without its zero from 276.5, which was whole until 2005."""
        reading, until = self._known(value)
        if until and date < until:
            assert reading.node
            return _ambiguous(self._text(value), [codebook().nodes[reading.node.parent], reading.node])
        return reading

    def _read(self, value: str) -> tuple[CodeReading, str | None]:
        """The reading, and for a restored one the day until which the value was a complete code as it stands."""
        text = self._text(value)
        node = codebook().find(text)
        if self.is_damaged or isinstance(value, Numeric):
            readings = self._readings(text)
            if len(readings) > 1:
                return _ambiguous(text, readings), None
            if readings and readings[0] != node:
                restored = CodeReading(readings[0], f"Read as {readings[0].code}: a spreadsheet has changed its zeros.")
                return restored, complete_until(node) if node and readings[0].parent == node.number else None
        return self._as_it_stands(text, node), None

    def _as_it_stands(self, text: str, node: Node | None) -> CodeReading:
        if not text:
            return NO_CODE
        if _ICD10.fullmatch(text) and self._may_be_icd10(text, node):
            return CodeReading(None, "The code may be ICD-10, as others in its column are.", True) if node else ICD10
        if node is None and _PROCEDURE.fullmatch(text):
            or_else = "".join(f", or {reading.code} with its zeros dropped" for reading in self._readings(text))
            return CodeReading(None, f"The code reads as a procedure code{or_else}.", True)
        return CodeReading(None if node is None or node.is_group else node)

    def _text(self, value: str) -> str:
        return _bare(value).removesuffix(".0") if self._is_floats else _bare(value)

    def _shows_damage(self, numbers: set[str]) -> bool:
        nodes = {text: codebook().find(text) for text in numbers}
        complete = {text for text, node in nodes.items() if node and (node.billable or complete_until(node))}
        intact = sum(
            text[0] == "0" or (text in complete and text[-1] == "0" and not text.isdigit()) for text in numbers
        )
        mendable = [nodes[text] for text in numbers - complete if self._readings(text)]
        return mendable.count(None) > intact or (not intact and len(mendable) >= _HINTS_OF_DAMAGE)

    def _may_be_icd10(self, text: str, node: Node | None) -> bool:
        if text[0] not in "VE":
            return True
        if node is None:
            return self._has_icd10 or (text[0] == "E" and text[3:4] == ".")
        # ICD-10 has its dot after three characters, and its V codes are causes, which are not principal codes.
        return self._is_icd10 if text[0] == "V" else self._has_icd10 and "." not in text

    def _readings(self, text: str) -> list[Node]:
        """The billable codes that a spreadsheet would have turned into this number."""
        if not (match := _NUMBER.fullmatch(text)):
            return []
        book, whole, decimals = codebook(), match[1], match[2] or ""
        codes = set()
        if len(whole) <= 3 and (decimals or self._may_be_dotted):
            codes |= {dotted(whole.zfill(3) + decimals.rstrip("0").ljust(width, "0")) for width in range(3)}
        if not decimals and (len(whole) > 3 or self._may_be_undotted):
            codes |= {dotted(whole.zfill(width)) for width in range(3, 6)}
        return [book[code] for code in sorted(codes) if code in book and book[code].billable]


def _ambiguous(text: str, readings: list[Node]) -> CodeReading:
    codes = " or ".join(reading.code for reading in readings)
    return CodeReading(None, f"A spreadsheet has dropped zeros from this column: {text} may be {codes}.", True)


def _bare(value: str) -> str:
    """Without the marks that keep a cell text in a spreadsheet, and empty where the cell says that it is."""
    text = value.strip().removeprefix("=").strip("'\" ").upper()
    return "" if text in ("NA", "NONE", "-") else text
