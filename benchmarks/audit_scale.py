"""How an audit of half a million episodes imports, opens and answers. The findings are planted, not scored.

python benchmarks/audit_scale.py [--episodes N] [--folder FOLDER]
"""

import argparse
import csv
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from engine.audit.audit import Audit, Scored
from engine.audit.finding import FLAG_BITS, Finding
from engine.audit.importing import import_to_file
from engine.audit.sampling import Design, draw_sample
from engine.audit.summary import Summary
from engine.audit.verdict import Verdict
from engine.audit.worklist import Selection, Worklist
from engine.codebook.conditions import knowledge_lines
from engine.codebook.tree import LEVELS, codebook
from engine.notes.episodes import Source

PASSPHRASE = "a benchmark's passphrase"
SELECTIONS = {
    "sort by suspicion": Selection(),
    "sort by date": Selection(sort="date", is_reversed=True),
    "sort by coder": Selection(sort="coder"),
    "filter flagged": Selection(status="flagged", is_reviewed=False),
    "filter chapter, coder, dates": Selection(chapter="390-459", coder="Coder 7", since="2013", until="2013-06"),
}


class Timing(NamedTuple):
    wall: float
    cpu: float


def timed(name: str, job: Callable[[], object], times: int = 1) -> Timing:
    timings = []
    for _ in range(times):
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    timing = Timing(*map(median, zip(*timings, strict=True)))
    print(f"{name:<32}{timing.wall * 1000:>10,.0f} ms{timing.cpu * 1000:>10,.0f} ms of CPU", flush=True)
    return timing


def print_peak_memory() -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{'  peak memory':<32}{peak / 1e6:>10,.0f} MB", flush=True)


def write_export(path: Path, episodes: int) -> None:
    chance, notes = random.Random(0), list(knowledge_lines("notes/*.txt"))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["id", "patient", "age", "sex", "date", "coder", "specialty", "DX1", "DX2", "DX3", "DX4", "text"]
        )
        for number in range(episodes):
            drawn = chance.choices(notes, k=4)
            patient = f"P{chance.randrange(10**7)}", chance.randrange(100), chance.choice("FM")
            day = date(2012, 1, 1) + timedelta(chance.randrange(1095))
            staff = f"Coder {chance.randrange(40)}", f"Specialty {chance.randrange(25)}"
            writer.writerow([f"E{number:08}", *patient, day, *staff, *(line[0] for line in drawn), drawn[0][-1]])


def time_import(export: Path, path: Path, episodes: int) -> None:
    timing = timed("import", partial(import_to_file, Source(export), path, PASSPHRASE))
    print(f"  {episodes / timing.wall:,.0f} rows a second; {episodes / timing.cpu:,.0f} a second of CPU")
    print(f"  export {export.stat().st_size / 1e6:,.0f} MB, audit file {path.stat().st_size / 1e6:,.0f} MB")
    print_peak_memory()


def plant_findings(path: Path) -> None:
    chance, leaves = random.Random(0), codebook().leaves

    def planted(number: int) -> Scored:
        suspicion = chance.random() ** 8
        flags, level = sum(FLAG_BITS.values()) * (suspicion > 0.5), chance.choice(LEVELS)
        return Scored(
            number, Finding("A reason. " * 18, suspicion, flags, (), level, chance.choice(leaves), 0.5, 0.1), True
        )

    with closing(Audit.open(path, PASSPHRASE)) as audit:
        audit.save_findings(map(planted, range(1, len(audit) + 1)))
        timed("draw a sample of 400", partial(draw_sample, audit, Design(400, 1)))


def time_review(path: Path) -> None:
    def open_and_close() -> None:
        with closing(Audit.open(path, PASSPHRASE)) as audit:
            Worklist(audit)

    def step() -> None:
        number = next(numbers)
        audit.entry(number)
        audit.notes([number])

    timed("open, with its worklist", open_and_close, 3)
    with closing(Audit.open(path, PASSPHRASE)) as audit:
        worklist = Worklist(audit)
        for name, selection in SELECTIONS.items():  # with the first screen of rows
            timed(name, lambda selection=selection: list(audit.entries(worklist.select(selection)[:50])), 5)
        numbers = map(int, worklist.select(Selection()))
        timed("step to the next episode", step, 50)
        timed("save a verdict", lambda: audit.give_verdict(next(numbers), Verdict("correct")), 50)
        timed("overview", lambda: Summary(audit, worklist).commonest_pairs())
    print_peak_memory()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=500_000)
    parser.add_argument("--folder", type=Path, help="where to put the files meanwhile; about 1 GB")
    options = parser.parse_args()
    # A process for each stage, as in the window, so that each has its own peak memory.
    stages = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder, stages:
        export, path = Path(folder, "export.csv"), Path(folder, "scale.hopiaudit")
        write_export(export, options.episodes)
        stages.submit(time_import, export, path, options.episodes).result()
        stages.submit(plant_findings, path).result()
        stages.submit(time_review, path).result()


if __name__ == "__main__":
    main()
