"""How very large audits import, open and answer. Their findings are planted, not scored."""

import csv
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import PASSPHRASE, Inputs
from benchmarks.speed.stopwatch import show_memory, time_call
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

SELECTIONS = {
    "sort by suspicion": Selection(),
    "sort by date": Selection(sort="date", is_reversed=True),
    "sort by coder": Selection(sort="coder"),
    "filter flagged": Selection(status="flagged", is_reviewed=False),
    "filter chapter, coder, dates": Selection(chapter="390-459", coder="Coder 7", since="2013", until="2013-06"),
}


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
    what = f"import {episodes:,} episodes, {export.stat().st_size >> 20:,} MB"
    time_call(what, partial(import_to_file, Source(export), path, PASSPHRASE))
    show_memory("  memory")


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
        time_call("  draw a sample of 400", partial(draw_sample, audit, Design(400, 1)))


def time_review(path: Path) -> None:
    def open_and_close() -> None:
        with closing(Audit.open(path, PASSPHRASE)) as audit:
            Worklist(audit)

    def step() -> None:
        number = next(numbers)
        audit.entry(number)
        audit.notes([number])

    time_call("  open, with its worklist", open_and_close, 3)
    with closing(Audit.open(path, PASSPHRASE)) as audit:
        worklist = Worklist(audit)
        for name, selection in SELECTIONS.items():  # with the first screen of rows
            time_call(f"  {name}", lambda selection=selection: list(audit.entries(worklist.select(selection)[:50])), 5)
        numbers = map(int, worklist.select(Selection()))
        time_call("  step to the next episode", step, 50)
        time_call("  save a verdict", lambda: audit.give_verdict(next(numbers), Verdict("correct")), 50)
        time_call("  overview", lambda: Summary(audit, worklist).commonest_pairs())
    show_memory("  memory")


def at_scale(inputs: Inputs) -> None:
    # A process for each stage, as in the window, so that each has its own peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as stages:
        for episodes in (50_000, 500_000):
            export, path = inputs.folder / "export.csv", inputs.folder / f"{episodes}.hopiaudit"
            write_export(export, episodes)
            stages.submit(time_import, export, path, episodes).result()
            stages.submit(plant_findings, path).result()
            stages.submit(time_review, path).result()
