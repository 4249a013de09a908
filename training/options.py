"""What every recipe is told."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from engine.model.file import Card


@dataclass(frozen=True, slots=True)
class Options:
    name: str = "Local model"
    seed: int = 0
    device: str = "cpu"
    encoder: str | None = None
    epochs: int | None = None  # None leaves it to the recipe
    min_patients: int = 10  # a word seen for fewer may be somebody's name, and is left out of the model
    work_folder: Path | None = None  # where an interrupted run finds its progress; never set for patient notes
    word_vectors: Path | None = None
    code_vectors: Path | None = None


def local_card(options: Options, recipe: str, episodes: int, **details: Any) -> Card:
    return Card(options.name, recipe, f"{episodes:,} local episodes", True, date.today().isoformat(), details)
