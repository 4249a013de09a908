from contextlib import closing
from dataclasses import replace

from engine.audit.finding import TRAINED_ON, Checker, Record
from engine.audit.importing import import_to_memory
from engine.audit.scoring import Scorer, batches, score_file
from engine.model.file import write_model
from engine.model.memory import remember
from engine.model.model import Model


def test_a_child_scores_beside_the_writer_and_gets_what_one_run_would(opened, path, passphrase):
    found = []
    for numbers in ([1, 2], [10]):
        score_file(path, passphrase, None, numbers, found.extend)
    assert found == Scorer(None)(next(batches(opened, [1, 2, 10])))
    assert [each.has_heading for each in found] == [True, True, None]


def test_a_local_model_does_not_judge_what_it_learnt_and_has_the_bundled_one_beside_it(model, source, tmp_path):
    learnt, new = "Fever and a productive cough for three days.", "Pleuritic chest pain, fever and rusty sputum."
    card = replace(model.file.card, patient_data=True)
    write_model(replace(model.file, card=card, salt=b"s", trained_hashes=remember([learnt], b"s")), tmp_path / "m.hopi")
    source.episodes.write_text(f'code,text\n486,"HPI: {learnt}"\n486,"{new}"\n')
    with closing(import_to_memory(source)) as audit:
        first, second = (each.finding for each in Scorer(tmp_path / "m.hopi")(next(batches(audit, [1, 2]))))
    assert (first.status(), first.reason) == ("not_scored", TRAINED_ON)
    assert second.suspicion is not None and second.second_opinion.startswith("The bundled model")


def test_a_single_note_that_the_model_learnt_is_not_judged_either(model):
    note = "Fever and a productive cough for three days."
    local = Model(replace(model.file, salt=b"s", trained_hashes=remember([note], b"s")))
    assert Checker(local).check(Record.typed("486"), local.predict(note.upper())).reason == TRAINED_ON
    assert Checker(local).check(Record.typed("486"), local.predict(f"{note} Now a rash.")).suspicion is not None
