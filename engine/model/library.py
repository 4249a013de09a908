"""The user's own models, kept in one folder."""

import re
from itertools import count
from pathlib import Path

from engine.errors import InputError
from engine.model.file import Card, ModelFile, read_model, write_model
from engine.paths import default_model, models_folder


def known_models() -> list[tuple[Path, Card]]:
    """The default model, and then those in the folder that can be read."""
    found = []
    for path in (default_model(), *sorted(models_folder().glob("*.hopi"))):
        try:
            found.append((path, read_model(path).card))
        except InputError:
            continue
    return found


def keep(model: ModelFile) -> Path:
    """Save a model under its name, and never over another."""
    folder = models_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = re.sub(r"[^\w -]", "", model.card.name)[:60].strip() or "model"
    path = next(free for number in count(1) if not (free := folder / f"{stem} {number}.hopi").exists())
    write_model(model, path)
    return path
