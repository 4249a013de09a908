"""Build `dist/hopi-coder/`, its archive and their checksums, after setting up whatever is missing.

    python packaging/build.py

The build has an environment of its own, `build/venv`, because PyInstaller would take in torch if it found it.
"""

import hashlib
import platform
import shutil
import sys
import tarfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from engine import VERSION
from run import (
    QT_LIBRARIES,
    ROOT,
    X11_LIBRARIES,
    call,
    install_from_system,
    need_libraries,
    prepare,
    program,
    requirements,
)

BUILD, DIST = ROOT / "build", ROOT / "dist"
ENVIRONMENT, FOLDER = BUILD / "venv", DIST / "hopi-coder"
MOST_MEGABYTES = 450


def main() -> None:
    set_up()
    shutil.rmtree(DIST, ignore_errors=True)
    spec = ROOT / "packaging" / "hopi-coder.spec"
    call(program(ENVIRONMENT, "pyinstaller"), "--log-level=WARN", f"--workpath={BUILD}", f"--distpath={DIST}", spec)
    files = sorted(path for path in FOLDER.rglob("*") if path.is_file() and not path.is_symlink())
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    if megabytes > MOST_MEGABYTES:
        sys.exit(f"{FOLDER} holds {megabytes:.0f} MB, and the limit is {MOST_MEGABYTES}.")
    write_checksums(FOLDER, files)
    archive = write_archive()
    write_checksums(DIST, [archive])
    print(f"{FOLDER}: {megabytes:.0f} MB in {len(files):,} files")
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")


def set_up() -> None:
    """The product is installed as a user would install it, and that copy is frozen, so a wheel's gaps show here."""
    prepare(ENVIRONMENT, requirements("build"))
    need_libraries(QT_LIBRARIES | X11_LIBRARIES)  # PyInstaller copies them in, so that a workstation need not have them
    if sys.platform == "linux" and not shutil.which("objdump"):
        install_from_system({"objdump": "binutils"})
    shutil.rmtree(BUILD / "lib", ignore_errors=True)  # setuptools would pack files that have since been deleted
    call(program(ENVIRONMENT, "python"), "-m", "pip", "install", "--quiet", "--no-deps", "--force-reinstall", ROOT)


def write_checksums(folder: Path, files: list[Path]) -> None:
    """As `sha256sum --check` reads them."""
    with (folder / "SHA256SUMS").open("w", encoding="utf-8", newline="\n") as listing:
        for file in files:
            print(
                f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder).as_posix()}", file=listing
            )


def write_archive() -> Path:
    """A zip file would lose the links and the permissions that the folder has outside Windows."""
    name = DIST / f"hopi-coder-{VERSION}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(name), "zip", DIST, FOLDER.name))
    with tarfile.open(f"{name}.tar.gz", "w:gz", compresslevel=4) as archive:
        archive.add(FOLDER, FOLDER.name, filter=_without_owner)
    return Path(f"{name}.tar.gz")


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    main()
