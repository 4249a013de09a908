"""The bill of materials and the third-party notices, made from the files that really went into the folder."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path
from platform import freedesktop_os_release, python_version

LICENCES = Path(__file__).with_name("licences")
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = (".py", ".pyc", ".pyi")
_NOT_BUILT_IN = "DarkGarden"  # a GPL font in ReportLab's wheel


@dataclass(frozen=True, slots=True)
class Component:
    name: str
    version: str
    purl: str
    licence: str = ""
    texts: tuple[Path, ...] = ()


def write_inventory(folder: Path, sources: Sequence[Path]) -> None:
    product = _from_wheel(distribution("hopi-coder"))
    found = {part for part in _components({source.resolve() for source in sources}) if part != product}
    components = sorted(found, key=lambda part: part.name.lower())
    (folder / "sbom.cdx.json").write_text(json.dumps(_bill(product, components), indent=1), encoding="utf-8")
    (folder / "THIRD-PARTY-NOTICES.txt").write_text("\n\n".join(_notices(components)), encoding="utf-8")
    shutil.copyfile(product.texts[0], folder / "LICENSE.txt")


def _components(sources: set[Path]) -> Iterator[Component]:
    """Every file is claimed by a wheel, by Python or by the system, or else is listed under its own name."""
    for wheel in distributions():
        claimed = sources & {Path(file.locate()).resolve() for file in wheel.files or ()}
        sources = sources - claimed
        if wheel.name.lower() == "pyinstaller":  # each program is its bootloader
            yield replace(_from_wheel(wheel), licence="GPL-2.0-or-later WITH Bootloader-exception")
        elif claimed:
            yield _from_wheel(wheel)
    qt = distribution("PySide6-Essentials").version
    yield Component("Qt", qt, f"pkg:generic/qt@{qt}", "LGPL-3.0-only")
    library, home = Path(sysconfig.get_path("stdlib")).resolve(), Path(sys.base_prefix).resolve()
    texts = tuple(file for file in (library / "LICENSE.txt", home / "LICENSE.txt") if file.exists())
    yield Component("Python", python_version(), f"pkg:generic/python@{python_version()}", "PSF-2.0", texts)
    for file in sources:
        is_pythons = file.is_relative_to(library) or (file.is_relative_to(home / "DLLs") and file.suffix == ".pyd")
        if not (is_pythons or file.name.lower().startswith(("libpython", "python", "base_library.zip"))):
            yield _from_debian(file) or Component(file.name, "", f"pkg:generic/{file.name}")


def _from_wheel(wheel: Distribution) -> Component:
    facts = wheel.metadata
    classified = [line.rpartition(" :: ")[2] for line in facts.get_all("Classifier", []) if line.startswith("License")]
    licence = facts.get("License-Expression") or ", ".join(classified) or facts.get("License", "").partition("\n")[0]
    texts = tuple(
        Path(file.locate())
        for file in wheel.files or ()
        if _LICENCE_FILE.search(str(file)) and file.suffix not in _CODE and _NOT_BUILT_IN not in file.name
    )
    name = re.sub(r"[-_.]+", "-", wheel.name).lower()
    return Component(wheel.name, wheel.version, f"pkg:pypi/{name}@{wheel.version}", licence, texts)


def _from_debian(file: Path) -> Component | None:
    # dpkg knows a file under /lib by that name, though /lib is a link to /usr/lib.
    owner = shutil.which("dpkg-query") and _dpkg("--search", "*" + str(file).removeprefix("/usr")).partition(": ")[0]
    if not owner:
        return None
    name, version = _dpkg("--show", "--showformat=${Package} ${Version}", owner).split()
    texts = tuple(Path("/usr/share/doc", name).glob("copyright"))
    return Component(name, version, f"pkg:deb/{freedesktop_os_release()['ID']}/{name}@{version}", texts=texts)


def _dpkg(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def _bill(product: Component, components: Sequence[Component]) -> dict:
    def entry(part: Component, kind: str) -> dict:
        licences = [{"license": {"name": part.licence}}] if part.licence else []
        facts = {"name": part.name, "version": part.version, "purl": part.purl, "licenses": licences}
        return {"type": kind, "bom-ref": part.purl, **{name: fact for name, fact in facts.items() if fact}}

    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            "component": entry(product, "application"),
        },
        "components": [entry(part, "library") for part in components],
        "dependencies": [{"ref": product.purl, "dependsOn": [part.purl for part in components]}],
    }


def _notices(components: Sequence[Component]) -> Iterator[str]:
    yield (LICENCES / "preface.txt").read_text(encoding="utf-8")
    shared = [Component(file.stem, "", "", texts=(file,)) for file in sorted(LICENCES.glob("*-*.txt"))]
    for part in [*shared, *components]:
        yield "\n".join(filter(None, ["=" * 79, f"{part.name} {part.version}".strip(), part.licence, "=" * 79]))
        yield from dict.fromkeys(file.read_text(encoding="utf-8", errors="replace") for file in part.texts)
