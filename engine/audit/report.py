"""An audit's report, as a PDF or a workbook."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from engine import VERSION
from engine.audit.audit import Audit
from engine.audit.chapters import TITLE, Chapter, report_chapters
from engine.audit.sheets import Sheet, write_xlsx
from engine.errors import InputError

SUFFIXES = (".pdf", ".xlsx")


def write_report(audit: Audit, path: Path, is_identified: bool = False) -> None:
    """By default a report has running numbers for ids, and no comments, which may quote a note. It never has a note."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} must end in .pdf or .xlsx.")
    chapters = report_chapters(audit, is_identified)
    holds = "holds patient identifiers" if is_identified else "holds no note text or patient identifiers"
    footer = f"{date.today()} · HoPI Coder {VERSION} · {holds}"
    if path.suffix.lower() == ".pdf":
        from engine.audit.pdf import write_pdf

        write_pdf(chapters, footer, path)
    else:
        write_xlsx(_sheets(chapters, footer), path)


def _sheets(chapters: Sequence[Chapter], footer: str) -> Iterator[Sheet]:
    prose = [line for each in chapters if each.paragraphs for line in ("", each.title.upper(), *each.paragraphs)]
    yield Sheet("Report", [TITLE], [[line] for line in (footer, *prose)])
    for chapter in chapters:
        bars = [(bar.label, bar.count, bar.out_of)[: len(chapter.header)] for bar in chapter.bars]
        if rows := chapter.rows or bars:
            yield Sheet(chapter.title, chapter.header, rows)
