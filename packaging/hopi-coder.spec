"""One folder with three programs that share their libraries. `build.py` runs this on the installed product."""

import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from PIL import ImageQt
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files
from PySide6.QtGui import QImage

HERE = Path(CONF["specpath"])
sys.path.append(str(HERE))

from inventory import write_inventory  # noqa: E402

PRODUCT = distribution("hopi-coder")
PACKAGES = ("engine", "training", "coder_gui", "assets")

UNWANTED_MODULES = [
    *("torch", "transformers", "matplotlib", "onnxruntime.quantization"),  # for the recipes that need torch
    *("huggingface_hub", "ssl", "_ssl", "PySide6.QtNetwork"),  # for the network
    "readline",  # GPL
    *("setuptools", "pkg_resources", "PyInstaller", "tkinter", "curses", "yaml", "PIL._avif", "PIL._imagingft"),
]
UNWANTED_FILES = re.compile(
    r"^PySide6/(Qt/)?translations/"  # the window speaks English
    r"|^onnxruntime/capi/(lib)?onnxruntime\.(so|dll|\d)"  # the C library, of which the Python module has its own copy
    r"|opengl32sw\.dll$|\.dist-info/direct_url\.json$"
)
# Named one by one, because Qt's other plugins bring in GPL-only modules, a VNC server, or all of GTK.
QT_PLUGINS = re.compile(
    r"/(lib)?(q(xcb|wayland|windows|cocoa|offscreen|svg|svgicon|xdgdesktopportal)"
    r"|(compose|ibus)platforminputcontextplugin|xdg-shell|bradient)\.\w+$"
)
QT_MODULES = {"Core", "DBus", "Gui", "Svg", "WaylandClient", "Widgets", "XcbQpa"}  # all under the LGPL


def is_wanted(name):
    name = Path(name).as_posix()
    if name.startswith("PySide6/") and "/plugins/" in name:
        return bool(QT_PLUGINS.search(name))
    if module := re.search(r"(?:^|/)(?:lib)?Qt6?([A-Z]\w+)", name):
        return module[1] in QT_MODULES
    return not UNWANTED_FILES.search(name)


def icon():
    file = Path(CONF["workpath"]) / "icon.ico"
    ImageQt.fromqimage(QImage(str(PRODUCT.locate_file("assets/icon.svg")))).save(file)
    return str(file)


def version_resource(name):
    from PyInstaller.utils.win32 import versioninfo as resource

    numbers = (*map(int, re.findall(r"\d+", PRODUCT.version)[:3]), 0)
    fields = {
        "ProductName": "HoPI Coder",
        "FileDescription": "HoPI Coder",
        "ProductVersion": PRODUCT.version,
        "FileVersion": PRODUCT.version,
        "OriginalFilename": f"{name}.exe",
        "LegalCopyright": "MIT licence",
    }
    english = resource.StringTable("040904B0", [resource.StringStruct(*field) for field in fields.items()])
    languages = resource.VarFileInfo([resource.VarStruct("Translation", [0x0409, 0x04B0])])
    return resource.VSVersionInfo(
        resource.FixedFileInfo(numbers, numbers), [resource.StringFileInfo([english]), languages]
    )


def without_orphans(files):
    """On Linux, drop the system's libraries that only a dropped plugin asked for."""
    systems = {entry for entry in files if entry[2] == "BINARY" and re.fullmatch(r"lib(?!python)[^/]+", entry[0])}
    users = [source for _, source, kind in set(files) - systems if kind in ("BINARY", "EXTENSION")]
    needed = {name for source in users for name, _ in get_imports(source)}
    return [entry for entry in files if entry not in systems or entry[0] in needed]


def strip_symbols(folder):
    """Only of these, where they take 30 MB: `strip` breaks the libraries that other wheels have patched."""
    for pattern in ("libpython*", "python3*/lib-dynload/*.so", "sqlcipher3/*.so"):
        for file in (folder / "_internal").glob(pattern):
            subprocess.run(["strip", "--strip-unneeded", file], check=True)


# Recipes are imported by name, which PyInstaller cannot follow, so every module of ours is listed.
ours = [file for file in PRODUCT.files if file.parts[0] in PACKAGES and file.suffix != ".pyc"]
modules = [".".join(file.with_suffix("").parts).removesuffix(".__init__") for file in ours if file.suffix == ".py"]
data = [(str(file.locate()), str(file.parent)) for file in ours if file.suffix != ".py"]
fonts = collect_data_files("reportlab", includes=["fonts/Vera*.ttf"])
analysis = Analysis([str(HERE / "launcher.py")], hiddenimports=modules, datas=data + fonts, excludes=UNWANTED_MODULES)
files = [entry for entry in analysis.binaries + analysis.datas if is_wanted(entry[0])]
if sys.platform == "linux":
    files = without_orphans(files)

code, icon_file = PYZ(analysis.pure), icon()
programs = [
    EXE(
        code,
        analysis.scripts,
        [("X utf8", None, "OPTION")],  # a frozen Python does not turn to UTF-8 by itself where no locale is set
        name=command.name,
        console=command.name != "hopi-coder",
        exclude_binaries=True,
        **({"icon": icon_file, "version": version_resource(command.name)} if sys.platform == "win32" else {}),
    )
    for command in PRODUCT.entry_points
]
folder = Path(COLLECT(*programs, files, name="hopi-coder").name)
if sys.platform == "linux":
    strip_symbols(folder)
sources = [Path(source) for _, source, kind in files + analysis.pure if kind != "SYMLINK" and source != "-"]
write_inventory(folder, sources)
