"""The log. It says where something went wrong and never what the data was, so it can hold no patient text."""

import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from engine import VERSION
from engine.errors import InputError
from engine.paths import log_folder

_MAX_BYTES = 1_000_000


def log_file() -> Path:
    return log_folder() / "hopi-coder.log"


def log_error(error: BaseException) -> None:
    """The exception's type and frames. Its message is left out, because messages quote their input."""
    frames = traceback.extract_tb(error.__traceback__)
    places = "".join(f"\n  {Path(frame.filename).name}:{frame.lineno} in {frame.name}" for frame in frames)
    log(f"{type(error).__name__}{places}")


def log(line: str) -> None:
    with suppress(OSError, InputError):  # a full disk must not turn one error into two
        file = log_file()
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and file.stat().st_size > _MAX_BYTES:
            file.replace(file.with_suffix(".old"))
        with file.open("a", encoding="utf-8") as stream:
            stream.write(f"{datetime.now():%Y-%m-%d %H:%M:%S} {VERSION} {line}\n")
