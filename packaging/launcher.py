"""What each built program starts with. They are one program under three names, and the name picks the command."""

import os
import sys
from importlib.metadata import distribution
from pathlib import Path

# A windowed program on Windows has no streams, and a progress bar that writes to None would end its job.
for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:
        setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

commands = {command.name: command for command in distribution("hopi-coder").entry_points}
sys.exit(commands.get(Path(sys.executable).stem.lower(), commands["hopi-coder"]).load()())
