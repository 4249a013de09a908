"""Where the program's own files are, and where it keeps the user's."""

from pathlib import Path

import appdirs

ASSETS = Path(__file__).resolve().parents[1] / "assets"
STARTER_MODEL = ASSETS / "starter.hopi"
KNOWLEDGE = ASSETS / "knowledge"

_FOLDERS = appdirs.AppDirs("hopi-coder", appauthor=False, roaming=False)


def settings_file() -> Path:
    return Path(_FOLDERS.user_config_dir) / "settings.json"


def cache_folder() -> Path:
    return Path(_FOLDERS.user_cache_dir)
