"""Finding the history of present illness in a whole report."""

import re
from dataclasses import dataclass
from itertools import islice

from engine.notes import headings

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Section:
    span: Span
    heading: str | None  # None when no heading was found, and the span is the whole text


def _words(pattern: str) -> str:
    return "(?i:" + pattern.replace(" ", r"[^\S\r\n]{1,3}") + ")"


_GAP = r"[^\S\r\n]{0,40}"
_LINE = rf"(?:^|(?<=\r)){_GAP}(?:[#*=_•-]{{1,4}}{_GAP}|\d{{1,2}}[.)]{_GAP})?"
_COLON = rf"[*_]{{0,2}}{_GAP}:[*_]{{0,2}}"
_CLOSE = rf"(?:{_COLON}|[*_=]{{0,4}}{_GAP}(?=\r|$)|{_GAP}[-–—](?=\s)|\t)"
_SENTENCE = r"(?<=[.!?)])\s{0,3},?\s{0,3}"
_CAPITALS = r"[A-Z][A-Z/&,'()-]{1,50}(?: [A-Z/&,'()#\d-]{1,50}){0,7}"

_STARTS = [
    re.compile(rf"{_LINE}(?P<a>{strong}){_CLOSE}|\b(?P<b>{strong}){_COLON}|\b(?=HISTORY OF)(?P<c>{strong})\s", re.M)
    for strong in [_words(headings.HOPI[0])]
] + [
    # "History" also ends "family history", so within a line it must open a sentence or be a run of capitals itself.
    re.compile(
        rf"{_LINE}(?P<a>{weak}){_CLOSE}|{_SENTENCE}(?=[A-Z])(?P<b>{weak}){_COLON}"
        rf"|(?<=[a-z\d] )(?=[A-Z]{{2}})(?P<c>{weak}){_COLON}",
        re.M,
    )
    for weak in map(_words, headings.HOPI[1:])
]
_KNOWN_ON_LINE = rf"{_LINE}{_words(headings.FOLLOWING + '|' + headings.FOLLOWING_ON_NEW_LINE)}{_CLOSE}"
_KNOWN_IN_LINE = rf"\b(?=[A-Z]){_words(headings.FOLLOWING)}{_COLON}"
_NOT_INNER = rf"(?!{_words(headings.INNER)}{_GAP}:)"
_UNKNOWN_ON_LINE = rf"{_LINE}{_NOT_INNER}{_CAPITALS}{_COLON}"
_UNKNOWN_IN_LINE = rf"{_SENTENCE}{_NOT_INNER}(?=[A-Z /]{{3}}){_CAPITALS}{_COLON}"
_UNKNOWN_TITLE = rf"(?:\n\r?){{2}}{_NOT_INNER}[A-Z][a-z]{{2,30}}(?:[ /](?:[A-Z][a-z]{{1,30}}|of|on|and)){{0,5}}:"
_REST_OF_LINE = re.compile(rf"{_GAP}\r?$", re.M)
_MOST_EMPTY = 5  # headings with nothing under them; each may cost a search of the whole text


def find_hopi(text: str) -> Section:
    for pattern in _STARTS:
        for match in islice(pattern.finditer(text), _MOST_EMPTY):
            heading = match["a"] or match["b"] or match["c"]
            span = trimmed(text, (match.end(), _end(text, match.end(), heading)))
            if any(map(str.isalpha, text[span[0] : span[1]])):
                return Section(span, heading)
    return Section(trimmed(text, (0, len(text))), None)


def trimmed(text: str, span: Span) -> Span:
    part = text[span[0] : span[1]]
    start = span[0] + len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def _end(text: str, start: int, heading: str) -> int:
    """An unknown heading ends the section only if it is set like the one that opened it.

    A report whose later headings open lines has kept its line breaks; there, "PMH:" in a line is part of the story.
    """
    alone = _REST_OF_LINE.pattern if _REST_OF_LINE.match(text, start) else ""
    unknown = _UNKNOWN_ON_LINE if heading.isupper() else _UNKNOWN_TITLE + alone
    match = re.compile(f"{_KNOWN_ON_LINE}|{unknown}", re.M).search(text, start)
    if match is None:
        in_line = f"{_KNOWN_IN_LINE}|{_UNKNOWN_IN_LINE}" if heading.isupper() else _KNOWN_IN_LINE
        match = re.compile(in_line).search(text, start)
    return match.start() if match else len(text)
