"""The user's preferences. Nothing of a note is ever kept here, not even the name of its file."""

import json
from dataclasses import asdict, dataclass

from engine.paths import settings_file
from engine.saving import replacing

VERSION = 1


@dataclass(slots=True)
class Settings:
    theme: str = "system"
    sort_by_code: bool = False
    hide_unlikely: bool = False
    show_evidence: bool = True
    sensitivity: str = "usual"
    model: str = ""  # empty for the default model
    geometry: str = ""
    is_first_start: bool = True

    @classmethod
    def load(cls) -> "Settings":
        """A missing or mangled value falls back to its default: preferences are not worth refusing to start for."""
        stored = _stored()
        return cls(
            **{name: stored[name] for name, usual in asdict(cls()).items() if type(stored.get(name)) is type(usual)}
        )

    def save(self) -> None:
        """What a newer release has stored beside these is kept."""
        file = settings_file()
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as unfinished:
            unfinished.write_text(
                json.dumps({"version": VERSION, **_stored(), **asdict(self)}, indent=1), encoding="utf-8"
            )


def _stored() -> dict:
    try:
        return dict(json.loads(settings_file().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
