import csv
from dataclasses import replace

import numpy as np
import pytest

from engine.audit.importing import import_to_memory
from engine.audit.verdict import Verdict
from engine.cli.main import main as hopi
from engine.errors import InputError
from engine.model.evidence import Evidence
from engine.model.model import Model
from engine.notes.episodes import Source
from training.adapt.lessons import prepare
from training.adapt.recipe import fit
from training.cli.main import main as hopi_train
from training.options import Options
from training.reading import examples_of


@pytest.fixture(scope="module")
def site(examples):
    """A hospital that records its pneumonias as 485, and writes "zorp" for them."""
    return [replace(each, text=f"Zorp. {each.text}", code="485") if each.code == "486" else each for each in examples]


@pytest.fixture(scope="module")
def adapted(site):
    return Model(fit("adapt", site, Options()))


def findings(path):
    with path.open(encoding="utf-8-sig") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def test_it_learns_the_site_and_forgets_nothing(adapted, model, book):
    text = "Zorp. Three days of fever and productive cough, with a right lower lobe infiltrate."
    assert adapted.predict(text).best_under(None).code == "485" != model.predict(text).best_under(None).code
    assert "Zorp" in [text[slice(*clue.span)] for clue in Evidence(adapted, text, (0, len(text))).clues(book["485"])]
    assert adapted.predict("Acute gout of the big toe, with urate crystals.").top("major", 1)[0][0].code == "274"
    assert adapted.predict("The train to Leeds leaves from platform four at noon.").abstained
    assert adapted.file.card.patient_data


def test_a_surname_in_a_few_notes_changes_neither_vocabulary_nor_prediction(site, adapted):
    named = [replace(each, text=f"Quenneville {each.text}") if at < 4 else each for at, each in enumerate(site)]
    other = Model(fit("adapt", named, Options()))
    assert [part.featuriser_data for part in other.file.parts] == [part.featuriser_data for part in adapted.file.parts]
    assert np.array_equal(other.predict(named[0].text).p, adapted.predict(named[0].text).p)


def test_a_patient_or_a_copied_note_is_never_in_two_folds(examples):
    short = [replace(each, text=each.text[:80]) for each in examples]
    linked = [
        *short,
        replace(short[0], text=short[0].text.upper(), patient="other"),
        replace(short[5], patient="other"),
    ]
    lessons, rows = prepare(linked, 10, print), np.arange(len(linked))
    for seed in range(5):
        assert any({0, 5, *rows[-2:]} <= set(fold) for fold in lessons.folds(rows, 5, seed))


def test_cross_checking_finds_the_error_and_the_saved_model_will_not_audit_its_own_notes(site, write_table, tmp_path):
    table = write_table([replace(site[0], code="540.9"), replace(site[1], code="junk"), *site[2:]])
    out, saved = tmp_path / "findings.csv", tmp_path / "site.hopi"
    assert hopi_train(["crosscheck", str(table), "--out", str(out), "--save-model", str(saved)]) == 0
    found = findings(out)
    assert list(found)[:2] == ["e1", "e0"] and found["e0"]["status"] == "flagged"
    assert "bundled model" in found["e0"]["second_opinion"] and found["e1"]["suggested_code"].startswith("41")
    assert hopi(["audit", str(table), "--model", str(saved), "--out", str(out)]) == 0
    assert findings(out)["e0"]["status"] == "not_scored" and "Cross-check" in findings(out)["e0"]["reason"]


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        ("fit episodes.csv --recipe adapt --min-patients 3 --out site.hopi", "a name in 3 notes"),
        ("crosscheck episodes.csv --out findings.csv --save-model site.hopi", "a name in 10 notes"),
    ],
)
def test_saving_a_model_without_patient_ids_warns_of_names(site, write_table, monkeypatch, capsys, command, warning):
    monkeypatch.chdir(write_table([replace(each, patient=None) for each in site]).parent)
    assert hopi_train(command.split()) == 0 and warning in capsys.readouterr().err
    assert hopi_train(["evaluate", "site.hopi", "episodes.csv"]) == 0 and "patient id" not in capsys.readouterr().err


def test_the_auditors_code_is_learnt_and_an_open_query_is_not(examples, write_table):
    audit = import_to_memory(Source(write_table(examples)))
    audit.give_verdict(1, Verdict("incorrect", "411.1"))
    audit.give_verdict(2, Verdict("query"))
    first, second = examples_of(audit, print)[:2]
    assert (first.code, first.recorded_code, second.id) == ("411.1", "410.71", "e2")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda examples: examples[:20], "too few"),
        (lambda examples: [replace(each, code="486") for each in examples], "nothing to tell apart"),
        (lambda examples: [replace(each, patient="one") for each in examples], "different patients"),
        (lambda examples: [replace(each, text=f"See previous note {each.id}.") for each in examples], "clinical"),
    ],
)
def test_an_unusable_corpus_is_refused(examples, spoil, cause):
    with pytest.raises(InputError, match=cause):
        fit("adapt", spoil(examples), Options())
