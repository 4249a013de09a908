"""The set-up in `run.py`, on small real environments. No package index is asked."""

import os
import subprocess
import sys
import zipfile

import pytest

import run


def wheel(folder, name):
    path = folder / f"{name}-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{name}-1.dist-info/RECORD", "")
    return str(path)


def test_only_what_is_missing_is_installed_and_a_failure_is_tried_again(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    environment, first, second = tmp_path / "an environment", wheel(tmp_path, "first"), tmp_path / "later"
    run.prepare(environment, [first])
    wanted = [first, str(second / "second-1-py3-none-any.whl")]
    with pytest.raises(SystemExit, match="That step failed"):
        run.prepare(environment, wanted)

    second.mkdir()
    wheel(second, "second")
    capfd.readouterr()
    run.prepare(environment, wanted)
    printed = capfd.readouterr()
    assert not printed.out and "first-1" not in printed.err
    subprocess.run([run.program(environment, "python"), "-c", "import first, second"], check=True)

    run.prepare(environment, wanted)
    assert capfd.readouterr() == ("", "")


def test_opening_the_window_needs_no_torch():
    assert not any("torch" in line for line in run.requirements("build"))
    assert any("torch" in line for line in run.requirements("train", "dev"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has libraries to install")
def test_libraries_that_cannot_be_installed_are_named(monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(SystemExit, match=r"(?s)lacks libabsent\.so\.0\. .*apt-get install .* libabsent0$"):
        run.need_libraries({"libm.so.6": "libc6", "libabsent.so.0": "libabsent0"})
