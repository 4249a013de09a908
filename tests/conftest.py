import csv
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

from engine import paths
from engine.codebook.tree import codebook
from engine.model.model import Model
from training.knowledge import written_notes

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def empty_home(tmp_path_factory, monkeypatch):
    """No test, nor a process that it starts, reads or writes the real user's settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))
    monkeypatch.setattr(paths, "preset", lambda name: None if name == "model" else home / name)
    monkeypatch.delenv("HOPI_PASSPHRASE", raising=False)
    return home


@pytest.fixture(scope="session")
def shared():
    """The folder with `bench` and `reference`, which are other people's and not in the repository."""
    folder = Path(os.environ.get("HOPI_SHARED", Path(__file__).resolve().parents[2] / "shared"))
    if not (folder / "reference").is_dir():
        pytest.skip("needs the reference data; set HOPI_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def book():
    return codebook()


@pytest.fixture(scope="session")
def model():
    return Model.load(paths.STARTER_MODEL)


@pytest.fixture(scope="session")
def examples():
    """Twelve of our own notes for each of six codes, each of another patient."""
    notes, codes = written_notes(), ("410.71", "486", "540.9", "574.00", "599.0", "820.21")
    chosen = [note for code in codes for note in [note for note in notes if note.code == code][:12]]
    return [replace(note, id=f"e{number}", patient=f"p{number}") for number, note in enumerate(chosen)]


@pytest.fixture
def write_table(tmp_path):
    def write(examples, name="episodes.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            rows = [
                (each.id, each.text, each.code, each.patient, f"coder {at % 2}") for at, each in enumerate(examples)
            ]
            csv.writer(file).writerows([("id", "text", "code", "patient", "coder"), *rows])
        return tmp_path / name

    return write
