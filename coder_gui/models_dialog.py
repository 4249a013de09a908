"""Listing, switching, importing and exporting models."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QListWidget

from coder_gui.dialogs import Dialog
from coder_gui.widgets import button, given
from engine.model.file import Card
from engine.model.library import keep, known_models
from engine.model.model import Model
from engine.paths import default_model

if TYPE_CHECKING:
    from coder_gui.window import Window

MODEL_FILTER = "HoPI Coder models (*.hopi)"


class ModelsDialog(Dialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "Models", "Use", width=700)
        self._window = window
        self._models: list[tuple[Path, Card]] = []
        self.models = given(QListWidget(), spacing=3)
        self.models.itemDoubleClicked.connect(self.proceed)
        self.form.addRow(self.models)
        self.buttons.insertWidget(0, button("&Import…", self._ask_to_import))
        self.buttons.insertWidget(1, button("&Export…", self._ask_to_export))
        self._list()

    def proceed(self) -> None:
        if self._models:
            path = self._models[self.models.currentRow()][0]
            self._window.open_model(None if path == default_model() else path)
            self.accept()

    def import_model(self, path: Path) -> None:
        self.set_busy(True)
        self._window.jobs.start("models", lambda: keep(Model.load(path).file), self._list, self.refuse)

    def export_model(self, target: Path) -> None:
        def report(_: object) -> None:
            self.set_busy(False)
            warning = " It is patient data, and is not encrypted: store and share it as such." * card.patient_data
            self.say(f"Wrote {target}.{warning}", "warning" if warning else "quiet")

        path, card = self._models[self.models.currentRow()]
        self.set_busy(True)
        self._window.jobs.start("models", partial(shutil.copyfile, path, target), report, self.refuse)

    def _list(self, chosen: Path | None = None) -> None:
        def show(models: list[tuple[Path, Card]]) -> None:
            self._models, in_use = models, self._window.model_path or default_model()
            self.models.clear()
            for path, card in models:
                marks = " · PATIENT DATA" * card.patient_data + " · in use" * (path.resolve() == in_use.resolve())
                self.models.addItem(f"{card.name} ({card.recipe}, {card.created}){marks}\nTrained on {card.trained_on}")
            self.models.setCurrentRow(next((at for at, each in enumerate(models) if each[0] == (chosen or in_use)), 0))
            self.set_busy(False)
            self.models.setFocus()

        self.set_busy(True)
        self._window.jobs.start("models", known_models, show, self.refuse)

    def _ask_to_import(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Import a model", "", MODEL_FILTER)[0]:
            self.import_model(Path(name))

    def _ask_to_export(self) -> None:
        if self._models:
            proposed = self._models[self.models.currentRow()][0].name
            if name := QFileDialog.getSaveFileName(self, "Export the model", proposed, MODEL_FILTER)[0]:
                self.export_model(Path(name))
