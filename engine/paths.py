"""Where the program's own files are, and where it keeps the user's."""

import json
import sys
from pathlib import Path

import appdirs

from engine.errors import InputError

ASSETS = Path(__file__).resolve().parents[1] / "assets"
STARTER_MODEL = ASSETS / "starter.hopi"
KNOWLEDGE = ASSETS / "knowledge"
SAMPLES = ASSETS / "samples"

_FOLDERS = appdirs.AppDirs("hopi-coder", appauthor=False, roaming=False)


def default_model() -> Path:
    return preset("model") or STARTER_MODEL


def settings_file() -> Path:
    return (preset("settings_folder") or Path(_FOLDERS.user_config_dir)) / "settings.json"


def log_folder() -> Path:
    return preset("log_folder") or Path(_FOLDERS.user_log_dir)


def models_folder() -> Path:
    return preset("models_folder") or Path(_FOLDERS.user_data_dir) / "models"


def audits_folder() -> Path:
    return preset("audits_folder") or Path.home()


def cache_folder() -> Path:
    return Path(_FOLDERS.user_cache_dir)


def preset(name: str) -> Path | None:
    """A path that IT has set in `hopi-coder.json` beside the program. A relative one starts there too."""
    file = Path(sys.executable).with_name("hopi-coder.json")
    if not file.exists():
        return None
    try:
        value = json.loads(file.read_bytes()).get(name)
        return file.parent / Path(value).expanduser() if value else None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not valid JSON with paths as values. Write a backslash as \\\\.") from error
