import json

import pytest
from sqlcipher3 import dbapi2 as sqlite

from engine.audit.finding import Finding, Record
from engine.audit.store import who
from engine.audit.summary import Summary
from engine.audit.verdict import Verdict, propose_key
from engine.errors import InputError


@pytest.mark.parametrize(("right", "key"), [("486", "PD3"), ("410.11", "PD4"), ("410.72", "PD5"), ("428.0", "PDIS")])
def test_the_key_is_proposed_from_the_two_codes(book, right, key):
    assert propose_key(book["410.71"], book[right], [book["428.0"]]) == key


def test_a_verdict_is_kept_beside_the_recorded_code(audit):
    audit.give_verdict(1, Verdict("incorrect", "41071", "PD3", "See day 2 \ud83d"))
    audit.give_verdict(2, Verdict("correct", "41071", "PD3"))
    assert audit.entry(1).verdict == Verdict("incorrect", "410.71", "PD3", "See day 2 ?")
    assert audit.entry(1).episode.code.node.code == "428.0"
    assert audit.entry(2).verdict == Verdict("correct")


@pytest.mark.parametrize("code", ["", "410", "999.99", "4280"])
def test_incorrect_needs_another_complete_code(audit, code):
    with pytest.raises(InputError):
        audit.give_verdict(1, Verdict("incorrect", code))
    assert audit.entry(1).verdict is None and audit.undo() is None


def test_undo_steps_back_and_the_trail_keeps_every_step(audit):
    audit.give_verdict(1, Verdict("query"))
    audit.give_verdict(1, Verdict("correct"))
    assert (audit.undo(), audit.entry(1).verdict) == (1, Verdict("query"))
    assert (audit.undo(), audit.entry(1).verdict, audit.undo()) == (1, None, None)
    trail = audit.store.query("SELECT who, action, before, after FROM trail WHERE episode = 1 ORDER BY number")
    assert [(name, action, *((json.loads(v) or {}).get("kind") for v in both)) for name, action, *both in trail] == [
        (who(), "verdict", None, "query"),
        (who(), "verdict", "query", "correct"),
        (who(), "verdict undone", "correct", "query"),
        (who(), "verdict undone", "query", None),
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM trail",
        "UPDATE trail SET who = ''",
        "INSERT OR REPLACE INTO trail SELECT * FROM trail",
        "UPDATE episodes SET code = '486'",
        "INSERT OR REPLACE INTO episodes SELECT * FROM episodes",
    ],
)
def test_the_trail_and_the_record_cannot_be_rewritten(audit, sql):
    with pytest.raises(sqlite.IntegrityError):
        audit.store.query(sql)


def test_scoring_again_changes_no_verdict_and_no_flag_raised_by_hand(audit, score):
    audit.give_verdict(5, Verdict("incorrect", "410.71", "PD3"))
    added = audit.add_by_hand("", "Cough", "486", Record.typed("486"), Finding("Looks odd."))
    audit.start_scoring({"name": "another"}, score(range(1, 101), every=7))
    audit.give_verdict(5, Verdict("incorrect", "410.71", "PD3", "A second look"))
    assert audit.entry(5).finding.status() == "not_flagged" and Summary(audit).flag_reviews.incorrect == 1
    assert audit.entry(200).finding is None
    assert (audit.entry(added).finding.status(), audit.notes([added])) == ("flagged", ["Cough"])
