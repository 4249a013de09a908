"""Examples to learn from, out of anything that can be audited."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

from engine.audit.audit import Audit, Entry
from engine.audit.importing import import_to_memory
from engine.audit.store import SUFFIX
from engine.cli.shell import ask_passphrase, say
from engine.codebook.tree import codebook
from engine.errors import InputError
from engine.notes.episodes import Source
from engine.notes.section import find_hopi
from training.corpus import Example


def read_corpus(path: Path, notes: Path | None = None, columns: Mapping[str, str] | None = None) -> list[Example]:
    """A table, a MIMIC folder or an audit file. Says how many records each step dropped."""
    if path.suffix.lower() == SUFFIX:
        audit = Audit.open(path, ask_passphrase(), to_write=False)
    else:
        audit = import_to_memory(Source(path, notes, columns or {}))
    with closing(audit):
        return examples_of(audit, say)


def examples_of(audit: Audit, report: Callable[[str], object]) -> list[Example]:
    """Each usable episode's history, under the auditor's code where there is one."""
    dropped = Counter({"rejected rows": audit.store.setting("import")["rejected"]})
    examples, headed = [], 0
    for entry, note in entries_with_notes(audit):
        section = find_hopi(note)
        if (example := example_of(entry, note[slice(*section.span)])) is None:
            dropped["episodes without a note"] += 1
        elif not example.code:
            dropped["episodes without a usable code"] += 1
        else:
            headed += section.heading is not None
            examples.append(example)
    losses = ", ".join(f"{count:,} {what}" for what, count in dropped.items() if count)
    if not examples:
        raise InputError(f"No episode has both a note and a usable code ({losses}).")
    report(f"Using {len(examples):,} episodes{f'; dropped {losses}' if losses else ''}.")
    if headed < len(examples):
        report(f"A history heading was found in {headed / len(examples):.0%} of the notes; the others are read whole.")
    return examples


def entries_with_notes(audit: Audit) -> Iterator[tuple[Entry, str]]:
    for first in range(1, len(audit) + 1, 500):
        numbers = range(first, min(first + 500, len(audit) + 1))
        yield from zip(audit.entries(numbers), audit.notes(numbers), strict=True)


def example_of(entry: Entry, history: str) -> Example | None:
    """A retired code is learnt at its node. An E code is never a principal one, and an open query is not settled."""
    if not any(map(str.isalpha, history)):
        return None
    episode, kind = entry.episode, entry.verdict.kind if entry.verdict else None
    node, corrected = episode.code.node, ""
    if entry.verdict and kind == "incorrect":
        node, corrected = codebook()[entry.verdict.code], node.code if node else ""
    code = "" if node is None or node.is_external_cause or kind in ("query", "unsafe") else node.code
    return Example(history, code, episode.id, episode.patient_id, corrected)
