import gzip
from collections import Counter

import numpy as np
import pytest

from engine.errors import InputError
from training.paper.documents import words_of
from training.paper.records import read_mimic
from training.simulate import HEADERS, Writer, simulate


def test_the_folder_is_seeded_and_reads_as_mimic(tmp_path):
    for name in "ab":
        simulate(tmp_path / name, 200)
    assert all((tmp_path / "b" / file.name).read_bytes() == file.read_bytes() for file in (tmp_path / "a").iterdir())
    records = read_mimic(tmp_path / "a")
    dropped = {step: count for step, count in records.dropped.items() if step.startswith("summaries")}
    assert len(records.examples) + sum(dropped.values()) == 200
    assert 0 < dropped["summaries without a history of present illness"] < 25
    assert not any("Discharge Diagnosis" in example.text for example in records.examples)


def test_the_columns_are_the_open_demos(shared, tmp_path):
    simulate(tmp_path, 1)
    for name in HEADERS:
        with gzip.open(tmp_path / f"{name}.csv.gz", "rt") as ours:
            demo = (shared / "reference/mimic3_demo" / f"{name}.csv").read_text()
            assert ours.readline().strip() == demo.splitlines()[0].upper()


def test_skew_and_lengths_are_the_papers():
    writer = Writer(0)
    counts = Counter(writer.code() for _ in range(52_531))
    assert max(counts.values()) / counts.total() == pytest.approx(0.067, abs=0.005)
    assert len(counts) == pytest.approx(2675, rel=0.1)
    is_cut = [len(words_of(writer.history(writer.code()), 501)) > 500 for _ in range(1500)]
    assert np.mean(is_cut) == pytest.approx(0.022, abs=0.012)


def test_real_tables_are_never_overwritten(tmp_path):
    (tmp_path / "NOTEEVENTS.csv.gz").write_bytes(b"precious")
    with pytest.raises(InputError, match="not simulated"):
        simulate(tmp_path, 5)
    assert (tmp_path / "NOTEEVENTS.csv.gz").read_bytes() == b"precious"
