"""`hopi-train paper`, from a table to the report."""

import csv
from dataclasses import replace

import pytest
from sklearn.metrics import f1_score

from engine.model.model import Model
from training.cli.main import main
from training.options import Options
from training.paper import linear, neural
from training.paper.neural import Design
from training.paper.ontology import ontology
from training.paper.records import Records, read_records
from training.paper.study import RECIPES, Study
from training.paper.tables import published


def arguments(folder, *more):
    return ["paper", str(folder / "notes.csv"), "--out", str(folder / "out"), "--quick", "--epochs", "1", *more]


def rows(folder, name):
    with (folder / "out" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    with (folder / "notes.csv").open("w", newline="") as file:
        table = [(each.id, f"=<script> {each.text}", each.code) for each in examples]
        rare = [(f"r{leaf}", f"=<script> cough {leaf}", ontology().labels["terminal"][leaf]) for leaf in range(20)]
        csv.writer(file).writerows([("id", "text", "code"), *table, *rare])
    assert main(arguments(folder)) == 0
    return folder


def test_the_report_holds_every_table_and_figure(folder):
    page = (folder / "out/report.html").read_text(encoding="utf-8")
    assert all(f"Table {number}." in page and rows(folder, f"table{number}") for number in range(1, 12))
    assert all(f"Figure {number}." in page and rows(folder, f"figure{number}") for number in range(4, 8))
    assert "trained by skip-gram" in page and "0.272 (0.264-0.281)" in page
    assert [row["f1"] == "not run" for row in rows(folder, "table11")] == [False, False, True, True]
    assert [Model.load(folder / f"out/models/{name}.hopi").file.card.recipe for name in RECIPES] == list(RECIPES)


def test_errors_are_ordered_and_their_text_stays_text(folder):
    most, least = (rows(folder, f"errors_{name}_confident") for name in ("most", "least"))
    assert all(row["predicted"] != row["recorded"] and not row["history"].startswith("=") for row in most + least)
    assert float(most[0]["probability"]) > float(most[-1]["probability"])
    assert float(least[0]["probability"]) < float(least[-1]["probability"])
    page = (folder / "out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page


def test_a_table_scores_the_right_answers(folder):
    study = Study(read_records(folder / "notes.csv"), folder / "out", Options(epochs=1), is_quick=True)
    outcomes, truth = study.run(), ontology().targets(study.test.codes, "major")
    for table, level in (("table5", "major"), ("table6", "terminal")):
        for row in rows(folder, table):
            guesses = outcomes[Design(row["model"], level)].guesses["major"]
            assert float(row["f1"]) == pytest.approx(f1_score(truth, guesses, average="weighted"), abs=1e-6)
    assert float(rows(folder, "table7")[2]["recall"]) > 0.7


def test_a_stopped_run_goes_on_to_the_same_result(folder, monkeypatch):
    before, train, trained = rows(folder, "table1"), neural.train, []

    def stop_at_the_second(model, design, dataset, l2, options):
        trained.append(l2)
        if len(trained) == 2:
            raise KeyboardInterrupt
        train(model, design, dataset, l2, options)

    (folder / "out/progress/gru-atomic.chapter.random.npz").unlink()
    monkeypatch.setattr(neural, "train", stop_at_the_second)
    monkeypatch.delattr(linear, "search")
    assert [main(arguments(folder)), main(arguments(folder))] == [130, 0]
    assert trained == [0, 1e-4, 1e-4]
    assert rows(folder, "table1") == before


def test_other_settings_are_not_mixed_in(folder, capsys):
    assert main(arguments(folder, "--seed", "1")) == 2
    assert "other records or settings" in capsys.readouterr().err


def test_lists_of_codes_give_the_pretrained_rows(examples, tmp_path, monkeypatch):
    designs = Study.designs
    monkeypatch.setattr(Study, "designs", lambda study: [d for d in designs(study) if d.level != "terminal"][12:])
    records = Records(examples, {}, {each.id: [each.code, "401.9"] for each in examples})
    outcomes = Study(records, tmp_path, Options(epochs=1)).run()
    for level, is_same in (("chapter", True), ("major", False)):
        random = Design("gru-gru", level)
        pretrained = outcomes[replace(random, initialisation="pretrained")]
        assert (pretrained.confidence == outcomes[random].confidence).all() == is_same
        assert replace(random, initialisation="pretrained-composed") in outcomes


def test_the_published_values_match_the_abstract():
    values = published()
    assert len(values) == 7 * 7 + 4 * 4
    assert values[7, "gru-atomic"].f1[1:] == (0.232, 0.249) and values[1, "tfidf-atomic"].f1[1:] == (0.662, 0.682)
