"""A report's chapters as PDF pages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any
from xml.sax.saxutils import escape

from reportlab.graphics.shapes import Circle, Drawing, Line, Rect, String
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import CondPageBreak, Flowable, LongTable, Paragraph, SimpleDocTemplate, Spacer

from engine.audit.chapters import COMMENT, TARGETS, TITLE, Chapter
from engine.audit.sampling import Estimate
from engine.audit.sheets import Cell
from engine.audit.summary import Bar
from engine.saving import replacing

_MARGIN = 50
_WIDTH = A4[0] - 2 * _MARGIN - 12
_INK, _QUIET, _ACCENT, _RULE = map(HexColor, ("#1b2430", "#5b6675", "#1f66c1", "#d5dae1"))
_PADDING = 8
_PLAIN, _BOLD = "Plain", "Bold"
_BODY = ParagraphStyle("body", fontName=_PLAIN, fontSize=9, leading=13, spaceAfter=5, textColor=_INK)
_TITLE = ParagraphStyle("title", _BODY, fontName=_BOLD, fontSize=19, leading=24)
_HEADING = ParagraphStyle("heading", _BODY, fontName=_BOLD, fontSize=11, spaceBefore=14, textColor=_ACCENT)
_LEAD = ParagraphStyle("lead", _BODY, fontSize=10, leading=15)
_CELL = ParagraphStyle("cell", _BODY, fontSize=7.5, leading=9.5)
_ASIDE = ParagraphStyle("aside", _CELL, textColor=_QUIET)
_LONGEST_CELL, _LONGEST_COMMENT = 200, 3000  # a row must fit on a page


def write_pdf(chapters: Sequence[Chapter], footer: str, path: Path) -> None:
    def add_footer(canvas: Any, document: Any) -> None:
        canvas.setFont(_PLAIN, 7.5)
        canvas.setFillColor(_QUIET)
        canvas.drawString(_MARGIN + 6, 28, footer)
        canvas.drawRightString(A4[0] - _MARGIN - 6, 28, f"Page {document.page}")

    registerFont(TTFont(_PLAIN, "Vera.ttf"))
    registerFont(TTFont(_BOLD, "VeraBd.ttf"))
    story = [
        Paragraph(TITLE, _TITLE),
        *(part for chapter in chapters for part in _flowables(chapter)),
    ]
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    with replacing(path) as unfinished:
        document = SimpleDocTemplate(str(unfinished), pagesize=A4, title=TITLE, author="", **margins)
        document.build(story, onFirstPage=add_footer, onLaterPages=add_footer)


def _flowables(chapter: Chapter) -> Iterator[Flowable]:
    yield CondPageBreak(110 + 15 * len(chapter.bars))
    yield Paragraph(escape(chapter.title), _HEADING)
    for at, text in enumerate(chapter.paragraphs):
        style = _LEAD if chapter.estimate and not at else _CELL if text.startswith("SHA-256") else _BODY
        yield Paragraph(escape(text), style)
    if chapter.estimate:
        yield _interval(chapter.estimate)
    if chapter.bars:
        yield Paragraph(escape(chapter.header[0]), _ASIDE)
        yield _bars(chapter.bars)
    if chapter.rows:
        yield Spacer(0, 3)
        yield _table(chapter.header, chapter.rows)


def _text(cell: Cell, longest: int = _LONGEST_CELL) -> str:
    text = "" if cell is None else cell if isinstance(cell, str) else f"{cell:,}"
    return text if len(text) <= longest else text[:longest] + "…"


def _table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> LongTable:
    """A comment gets a line of its own under its row, where a column would be one word wide."""
    comments = [_text(row[-1], _LONGEST_COMMENT) if header[-1] == COMMENT else "" for row in rows]
    header = [name for name in header if name != COMMENT]
    texts = [[_text(cell) for cell in row[: len(header)]] for row in rows]
    widths = _widths(header, texts)
    figures = [at for at, name in enumerate(header) if at and (isinstance(rows[0][at], int) or "%" in name)]

    def fitted(text: str, column: int, font: str) -> str | Paragraph:
        """Only text that must wrap becomes a paragraph, since those are slow to lay out."""
        if stringWidth(text, font, 7.5) <= widths[column] - _PADDING + 0.1 and "\n" not in text:
            return text
        return Paragraph(escape(text), _CELL.clone("wrapped", fontName=font, alignment=TA_RIGHT * (column in figures)))

    cells = [[fitted(name, at, _BOLD) for at, name in enumerate(header)]]
    spans: list[tuple] = []
    for row, comment in zip(texts, comments, strict=True):
        cells.append([fitted(text, at, _PLAIN) for at, text in enumerate(row)])
        if comment:
            spans.append(("SPAN", (1, len(cells)), (-1, len(cells))))
            cells.append(["", Paragraph(escape(comment), _ASIDE), *[""] * (len(header) - 2)])
    style = [
        ("FONT", (0, 0), (-1, -1), _PLAIN, 7.5, 9.5),
        ("FONT", (0, 0), (-1, 0), _BOLD, 7.5, 9.5),
        ("BACKGROUND", (0, 0), (-1, 0), HexColor("#e8eef7")),
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, _RULE),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LEFTPADDING", (0, 0), (-1, -1), _PADDING / 2),
        ("RIGHTPADDING", (0, 0), (-1, -1), _PADDING / 2),
        *(("ALIGN", (at, 0), (at, -1), "RIGHT") for at in figures),
        *spans,
    ]
    return LongTable(cells, widths, style=style, repeatRows=1)


def _widths(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[float]:
    """Short columns get what they need, and the long ones share the rest and wrap. A heading may wrap too."""
    headings = [max(stringWidth(word, _BOLD, 7.5) for word in name.split()) for name in header]
    cells = [max(stringWidth(text, _PLAIN, 7.5) for text in column) for column in zip(*rows, strict=True)]
    needs = [_PADDING + max(both) for both in zip(headings, cells, strict=True)]
    widths, left = list(needs), _WIDTH
    for rank, at in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[at] = min(needs[at], left / (len(needs) - rank))
        left -= widths[at]
    return [width + left / len(widths) for width in widths]


def _label(x: float, y: float, text: str, anchor: str = "start") -> String:
    return String(x, y, text, fontName=_PLAIN, fontSize=7.5, fillColor=_INK, textAnchor=anchor)


def _bars(bars: Sequence[Bar]) -> Drawing:
    drawing, longest = Drawing(_WIDTH, 15 * len(bars)), max(bar.count for bar in bars)
    for at, bar in enumerate(reversed(bars)):
        length = 85 * bar.count / longest
        drawing.add(_label(0, 15 * at + 3, shorten(bar.label, 68, placeholder="…")))
        drawing.add(Rect(290, 15 * at + 1, length, 9, fillColor=_ACCENT, strokeColor=None))
        drawing.add(_label(295 + length, 15 * at + 3, bar.figure))
    return drawing


def _interval(estimate: Estimate) -> Drawing:
    """The accuracy and its interval on a scale, with the targets."""
    drawing, lowest = Drawing(_WIDTH, 58), min(70, int(estimate.low * 10) * 10)

    def x(share: float) -> float:
        return 15 + (_WIDTH - 30) * (100 * share - lowest) / (100 - lowest)

    drawing.add(Line(15, 16, _WIDTH - 15, 16, strokeColor=_RULE))
    for tick in range(lowest, 101, 5 if lowest >= 50 else 10):
        drawing.add(_label(x(tick / 100), 5, f"{tick}%", "middle"))
    low, high = x(estimate.low), x(estimate.high)
    drawing.add(Rect(low, 24, high - low, 10, fillColor=HexColor("#b9d3f5"), strokeColor=None))
    for target in TARGETS:
        drawing.add(Line(x(target), 16, x(target), 43, strokeColor=_QUIET, strokeDashArray=[2, 2]))
        drawing.add(_label(x(target), 46, f"{target:.0%} target", "middle"))
    drawing.add(Circle(x(estimate.share), 29, 4.5, fillColor=_ACCENT, strokeColor=None))
    return drawing
