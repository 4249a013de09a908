"""The paper's records and its three folds (3.2, 3.3)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from tqdm import tqdm

from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.notes import mimic
from engine.notes.section import find_hopi
from training.corpus import Example, hold_out
from training.paper.ontology import ontology
from training.reading import read_corpus

_TEST, _VALIDATION = 0.2, 0.1


@dataclass(frozen=True, slots=True)
class Records:
    examples: Sequence[Example]  # one for each summary, with its admission as its id
    dropped: Mapping[str, int] = field(default_factory=dict)  # by step, in order
    diagnoses: Mapping[str, Sequence[str]] = field(default_factory=dict)  # all the codes of each admission


def read_records(corpus: Path, notes: Path | None = None, columns: Mapping[str, str] | None = None) -> Records:
    return read_mimic(corpus) if corpus.is_dir() else Records(read_corpus(corpus, notes, columns))


def read_mimic(folder: Path) -> Records:
    """Only the histories are kept as the notes stream past."""
    primary: dict[str, str | None] = {}
    diagnoses = defaultdict(list)
    for admission, is_primary, code in _icd9_diagnoses(folder):
        if is_primary:
            primary[admission] = code
        if code:
            diagnoses[admission].append(code)
    broken, other, erroneous, uncoded, unknown, empty = steps = (
        "rows that could not be read",
        "notes other than discharge summaries",
        "summaries marked as errors",
        "summaries without an ICD-9 code of sequence number 1",
        "summaries whose code is not in the code book",
        "summaries without a history of present illness",
    )
    dropped, examples, table = Counter(dict.fromkeys(steps, 0)), [], mimic.notes(folder)
    for row in tqdm(table.rows(["id", "text"]), f"Reading {table.name}", unit=" notes", delay=2):
        admission = row.fields.get("id", "").strip()
        if row.problem:
            dropped[broken] += 1
        elif not mimic.is_summary(row):
            dropped[other] += 1
        elif mimic.is_marked_as_error(row):
            dropped[erroneous] += 1
        elif (code := primary.get(admission)) is None:
            dropped[unknown if admission in primary else uncoded] += 1
        elif (section := find_hopi(row.fields["text"])).heading is None:
            dropped[empty] += 1
        else:
            history = row.fields["text"][slice(*section.span)]
            examples.append(Example(history, code, admission, row.fields.get("patient", "").strip()))
    if not dropped.total() + len(examples):
        raise InputError(f"{table.name} holds no notes. MIMIC's open demo has none: the full release is needed.")
    if not examples:
        losses = ", ".join(f"{count:,} {what}" for what, count in dropped.items() if count)
        raise InputError(f"{table.name} has no discharge summary with a history and a code ({losses}).")
    return Records(examples, dropped, {example.id: diagnoses[example.id] for example in examples})


def split(examples: Sequence[Example], seed: int, by_patient: bool = False) -> list[list[Example]]:
    """The training, validation and test folds. An admission stays whole, and a patient too if asked."""
    grouped = [replace(example, patient=(by_patient and example.patient) or example.id) for example in examples]
    rest, test = hold_out(grouped, _TEST, seed)
    training, validation = hold_out(rest, _TEST + _VALIDATION, seed)  # the same draw, with a wider net
    if not (training and validation and test):
        raise InputError(f"{len(examples):,} records are too few to fill a training, a validation and a test fold.")
    return [training, validation, test]


def _icd9_diagnoses(folder: Path) -> Iterator[tuple[str, bool, str | None]]:
    for row in mimic.diagnoses(folder).rows(["id", "code", "sequence"]):
        fields = {name: cell.strip() for name, cell in row.fields.items()}
        if fields.get("id") and fields["code"] and fields.get("edition", "9") == "9":
            yield fields["id"], fields["sequence"] in ("1", "1.0"), _label(fields["code"])


@cache
def _label(code: str) -> str | None:
    """A retired code that has left the book is read as its nearest ancestor there."""
    found = (codebook().find(code[:length]) for length in range(len(code), 0, -1))
    return next((node.code for node in found if node and node.code in ontology()), None)
