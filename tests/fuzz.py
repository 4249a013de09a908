"""Fuzz our parsers for longer than the tests can: `python -m tests.fuzz spelling section --minutes 10`.

Each target builds an input whose right reading it knows, checks that, and then damages it. A damaged input may be
refused or read, but must not crash, hang or break an invariant. A failure prints the seed that `--seed` repeats.
"""

import argparse
import csv
import gzip
import hashlib
import io
import json
import random
import re
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import docx
import numpy as np
import xlsxwriter
from reportlab.platypus import Paragraph, SimpleDocTemplate

from engine.audit.export import export_findings
from engine.audit.finding import Checker, Record
from engine.audit.importing import import_to_memory
from engine.codebook.column import CodeColumn
from engine.codebook.search import search
from engine.codebook.spelling import spell
from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.model import phrases, treebank
from engine.model.evidence import Evidence
from engine.model.file import Card, ModelFile, Part, write_model
from engine.model.model import Model
from engine.notes.documents import MAX_NOTE_CHARACTERS, document_text
from engine.notes.episodes import Source
from engine.notes.section import find_hopi
from training.graphs import Graph
from training.knowledge import written_notes

SLOWEST = 3  # seconds of processor time for one case
ODD = [*"\"',;|\t\r\n .:-=0(\\\0\x1aßİ²٣３µ–\xa0\u2028\ufeff\U0001f600", "\r\n", '""', "NULL", "1e999", "9" * 30, "-1"]
HISTORY = ("HPI", "History of Present Illness", "HISTORY OF PRESENT ILLNESS", "History of presenting complaint", "HX")
LATER = ("PAST MEDICAL HISTORY", "Medications", "ALLERGIES", "Physical Examination", "Review of Systems")
ODD_JSON = (None, True, -1, 0, 1, 1e308, 10**400, float("nan"), "", "486", "\ud800", "none", [], [[]], {}, {"a": 1})


@cache
def histories():
    return [note.text for note in written_notes()[::10] if ":" not in note.text]


def damaged(content, rng):
    """Text or bytes with a few cuts, repeats, swaps and odd characters."""
    for _ in range(rng.choice((1, 1, 2, 5, 20))):
        start = rng.randint(0, len(content))
        stop = start + rng.choice((0, 1, 1, 2, 8, 100))
        odd = rng.choice(ODD) if isinstance(content, str) else rng.choice((rng.choice(ODD).encode(), rng.randbytes(1)))
        elsewhere = content[rng.randint(0, len(content)) :][: stop - start]
        repeated = content[start:stop] * rng.choice((2, 2, 2, 300))
        content = content[:start] + rng.choice((odd, odd, odd[:0], elsewhere, repeated)) + content[stop:]
    return content[: rng.randint(0, len(content))] if rng.random() < 0.05 else content


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def damaged_file(data, rng):
    """Damage to a zip's bytes seldom gets past its checksums, so most goes inside it."""
    if not data.startswith(b"PK") or rng.random() < 0.3:
        return damaged(data, rng)
    members = members_of(data)
    name = rng.choice([name for name in members if re.search("sheet|document|Strings|workbook", name)])
    return zipped(members | {name: damaged(members[name], rng)})


def spelling(rng, folder):
    book = codebook()
    leaf = rng.choice(book.leaves)
    typed = rng.choice((str, str.lower))(leaf.code.replace(".", rng.choice((".", "", ",", " "))))
    typed = rng.choice(("{}", " {} ", "'{}", '"{}"', "{} - Some title", "{} (title)", "{}\xa0")).format(typed)
    assert book.find(typed) == leaf
    values = [damaged(typed, rng) for _ in range(4)]
    column = CodeColumn(values)
    for value in values:
        code = spell(value)
        assert code is None or spell(code) == code
        reading = column.read(value)
        assert not (reading.node and (reading.node.is_group or reading.is_unreadable))
    if rng.random() < 0.01:
        search(values[0])

    # A spreadsheet's numbers must come back as the code that they were, or as no code.
    codes = [node.code for node in rng.sample(book.leaves, 40) if node.code[0].isdigit()]
    dot = rng.choice((".", ""))
    numbers = [f"{float(code.replace('.', dot)):g}" for code in codes]
    if (column := CodeColumn(numbers)).is_damaged:
        assert all(column.read(number).node in (None, book[code]) for number, code in zip(numbers, codes, strict=True))


def section(rng, folder):
    before, history, after = rng.sample(histories(), 3)
    line = rng.choice(("\n", "\r\n", "\r"))
    gap, close = rng.choice((line, line * 2)), rng.choice((": ", f":{line}", line, " : ", ":\t"))
    text = f"CHIEF COMPLAINT: {before}{gap}{rng.choice(HISTORY)}{close}{history}{gap}{rng.choice(LATER)}{close}{after}"
    assert text[slice(*find_hopi(text).span)] == history
    text = damaged(text, rng)
    if rng.random() < 0.002:  # a pattern that backtracks shows only on a long repeat
        at = rng.randint(0, len(text))
        text = text[:at] + (text[at : at + rng.randint(1, 12)] * 100_000)[: MAX_NOTE_CHARACTERS // 4] + text[at:]
    start, end = find_hopi(text).span
    assert 0 <= start <= end <= len(text) and text[start:end] == text[start:end].strip()


def table(rng, folder):
    breaks = rng.choice((". ", ".\n", '. "', ".\r\n\r\n", ";", ", "))
    episodes = [
        (f"e{at}", rng.choice(histories())[:200].strip().replace(". ", breaks), rng.choice(codebook().leaves).code)
        for at in range(rng.randint(1, 8))
    ]
    extras = {"age": "54", "sex": "F", "date": "2014-02-01", "DX2": "401.9", "seq_num": "1", "Ward": "7", "": ""}
    extras = dict(rng.sample(sorted(extras.items()), rng.randint(0, 4)))
    header = [rng.choice(("id", "Episode ID")), rng.choice(("text", "HPI")), rng.choice(("code", "DX1")), *extras]
    order = rng.sample(range(len(header)), len(header))
    rows = [[row[at] for at in order] for row in (header, *([*each, *extras.values()] for each in episodes))]
    rows = rng.choice(([], [], [["Coding export, March"], []])) + rows + rng.choice(([], [[]], [[""] * len(header)]))
    name, data = ("t.xlsx", workbook(rows)) if rng.random() < 0.15 else delimited(rows, rng)

    def read(content):
        (folder / name).write_bytes(content)
        with closing(import_to_memory(Source(folder / name))) as audit:
            export_findings(audit, folder / "findings.csv")
            found = [entry.episode for entry in audit.entries()]
            notes = audit.notes([episode.number for episode in found])
            return [(each.id, note.split(), each.raw_code) for each, note in zip(found, notes, strict=True)]

    assert read(data) == [(key, text.split(), code) for key, text, code in episodes]
    for _ in range(4):
        with suppress(InputError):
            read(damaged_file(data, rng))


def delimited(rows, rng):
    quoting, line = rng.choice((csv.QUOTE_MINIMAL, csv.QUOTE_ALL)), rng.choice(("\n", "\r\n", "\r"))
    lines = []
    for row in rows:
        csv.writer(text := io.StringIO(), delimiter=",\t;|"[len(rows) % 4], quoting=quoting).writerow(row)
        lines.append(text.getvalue().removesuffix("\r\n") + line)
    data = "".join(lines).encode(rng.choice(("utf-8", "utf-8-sig", "utf-16")))
    return ("t.csv.gz", gzip.compress(data, mtime=0)) if rng.random() < 0.1 else ("t.csv", data)


def workbook(rows):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True, "strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return data.getvalue()


@cache
def documents():
    text, word, pdf = re.sub("[<&]", "", histories()[0]), io.BytesIO(), io.BytesIO()
    document = docx.Document()
    document.add_paragraph(text)
    document.save(word)
    SimpleDocTemplate(pdf, pageCompression=0, invariant=1).build([Paragraph(text)])
    return text, {
        "n.txt": text.encode("utf-16"),
        "n.rtf": rf"{{\rtf1\ansi\ansicpg1252{{\fonttbl{{\f0 Arial;}}}}\uc1\u233?\'b5\par {text}}}".encode(),
        "n.xml": f"<ClinicalDocument><section><text>{text}</text></section></ClinicalDocument>".encode(),
        "n.docx": word.getvalue(),
        "n.pdf": pdf.getvalue(),
    }


def document(rng, folder):
    text, files = documents()
    name = rng.choice(sorted(files))
    assert text in " ".join(document_text(files[name], name).split())
    with suppress(InputError):
        document_text(damaged_file(files[name], rng), name).encode()


def model(rng, folder):
    path, book = folder / "m.hopi", codebook()
    write_model(small_model(), path)
    assert Model.load(path).predict("cough").of(book["486"]) > 0.9
    members = members_of(path.read_bytes())
    name = rng.choice([*members, "manifest.json", "manifest.json", "labels.json"])
    is_json = members[name].startswith(b"{") and rng.random() < 0.8
    members[name] = (
        json.dumps(odd_value(json.loads(members[name]), rng)).encode() if is_json else damaged(members[name], rng)
    )
    if name != "manifest.json":  # as a faulty program would write it, with the checksum right
        manifest = json.loads(members["manifest.json"])
        manifest["sha256"][name] = hashlib.sha256(members[name]).hexdigest()
        members["manifest.json"] = json.dumps(manifest)
    path.write_bytes(damaged(path.read_bytes(), rng) if rng.random() < 0.1 else zipped(members))
    with suppress(InputError):
        opened = Model.load(path)
        card, checker = opened.file.card, Checker(opened)
        "".join((card.name, card.recipe, card.trained_on, card.created, *card.details)).encode()
        for text in ("cough", "an ulcer and a cough, no ulcer pain", "fever"):
            prediction = opened.predict(text)
            assert prediction.abstained or abs(prediction.p[book.leaf_numbers].sum() - 1) < 1e-6
            assert 0 <= (checker.check(Record.typed("486"), prediction).suspicion or 0) <= 1
            assert all(abs(clue.strength) <= 1 for clue in Evidence(opened, text, prediction.span).clues(book["486"]))


@cache
def small_model():
    """Each of two parts takes "cough" for 486, and "ulcer" for the category 531."""
    words, ones, parts = ["cough", "ulcer"], np.ones(2), []
    for kind, data, scores in (
        (phrases.KIND, phrases.pack(words, ones, [1] * 5), np.eye(2)),
        (treebank.TFIDF, treebank.Vocabulary(words, [1, 1, 1], False).pack(), np.eye(3)[:, 1:]),
    ):
        graph = Graph()
        weighed = graph.Mul(graph.Gather(5 * scores, graph.flat("ids")), graph.Reshape("weights", np.array([-1, 1])))
        parts.append(Part(graph.finish(graph.sum_by_row(weighed)), kind, data))
    card = Card("Two words", "test", "nothing", False, "2020-01-01", {"limits": "many"})
    return ModelFile(card, tuple(parts), ("486", "531"), ones, ones, ones)


def odd_value(value, rng):
    """A JSON value with one place in it changed or dropped."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(ODD_JSON)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = odd_value(value[key], rng)
    return value


TARGETS = {target.__name__: target for target in (spelling, section, table, document, model)}


def fuzz(name, minutes, seed):
    """Prints the first failure of each kind, and returns how many there were in all."""
    kinds, first, end = Counter(), seed, time.process_time() + 60 * minutes
    with tempfile.TemporaryDirectory() as folder:
        while seed == first or time.process_time() < end:
            began = time.process_time()
            try:
                TARGETS[name](random.Random(seed), Path(folder))
                assert seed == first or time.process_time() - began < SLOWEST, "too slow"
            except Exception as error:
                kind = type(error), traceback.extract_tb(error.__traceback__)[-1][:2]
                kinds[kind] += 1
                if kinds[kind] == 1:
                    print(f"{name} --seed {seed}\n{traceback.format_exc(-3)[-1500:]}", flush=True)
            seed += 1
    print(f"{name}: {seed - first:,} cases, {kinds.total():,} failures of {len(kinds)} kinds", flush=True)
    return kinds.total()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=10, help="of processor time, for each target")
    parser.add_argument("--seed", type=int, default=0, help="the first case")
    options = parser.parse_args()
    raise SystemExit(any([fuzz(name, options.minutes, options.seed) for name in options.targets]))  # noqa: C419
