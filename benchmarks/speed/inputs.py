"""Inputs of any size and kind, made from a table of real notes."""

import csv
import gzip
import itertools
from collections.abc import Iterator
from pathlib import Path

PASSPHRASE = "a benchmark's passphrase"


class Inputs:
    def __init__(self, table: Path, folder: Path) -> None:
        self.folder = folder
        with table.open(encoding="utf-8", newline="") as file:
            self._rows = list(csv.DictReader(file))

    def notes(self, count: int) -> Iterator[tuple[str, str, str]]:
        """Each one's id, text and code. The table starts again when it runs out."""
        for number, row in zip(range(count), itertools.cycle(self._rows)):
            yield f"E{number}", row["text"], row["code"]

    def history(self, words: int) -> str:
        """Without colons, so that no heading cuts it short, and without what XML or RTF would have to escape."""
        text = " ".join(row["text"] for row in self._rows).translate(dict.fromkeys(map(ord, ":<>&{}\\"), " "))
        return " ".join(text.split()[:words])

    def table(self, count: int, ending: str = "csv") -> Path:
        path, rows = self.folder / f"{count}.{ending}", itertools.chain([("id", "text", "code")], self.notes(count))
        if ending == "xlsx":
            from xlsxwriter import Workbook

            with Workbook(path) as book:
                sheet = book.add_worksheet()
                for number, (key, text, code) in enumerate(rows):
                    # A workbook stores equal texts once, which real notes would not allow.
                    sheet.write_row(number, 0, (key, f"{text} {key}" if number else text, code))
        else:
            with (gzip.open if ending.endswith("gz") else open)(path, "wt", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
        return path

    def documents(self, words: int) -> list[Path]:
        import docx
        from reportlab.platypus import Paragraph, SimpleDocTemplate

        text, stem = self.history(words), self.folder / f"{words}-words"
        section = f"<ClinicalDocument><section><text>{text}</text></section></ClinicalDocument>"
        for ending, content in (("txt", text), ("rtf", f"{{\\rtf1 {text}}}"), ("xml", section)):
            stem.with_suffix(f".{ending}").write_text(content, encoding="utf-8")
        document = docx.Document()
        document.add_paragraph(text)
        document.save(f"{stem}.docx")
        SimpleDocTemplate(f"{stem}.pdf").build([Paragraph(sentence) for sentence in text.split(". ")])
        return sorted(self.folder.glob(f"{stem.name}.*"))
