"""The note, with the scored span and the evidence marked."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from coder_gui.theme import colours, tint
from engine.model.evidence import Clue
from engine.notes.documents import MAX_NOTE_CHARACTERS
from engine.notes.section import Span


class NoteEditor(QPlainTextEdit):
    file_dropped = Signal(Path)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName("Note")
        self.set_read_only(False)
        self.document().setDocumentMargin(10)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() + 1.5)
        self.setFont(font)
        self._chosen: QTextCursor | None = None  # a cursor follows its text through later edits

    @property
    def chosen_span(self) -> Span | None:
        """The part that the coder has chosen to score, if any."""
        if self._chosen is None or not self._chosen.hasSelection():
            return None
        units = self.toPlainText().encode("utf-16-le", "surrogatepass")
        start, end = (
            len(units[: 2 * position].decode("utf-16-le", "surrogatepass"))
            for position in (self._chosen.selectionStart(), self._chosen.selectionEnd())
        )
        return start, end

    def set_read_only(self, is_read_only: bool) -> None:
        """An episode's note cannot be changed, but a part of it can still be selected by keyboard."""
        self.setReadOnly(is_read_only)
        self.setTextInteractionFlags(self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard)
        invitation = "Paste or type a history of present illness, or drop a whole report here."
        self.setPlaceholderText("This episode has no note." if is_read_only else invitation)

    def choose_selection(self) -> None:
        """Score what is selected; with nothing selected, go back to finding the history."""
        self._chosen = cursor = self.textCursor()
        plain = QTextCursor(cursor)
        plain.clearSelection()
        self.setTextCursor(plain)

    def replace_note(self, text: str, can_undo: bool = True) -> None:
        self._chosen = None
        self.setExtraSelections([])
        if can_undo:
            self.selectAll()
            self.insertPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.Start)
        else:
            self.setPlainText(text)

    def mark(self, span: Span | None, clues: Sequence[Clue] = ()) -> None:
        """Text outside `span` is dimmed. Evidence differs in its underline as well as in its colour."""
        c, text, marks = colours(), self.toPlainText(), []
        if span and text[span[0] : span[1]] != text.strip():
            outside, inside = QTextCharFormat(), QTextCharFormat()
            outside.setForeground(QColor(c.quiet))
            inside.setBackground(tint(c.accent, 0.08))
            marks += [((0, span[0]), outside), (span, inside), ((span[1], len(text)), outside)]
        for clue in clues:
            colour, styles, form = (
                c.supports if clue.strength > 0 else c.warning,
                QTextCharFormat.UnderlineStyle,
                QTextCharFormat(),
            )
            form.setBackground(tint(colour, 0.1 + 0.28 * abs(clue.strength)))
            form.setUnderlineColor(QColor(colour))
            form.setUnderlineStyle(styles.SingleUnderline if clue.strength > 0 else styles.WaveUnderline)
            marks.append((clue.span, form))
        selections = []
        for place, form in marks:
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = self._cursor(text, place), form
            selections.append(selection)
        self.setExtraSelections(selections)

    def reveal(self, span: Span) -> None:
        self.setTextCursor(self._cursor(self.toPlainText(), (span[0], span[0])))
        if self.cursorRect().top() > self.viewport().height() // 2:
            self.centerCursor()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() or source.hasUrls()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if files := [url.toLocalFile() for url in source.urls() if url.isLocalFile()]:
            self.file_dropped.emit(Path(files[0]))
        elif len(source.text()) + len(self.toPlainText()) - len(self.textCursor().selectedText()) > MAX_NOTE_CHARACTERS:
            self.refused.emit(f"The text is longer than {MAX_NOTE_CHARACTERS:,} characters, the limit for a note.")
        else:
            self.insertPlainText(source.text())

    def _cursor(self, text: str, span: Span) -> QTextCursor:
        start, end = (len(text[:at].encode("utf-16-le", "surrogatepass")) // 2 for at in span)  # Qt counts UTF-16 units
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor
