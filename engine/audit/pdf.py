"""A report's chapters as PDF pages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab.graphics.shapes import Circle, Drawing, Line, Rect, String
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import CondPageBreak, Flowable, LongTable, Paragraph, SimpleDocTemplate, Spacer

from engine.audit.report import TARGETS, Chapter
from engine.audit.sampling import Estimate
from engine.audit.sheets import Cell, replacing
from engine.audit.summary import Bar

_MARGIN = 50
_WIDTH = A4[0] - 2 * _MARGIN - 12
_INK, _QUIET, _ACCENT, _RULE = map(HexColor, ("#1b2430", "#5b6675", "#1f66c1", "#d5dae1"))
_PLAIN, _BOLD = "Plain", "Bold"
_BODY = ParagraphStyle("body", fontName=_PLAIN, fontSize=9, leading=13, spaceAfter=5, textColor=_INK)
_TITLE = ParagraphStyle("title", _BODY, fontName=_BOLD, fontSize=19, leading=24)
_HEADING = ParagraphStyle("heading", _BODY, fontName=_BOLD, fontSize=11, spaceBefore=14, textColor=_ACCENT)
_CELL = ParagraphStyle("cell", _BODY, fontSize=7.5, leading=9.5)
_LONGEST_CELL = 1500  # a row must fit on a page


def write_pdf(chapters: Sequence[Chapter], footer: str, path: Path) -> None:
    def add_footer(canvas: Any, document: Any) -> None:
        canvas.setFont(_PLAIN, 7.5)
        canvas.setFillColor(_QUIET)
        canvas.drawString(_MARGIN + 6, 28, footer)
        canvas.drawRightString(A4[0] - _MARGIN - 6, 28, f"Page {document.page}")

    registerFont(TTFont(_PLAIN, "Vera.ttf"))
    registerFont(TTFont(_BOLD, "VeraBd.ttf"))
    story = [
        Paragraph("Clinical coding audit", _TITLE),
        *(part for chapter in chapters for part in _flowables(chapter)),
    ]
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    with replacing(path) as unfinished:
        document = SimpleDocTemplate(str(unfinished), pagesize=A4, title="Clinical coding audit", author="", **margins)
        document.build(story, onFirstPage=add_footer, onLaterPages=add_footer)


def _flowables(chapter: Chapter) -> Iterator[Flowable]:
    yield CondPageBreak(110 + 15 * len(chapter.bars))
    yield Paragraph(escape(chapter.title), _HEADING)
    yield from (Paragraph(escape(text), _CELL if text.startswith("SHA-256") else _BODY) for text in chapter.paragraphs)
    if chapter.estimate:
        yield _interval(chapter.estimate)
    if chapter.bars:
        yield _bars(chapter.bars)
    if chapter.rows:
        yield Spacer(0, 3)
        yield _table(chapter.header, chapter.rows)


def _text(cell: Cell) -> str:
    text = "" if cell is None else cell if isinstance(cell, str) else f"{cell:,}"
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> LongTable:
    texts = [[_text(cell) for cell in row] for row in rows]
    needs = [
        min(230, 12 + max(stringWidth(name, _BOLD, 7.5), *(stringWidth(row[at], _PLAIN, 7.5) for row in texts)))
        for at, name in enumerate(header)
    ]
    spare, widest = _WIDTH - sum(needs), needs.index(max(needs))
    widths = [need * _WIDTH / sum(needs) for need in needs]
    if spare < 0 and needs[widest] + spare > 90:  # wrapping the one long column is better than wrapping them all
        widths = [need + spare * (at == widest) for at, need in enumerate(needs)]

    def fitted(text: str, width: float, font: str) -> str | Paragraph:
        """Only text that must wrap becomes a paragraph, since those are slow to lay out."""
        is_short = stringWidth(text, font, 7.5) <= width - 11.9 and "\n" not in text
        return text if is_short else Paragraph(escape(text), _CELL.clone("wrapped", fontName=font))

    cells = [
        [fitted(text, width, _PLAIN if number else _BOLD) for text, width in zip(row, widths, strict=True)]
        for number, row in enumerate([header, *texts])
    ]
    style = [
        ("FONT", (0, 0), (-1, -1), _PLAIN, 7.5, 9.5),
        ("FONT", (0, 0), (-1, 0), _BOLD, 7.5, 9.5),
        ("BACKGROUND", (0, 0), (-1, 0), HexColor("#e8eef7")),
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, _RULE),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        *(("ALIGN", (at, 0), (at, -1), "RIGHT") for at, cell in enumerate(rows[0]) if at and isinstance(cell, int)),
    ]
    return LongTable(cells, widths, style=style, repeatRows=1)


def _label(x: float, y: float, text: str, anchor: str = "start") -> String:
    return String(x, y, text, fontName=_PLAIN, fontSize=7.5, fillColor=_INK, textAnchor=anchor)


def _bars(bars: Sequence[Bar]) -> Drawing:
    drawing, longest = Drawing(_WIDTH, 15 * len(bars)), max(bar.count for bar in bars)
    for at, bar in enumerate(reversed(bars)):
        length = 130 * bar.count / longest
        drawing.add(_label(0, 15 * at + 3, bar.label if len(bar.label) < 60 else bar.label[:58] + "…"))
        drawing.add(Rect(250, 15 * at + 1, length, 9, fillColor=_ACCENT, strokeColor=None))
        drawing.add(_label(255 + length, 15 * at + 3, bar.figure))
    return drawing


def _interval(estimate: Estimate) -> Drawing:
    """The accuracy and its interval on a scale, with the targets."""
    drawing, lowest = Drawing(_WIDTH, 58), min(70, int(estimate.low * 10) * 10)

    def x(share: float) -> float:
        return 15 + (_WIDTH - 30) * (100 * share - lowest) / (100 - lowest)

    drawing.add(Line(15, 16, _WIDTH - 15, 16, strokeColor=_RULE))
    for tick in range(lowest, 101, 5 if lowest >= 50 else 10):
        drawing.add(_label(x(tick / 100), 5, f"{tick}%", "middle"))
    drawing.add(
        Rect(
            x(estimate.low), 24, x(estimate.high) - x(estimate.low), 10, fillColor=HexColor("#b9d3f5"), strokeColor=None
        )
    )
    for target in TARGETS:
        drawing.add(Line(x(target), 16, x(target), 43, strokeColor=_QUIET, strokeDashArray=[2, 2]))
        drawing.add(_label(x(target), 46, "target", "middle"))
    drawing.add(Circle(x(estimate.share), 29, 4.5, fillColor=_ACCENT, strokeColor=None))
    return drawing
