import pytest

from engine.audit.summary import Bar, Summary
from engine.audit.verdict import Verdict
from engine.audit.worklist import Selection, Worklist

NUMBERS = range(1, 401)
BY_SUSPICION = sorted(NUMBERS, key=lambda n: (n % 5 > 0, -n))


@pytest.mark.parametrize(
    ("selection", "passes"),
    [
        (Selection(), lambda n: True),
        (Selection(status="flagged"), lambda n: n % 5 == 0),
        (Selection(level="terminal"), lambda n: n % 5),
        (Selection(chapter="460-519"), lambda n: n % 3 == 0),
        (Selection(coder="Bo", specialty="Heart", status="not_flagged"), lambda n: n % 4 == 0 and n % 5),
        (Selection(coder="Nobody"), lambda n: False),
        (Selection(since="2014-03", until="2014-04"), lambda n: n % 12 in (2, 3)),
        (Selection(is_reviewed=True), lambda n: n == 7),
    ],
)
def test_filters_keep_the_most_suspect_first(audit, selection, passes):
    audit.give_verdict(7, Verdict("correct"))
    assert Worklist(audit).select(selection).tolist() == list(filter(passes, BY_SUSPICION))


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("sort", "key"), [("number", int), ("coder", lambda n: n % 4 == 0), ("date", lambda n: n % 12)]
)
def test_sorts(audit, sort, key, is_reversed):
    found = Worklist(audit).select(Selection(sort=sort, is_reversed=is_reversed))
    assert found.tolist() == sorted(BY_SUSPICION, key=key, reverse=is_reversed)


def test_it_is_usable_while_scoring_runs_and_knows_where_to_resume(opened, score):
    worklist, scored = Worklist(opened), list(score(range(1, 11)))
    opened.save_findings(scored)
    worklist.take(scored)
    for each in (worklist, Worklist(opened)):
        assert each.select(Selection()).tolist()[:3] == [10, 5, 9]
        assert each.unscored().tolist() == list(range(11, 401))


def test_the_overview(audit):
    audit.give_verdict(5, Verdict("incorrect", "410.71"))
    audit.give_verdict(10, Verdict("correct"))
    audit.give_verdict(15, Verdict("query"))
    summary = Summary(audit)
    assert summary.flags_by("coder") == [Bar("Ann", 60, 300), Bar("Bo", 20, 100)]
    assert [(bar.label.split("  ")[0], bar.count) for bar in summary.commonest_pairs(1)] == [("428.0 to 410.71", 54)]
    assert [(bar.count, bar.out_of) for bar in summary.progress()] == [(400, 400), (3, 80), (1, 2), (0, 0)]
    assert summary.accuracy() is None
