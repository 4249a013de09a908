"""What hospital IT is promised, proved on what `packaging/build.py` leaves: the folder, and the installed product.

    python3 run.py test tests/packaging/proofs.py

The name of this file keeps it out of the ordinary tests, which need no build. A proof that the machine cannot carry
out is skipped as NOT PROVED.
"""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import pypdfium2
import pytest

from run import ROOT, program, requirements
from tests.packaging.workstation import Workstation
from training.knowledge import written_notes

BUILT = ROOT / "dist" / "hopi-coder"
INSTALLED = program(ROOT / "build" / "venv", "hopi").parent
NAME = "Quillfeather"
EPISODES = 80
ONLY_BUILT = pytest.mark.parametrize("workstation", ["built"], indirect=True)


@pytest.fixture(scope="session")
def scratch():
    """Not pytest's own folder, which another user cannot enter."""
    assert BUILT.is_dir(), "Run packaging/build.py first."
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def obstacle(scratch):
    """Why this machine cannot isolate and trace a program, or nothing."""
    if sys.platform != "linux":
        return "needs Linux"
    try:
        return Workstation(scratch / "probe", Path("/bin"), True, True).run("true", check=False).stderr.strip()
    except OSError as error:
        return str(error)


@pytest.fixture
def isolation(obstacle):
    if obstacle:
        pytest.skip(f"NOT PROVED, for want of namespaces or strace: {obstacle}")


@pytest.fixture(scope="session")
def display():
    if sys.platform != "linux" or not shutil.which("Xvfb"):
        yield {"QT_QPA_PLATFORM": "offscreen"} if sys.platform == "linux" else {}
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield {"DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()


@pytest.fixture(scope="session", params=["built", "installed"])
def workstation(request, scratch, obstacle, display):
    """The installed product runs as the caller, whose Python it needs."""
    is_built = request.param == "built"
    return Workstation(scratch / request.param, BUILT if is_built else INSTALLED, not obstacle, is_built, display)


@pytest.fixture(scope="session")
def day(workstation):
    """A day's work, and what each step of it printed. Every note names a patient; the first code does not exist."""
    notes = written_notes()
    with (workstation.documents / "épisodes.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "code", "text"])
        for number, note in enumerate(notes[:: len(notes) // EPISODES][:EPISODES]):
            text = f"Name: Zoë {NAME}\n\nHistory of present illness: The patient is Zoë {NAME}. {note.text}"
            table.writerow([f"é{number}", note.code if number else "000.0", text])
    shutil.copyfile(ROOT / "assets/samples/chest-pain.txt", workstation.documents / "poitrine é.txt")
    (workstation.documents / "damaged.docx").write_bytes(b"PK\3\4" + NAME.encode())
    run = workstation.run
    return {
        "window": run("hopi-coder", "--self-test"),
        "predict": run("hopi", "predict", "poitrine é.txt"),
        "refusal": run("hopi", "predict", "damaged.docx", check=False),
        "audit": run("hopi", "audit", "épisodes.csv", "--out", "été.hopiaudit"),
        "findings": run("hopi", "audit", "été.hopiaudit", "--out", "findings.xlsx"),
        "report": run("hopi", "report", "été.hopiaudit", "--out", "report.pdf"),
        "read back": run("hopi", "predict", "report.pdf", "--json"),
        "learn": run("hopi-train", "fit", "épisodes.csv", "--recipe", "adapt", "--out", "site.hopi"),
        "site model": run("hopi", "predict", "poitrine é.txt", "--model", "site.hopi", "--json"),
        "crosscheck": run("hopi-train", "crosscheck", "épisodes.csv", "--out", "crosscheck.csv"),
        "needs torch": run("hopi-train", "fit", "épisodes.csv", "--out", "hybrid.hopi", check=False),
    }


def test_the_window_opens_and_a_child_process_predicts(workstation, day, capsys):
    assert "Self-test passed: a child process suggests" in day["window"].stderr
    if "QT_QPA_PLATFORM" in workstation.display:
        pytest.skip("NOT PROVED on a display, for want of Xvfb: the window opened offscreen")
    seconds = float(re.search(r"after ([\d.]+) s", day["window"].stderr)[1])
    with capsys.disabled():
        print(f" {workstation.root.name}: first suggestion in the window after {seconds} s of processor time ", end="")
    if seconds > 3:  # not a failure: the machine may be a slow one
        warnings.warn(f"NOT PROVED that the window opens within 3 s: it took {seconds}", stacklevel=1)


def test_a_note_is_coded_and_a_damaged_one_is_refused(day):
    assert day["predict"].stdout.startswith("poitrine é: ") and "390-459" in day["predict"].stdout
    assert day["refusal"].returncode == 2 and len(day["refusal"].stderr.splitlines()) == 1


def test_an_audit_gives_findings_and_a_report(workstation, day):
    assert f"Imported {EPISODES} episodes" in day["audit"].stderr
    assert int(re.search(r"(\d+) flagged", day["findings"].stderr)[1]) >= 1
    assert zipfile.is_zipfile(workstation.documents / "findings.xlsx")
    report = pypdfium2.PdfDocument((workstation.documents / "report.pdf").read_bytes())
    assert "Clinical coding audit" in report[0].get_textpage().get_text_range()
    assert json.loads(day["read back"].stdout)["id"] == "report"


def test_it_learns_from_episodes_without_torch(workstation, day):
    assert json.loads(day["site model"].stdout)["chapter"][0]["code"] == "390-459"
    with (workstation.documents / "crosscheck.csv").open(encoding="utf-8-sig") as file:
        assert {row["id"] for row in csv.DictReader(file)} == {f"é{number}" for number in range(EPISODES)}
    assert day["needs torch"].returncode == 2 and "this needs t" in day["needs torch"].stderr


@ONLY_BUILT
def test_it_ran_as_an_ordinary_user_from_a_read_only_folder_without_python(isolation, workstation, day):
    assert (workstation.documents / "report.pdf").stat().st_uid != 0
    twin = replace(workstation, root=workstation.root.with_name("twin"))  # so that the attempt is not in the trace
    assert "Read-only file system" in twin.run("/bin/touch", twin.read_only, check=False).stderr
    started = re.findall(r'execve\("[^"]*/([^"]+)"', "\n".join(workstation.trace))
    assert started.count("hopi-coder") >= 2
    assert not [name for name in started if "python" in name]


def test_it_is_silent(isolation, workstation, day):
    assert "DISPLAY" not in workstation.display or any("connect(" in line for line in workstation.trace)
    assert_silent(workstation)


def test_it_is_not_silent_with_telemetry_left_on(isolation, scratch):
    """Imported first, ONNX Runtime has started its telemetry before the engine can switch it off.

    Its first attempt comes some nine seconds later, and ends at the namespace's own loopback.
    """
    careless = Workstation(scratch / "careless", INSTALLED, is_isolated=True)
    job = "import onnxruntime, sys, time; from engine.cli.main import main; main(sys.argv[1:]); time.sleep(15)"
    careless.run("python", "-c", job, "predict", ROOT / "assets/samples/chest-pain.txt")
    assert careless.network_calls() and telemetry_files(careless)
    with pytest.raises(AssertionError):
        assert_silent(careless)


def assert_silent(workstation):
    assert not workstation.network_calls()
    assert not telemetry_files(workstation)


def telemetry_files(workstation):
    """A short run ends before the first report is sent, but not before the device id is stored."""
    return [file for file in workstation.files_left() if re.search("microsoft|onnx|device", str(file), re.IGNORECASE)]


def test_the_planted_name_is_left_nowhere(workstation, day):
    def has_name(file):
        content = file.read_bytes().lower()
        return any(NAME.lower().encode(encoding) in content for encoding in ("utf-8", "utf-16-le"))

    assert has_name(workstation.documents / "épisodes.csv")
    assert not list(filter(has_name, [*workstation.files_left(), workstation.documents / "été.hopiaudit"]))


def test_it_writes_only_where_it_is_told_and_under_the_home(isolation, workstation, day):
    """So no temporary file held the name for a while, either."""
    written = workstation.files_written()
    assert workstation.documents / "site.hopi.part" in written
    allowed = (workstation.documents, workstation.home, "/dev", "/proc")
    assert not [file for file in written if not any(map(file.is_relative_to, allowed))]


def test_a_preset_beside_the_program_chooses_the_model(scratch):
    folder = shutil.copytree(BUILT, scratch / "preset programs", symlinks=True)
    (folder / "hopi-coder.json").write_text('{"model": "approved.hopi"}')
    workstation, sample = Workstation(scratch / "preset", folder, False), ROOT / "assets/samples/chest-pain.txt"
    assert "approved.hopi" in workstation.run("hopi", "predict", sample, check=False).stderr
    (folder / "_internal/assets/starter.hopi").rename(folder / "approved.hopi")
    assert "390-459" in workstation.run("hopi", "predict", sample).stdout


def test_the_folder_holds_no_torch_and_nothing_that_is_only_gpl():
    barred = "^torch|libtorch|Qt6?(Charts|Graphs|DataVis|Quick|Qml|Lottie|Network)|VirtualKeyboard|readline|DarkGarden"
    names = [path.relative_to(BUILT / "_internal").as_posix() for path in (BUILT / "_internal").rglob("*")]
    assert "assets/starter.hopi" in names
    assert not [name for name in names if re.search(barred, name, re.IGNORECASE)]


def test_the_bill_and_the_notices_name_what_is_inside():
    bill = json.loads((BUILT / "sbom.cdx.json").read_bytes())
    names = {part["name"].lower().replace("_", "-") for part in bill["components"]}
    assert {"python", "qt", *(re.match(r"[\w-]+", line)[0].lower() for line in requirements())} <= names
    assert not {"torch", "huggingface-hub"} & names
    notices = (BUILT / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices
    assert all(f"\n{part['name']} {part.get('version', '')}".rstrip() in notices for part in bill["components"])


def test_the_checksums_hold_and_the_archive_is_whole():
    def checked(folder):
        lines = [line.split("  ", 1) for line in (folder / "SHA256SUMS").read_text(encoding="utf-8").splitlines()]
        assert all(hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest for digest, name in lines)
        return [name for _, name in lines]

    [name] = checked(BUILT.parent)
    with (zipfile.ZipFile if os.name == "nt" else tarfile.open)(BUILT.parent / name) as archive:
        packed = archive.namelist() if os.name == "nt" else archive.getnames()
    assert {f"hopi-coder/{name}" for name in checked(BUILT)} <= set(packed)
