"""The selected code: its path, whether it can be billed, and its ICD-10-CM equivalents."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from coder_gui.theme import colours
from engine.codebook.icd10 import equivalents
from engine.codebook.rules import Patient, failed_edits
from engine.codebook.tree import Node, codebook

_MOST_EQUIVALENTS = 30


class CodeDetails(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setPlaceholderText("Select a code to see its path and ICD-10-CM equivalents.")
        self.setAccessibleName("Selected code")
        self.document().setDocumentMargin(7)
        self.setFixedHeight(self.fontMetrics().height() * 6 + 14)

    def show_code(self, node: Node | None, patient: Patient | None) -> None:
        if node is None:
            self.clear()
            return
        c = colours()
        path = " › ".join(step.code for step in codebook().path(node))
        kind = (
            "Billable" if node.billable else "A group of codes" if node.is_group else "Not billable: needs more digits"
        )
        lines = [f"<b>{node.code}</b> {escape(node.title)}", f"<span style='color:{c.quiet}'>{path} · {kind}</span>"]
        if node.billable:
            lines += [f"<span style='color:{c.warning}'>{escape(e.reason)}</span>" for e in failed_edits(node, patient)]
            found = equivalents(node)
            lines += [
                f"ICD-10-CM <b>{each.code}</b> {escape(each.title)} <span style='color:{c.quiet}'>({each.match})</span>"
                for each in found[:_MOST_EQUIVALENTS]
            ] or ["No ICD-10-CM equivalent."]
            if len(found) > _MOST_EQUIVALENTS:
                lines.append(f"and {len(found) - _MOST_EQUIVALENTS} more.")
        self.setHtml("<br>".join(lines))
