"""The right-hand side: suggestions, search, the tree and the selected code."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QStackedLayout, QTabBar, QWidget

from coder_gui.code_details import CodeDetails
from coder_gui.code_tree import CodeView
from coder_gui.jobs import Jobs
from coder_gui.widgets import Label, OneLine, add_key, column, row
from engine.codebook.rules import Patient
from engine.codebook.search import search
from engine.codebook.tree import LEVEL_NAMES, LEVELS, Level, Node, codebook
from engine.model.prediction import Prediction, percent

_SUGGESTIONS = 5


class CodePanel(QWidget):
    selected = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._prediction: Prediction | None = None
        self._patient: Patient | None = None
        self._chosen: Node | None = None
        self.remark = OneLine()
        self.levels = QTabBar(drawBase=False, usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideNone)
        for _ in LEVELS:
            self.levels.addTab("")
        self.levels.setCurrentIndex(len(LEVELS) - 1)
        self.suggestions = CodeView("Suggestions", [])
        self.suggestions.setFixedHeight(_SUGGESTIONS * (self.fontMetrics().height() + 7) + 4)
        self.query = QLineEdit(
            placeholderText="Search by code or words (Ctrl+F)", clearButtonEnabled=True, maxLength=200
        )
        self.tree = CodeView("Code tree")
        self.matches = CodeView("Search results", [])
        self.no_match = Label("No code matches.", "plain")
        self.no_match.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.details = CodeDetails()
        self._pages = QStackedLayout()
        for page in (self.tree, self.matches, self.no_match):
            self._pages.addWidget(page)
        heading = row(Label("Suggestions", "heading"), self.remark, grow=self.remark)
        self.setLayout(
            column(heading, self.levels, self.suggestions, self.query, self._pages, self.details, grow=self._pages)
        )

        self.levels.currentChanged.connect(lambda: self._arrange(self.suggestions))
        self.query.textChanged.connect(self._search)
        self.query.returnPressed.connect(self._leave_search)
        self.matches.activated.connect(self._leave_search)
        for view in self._views:
            view.chosen.connect(lambda node, view=view: self.choose(node, view))
        for widget, key, action in (
            (self.query, "Down", self._step_into_codes),
            (self.query, "Escape", self.query.clear),
            (self.matches, "Escape", self._leave_search),
        ):
            add_key(widget, key, action)
        self.show_prediction(None, None, None)

    @property
    def node(self) -> Node | None:
        """The selected code: the user's choice, or else the model's."""
        return self._chosen or (self._prediction.best_under(None) if self._prediction else None)

    def show_prediction(
        self, prediction: Prediction | None, recorded: Node | None, patient: Patient | None, afresh: bool = False
    ) -> None:
        """`afresh` is for another note: what the user had selected and opened no longer applies."""
        self._prediction = prediction if prediction and not prediction.abstained else None
        self._patient = patient
        if afresh:
            self._chosen = None
        for view in self._views:
            view.codes.prediction, view.codes.patient = self._prediction, patient
            view.codes.recorded_path = codebook().path(recorded) if recorded else []
        for tab, level in enumerate(LEVELS):
            best = [f"{node.code}  {percent(p)}" for node, p in self._top(level, 1)]
            self.levels.setTabText(tab, f"{LEVEL_NAMES[level].capitalize()}\n{best[0] if best else '–'}")
        self._arrange(*self._views, afresh=afresh)

    def set_order(self, sort_by_code: bool, hide_unlikely: bool) -> None:
        self.tree.codes.sort_by_code, self.tree.codes.hide_unlikely = sort_by_code, hide_unlikely
        self._arrange(self.tree)

    def choose(self, node: Node, source: CodeView | None = None) -> None:
        self._chosen = node
        self._arrange(*(view for view in self._views if view is not source))

    def next_level(self) -> None:
        self.levels.setCurrentIndex((self.levels.currentIndex() + 1) % len(LEVELS))

    def start_search(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    @property
    def _views(self) -> tuple[CodeView, ...]:
        return self.suggestions, self.tree, self.matches

    def _top(self, level: Level, count: int) -> list[tuple[Node, float]]:
        return self._prediction.top(level, count) if self._prediction else []

    def _arrange(self, *views: CodeView, afresh: bool = False) -> None:
        if self.suggestions in views:
            self.suggestions.codes.listed = [
                node for node, _ in self._top(LEVELS[self.levels.currentIndex()], _SUGGESTIONS)
            ]
        for view in views:
            view.arrange(self.node, afresh)
        self.details.show_code(self.node, self._patient)
        self.selected.emit()

    def _search(self, query: str) -> None:
        if query.strip():
            self._jobs.start("search", lambda: search(query), self._show_matches)
        else:
            self._jobs.drop("search")
            self._pages.setCurrentWidget(self.tree)

    def _show_matches(self, nodes: list[Node]) -> None:
        self.matches.codes.listed = nodes
        self._pages.setCurrentWidget(self.matches if nodes else self.no_match)
        if nodes:
            self.choose(nodes[0])

    def _step_into_codes(self) -> None:
        (self.matches if self.matches.isVisible() else self.tree).setFocus()

    def _leave_search(self) -> None:
        self.query.clear()
        self.tree.setFocus()
        self.tree.scrollTo(self.tree.currentIndex(), CodeView.ScrollHint.PositionAtCenter)
