import csv
import re
from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from engine.codebook.conditions import conditions, icd10_terms, knowledge_lines
from engine.codebook.spelling import dotted
from engine.paths import KNOWLEDGE
from training import knowledge

NOTES = knowledge.written_notes()


def runs(text, length):
    words = re.findall(r"[a-z]+|\d+", text.lower())
    return {" ".join(words[at : at + length]) for at in range(len(words) - length + 1)}


def test_files_are_marked_and_hold_valid_codes_of_their_own_chapter(book):
    for file in KNOWLEDGE.glob("*/*.txt"):
        assert file.read_text(encoding="utf-8").startswith("# Model-written")
        codes = {fields[0] for fields in knowledge_lines(f"{file.parent.name}/{file.name}")}
        assert {book.path(book[code])[0].code for code in codes} == {file.stem}
    assert all(book[note.code].billable for note in NOTES)
    assert all(code in book for code in icd10_terms())


def test_no_code_or_name_is_entered_twice():
    assert len(list(knowledge_lines("conditions/*.txt"))) == len(conditions())
    for condition in conditions().values():
        assert 1 <= condition.tier <= 5
        assert len({name.lower() for name in condition.names}) == len(condition.names), condition.code


def test_coverage(book):
    named = {code for code, condition in conditions().items() if condition.names}
    majors = [book.nodes[number] for number in book.level_numbers["major"]]
    assert [major.code for major in majors if not major.is_external_cause and major.code not in named] == []
    assert sum(book[code].billable for code in named) >= 3000
    assert sum(bool(script.patients) for script in knowledge.scripts()) >= 1500
    assert len(NOTES) >= 12_000


def test_scripts_cover_most_hospital_stays(shared):
    with (shared / "reference/nhds_2010_first_listed.csv").open() as file:
        stays = {
            dotted(row["code"]): int(row["sampled_stays"]) for row in csv.DictReader(file) if row["code"][:3] != "V27"
        }
    assert sum(stays.get(script.code, 0) for script in knowledge.scripts()) / sum(stays.values()) >= 0.85


def test_notes_are_not_made_from_templates():
    phrases = Counter(run for note in NOTES for run in runs(note.text, 10))
    assert phrases.most_common(1)[0][1] <= len(NOTES) / 400
    assert sum(count for count in phrases.values() if count > 1) < 0.01 * phrases.total()
    # Stock phrases are bounded above, and would link nearly every pair of notes here.
    grams = CountVectorizer(analyzer=lambda text: runs(text, 5), max_df=30).fit_transform(note.text for note in NOTES)
    common, sizes = (grams @ grams.T).tocoo(), np.asarray(grams.sum(axis=1)).ravel()
    overlap = common.data / (sizes[common.row] + sizes[common.col] - common.data)
    assert overlap[common.row != common.col].max() < 0.4


def test_no_note_borrows_from_the_bench(shared):
    theirs = set()
    for table in ("reports", "vignettes"):
        with (shared / f"bench/{table}.csv").open(encoding="utf-8") as file:
            theirs.update(run for row in csv.DictReader(file) for run in runs(row["text"], 20))
    assert [note.text for note in NOTES if runs(note.text, 20) & theirs] == []
