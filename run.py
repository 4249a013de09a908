"""Open HoPI Coder, or run its tests, after setting up whatever is missing.

    python3 run.py [FILE]            opens the window
    python3 run.py test [OPTION...]  runs pytest

Packages go into `.venv` beside this file. This script needs only the standard library.
"""

from __future__ import annotations

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path

OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent

# What Qt's wheel expects of a Linux system, with the Debian package of each. libfontconfig1 brings a font.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def main(arguments: list[str]) -> int:
    environment = ROOT / ".venv"
    is_test = arguments[:1] == ["test"]
    wanted = requirements("train", "dev") if is_test else requirements()
    need_libraries(QT_LIBRARIES | (X11_LIBRARIES if "DISPLAY" in os.environ and not is_test else {}))
    prepare(environment, [*wanted, f"--editable={ROOT}"])
    if not is_test:
        return hand_over(program(environment, "hopi-coder"), *arguments)
    python = program(environment, "python")
    os.environ["PATH"] = os.pathsep.join([str(python.parent), *os.get_exec_path()])
    os.chdir(ROOT)
    return hand_over(python, "-m", "pytest", *arguments[1:])


def project() -> dict:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("HoPI Coder needs Python {}.{} or newer, and this is {}.{}.".format(*OLDEST_PYTHON, *sys.version_info))
    import tomllib

    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def requirements(*extras: str) -> list[str]:
    declared = project()
    return declared["dependencies"] + [line for extra in extras for line in declared["optional-dependencies"][extra]]


def program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def prepare(environment: Path, wanted: list[str]) -> None:
    """What pip has installed is noted in the environment, so that a second run need not start pip to ask."""
    python, record = program(environment, "python"), environment / "installed.txt"
    if not (python.exists() and program(environment, "pip").exists()):
        if not find_spec("ensurepip"):
            install_from_system({"ensurepip": "python3-venv"})
        record.unlink(missing_ok=True)
        call(sys.executable, "-m", "venv", environment)
    installed = record.read_text(encoding="utf-8").splitlines() if record.exists() else []
    if missing := [line for line in wanted if line not in installed]:
        call(python, "-m", "pip", "install", *missing)
        record.write_text("\n".join([*installed, *missing]), encoding="utf-8")


def need_libraries(libraries: Mapping[str, str]) -> None:
    if sys.platform == "linux" and (missing := {name: libraries[name] for name in libraries if not _loads(name)}):
        install_from_system(missing)


def install_from_system(packages: Mapping[str, str]) -> None:
    """With apt, as root or where sudo asks for no password. Anywhere else, say what is missing and stop."""
    install = ["apt-get", "install", "--yes", "--no-install-recommends", *packages.values()]
    as_root = _way_to_root() if shutil.which("apt-get") else None
    if as_root is None:
        sys.exit(f"This system lacks {', '.join(packages)}. On Debian or Ubuntu, run:\n  sudo {_in_words(install)}")
    call(*as_root, "apt-get", "update")
    call(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", *install)


def call(*command: str | Path) -> None:
    """One step of the set-up. What it prints is progress, so it goes to standard error."""
    print(f"+ {_in_words(command)}", file=sys.stderr, flush=True)
    if status := subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"That step failed with exit code {status}. Mend the cause shown above, then run this again.")


def hand_over(*command: str | Path) -> int:
    """Become `command`, so that a signal to this process reaches it. Windows cannot, and waits for it instead."""
    if os.name != "nt":
        os.execv(command[0], command)
    return subprocess.call(command)


def _way_to_root() -> list[str] | None:
    if os.geteuid() == 0:
        return []
    is_allowed = shutil.which("sudo") and subprocess.call(["sudo", "-n", "true"], stderr=subprocess.DEVNULL) == 0
    return ["sudo", "-n"] if is_allowed else None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _in_words(command: Iterable[str | Path]) -> str:
    return shlex.join(map(str, command))


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
