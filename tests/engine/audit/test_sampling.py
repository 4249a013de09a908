import itertools
from dataclasses import replace

import pytest

from engine.audit.chapters import report_chapters
from engine.audit.export import export_findings
from engine.audit.finding import Finding, Record
from engine.audit.sampling import Design, advice, draw_sample, pooled, wilson
from engine.audit.summary import Summary
from engine.audit.verdict import Verdict
from engine.audit.worklist import FACETS, STATUSES, Selection, Worklist
from engine.codebook.tree import LEVELS
from engine.errors import InputError

WRONG = Verdict("incorrect", "410.71", "PD3")


def sample(audit, design=None):
    if design:
        draw_sample(audit, design)
    return sorted(Worklist(audit).select(Selection(status="sampled")).tolist())


def test_wilson():
    assert str(wilson(180 / 200, 200)) == str(pooled([(True, 7)] * 180 + [(False, 7)] * 20)) == "90.0% (85.1% to 93.4%)"
    assert (wilson(0, 10).low, wilson(1, 10).high) == pytest.approx((0, 1))
    assert "85% to 93%" in advice(200)


def test_alternatives_are_right_and_queries_and_unsafe_records_are_left_out(audit):
    kinds = (
        [Verdict("correct")] * 170 + [Verdict("acceptable")] * 10 + [WRONG] * 20 + [Verdict("query"), Verdict("unsafe")]
    )
    drawn = sample(audit, Design(203, 1))
    for number, verdict in zip(drawn, kinds, strict=False):
        audit.give_verdict(number, verdict)
    audit.give_verdict(next(n for n in range(5, 401, 5) if n not in drawn), WRONG)  # a flag, and no part of the rate
    assert str(Summary(audit).accuracy()) == "90.0% (85.1% to 93.4%)"
    assert "provisional: 1 of the 203" in report_chapters(audit, False)[0].paragraphs[0]


def test_samples_for_each_coder_are_weighted_by_their_episodes(audit):
    entries = list(audit.entries(sample(audit, Design(20, 1, is_per_coder=True))))
    for entry in entries:
        audit.give_verdict(entry.episode.number, WRONG if entry.episode.coder == "Bo" else Verdict("correct"))
    assert [entry.episode.coder for entry in entries].count("Bo") == 20 == len(entries) / 2
    estimate, expected = Summary(audit).accuracy(), wilson(300 / 400, 400**2 / (20 * 15**2 + 20 * 5**2))
    assert str(estimate) == str(expected)


def test_a_draw_depends_on_the_seed_alone_and_can_only_grow(new_audit):
    audit, other = new_audit(), new_audit(every=2)
    first = sample(audit, Design(50, 1))
    assert first == sample(other, Design(50, 1)) != sample(new_audit(), Design(50, 2))
    assert set(first) < set(sample(audit, Design(80, 1)))
    for design in (Design(80, 1), Design(90, 2), Design(90, 1, True), Design(0, 1)):
        with pytest.raises(InputError):
            draw_sample(audit, design)


def test_the_population_is_every_imported_episode_and_no_other(audit):
    audit.add_by_hand("", "Cough", "486", Record.typed("486"), Finding(""))
    assert sample(audit, Design(1000, 1)) == list(range(1, 401))


def test_nothing_that_is_shown_depends_on_a_blind_finding(new_audit, score, tmp_path):
    """Two audits differ only in the findings of their sampled episodes, and cannot be told apart."""

    def shown(audit):
        worklist, summary = Worklist(audit), Summary(audit)
        filters = [*(Selection(status=s) for s in (None, "sampled", *STATUSES)), *(Selection(level=s) for s in LEVELS)]
        orders = itertools.product(filters, ("suspicion", "number", "level", "verdict", *FACETS), (False, True))
        export_findings(audit, tmp_path / "findings.csv")
        return (
            [worklist.select(replace(each, sort=sort, is_reversed=down)).tolist() for each, sort, down in orders],
            list(audit.entries()),
            [summary.flags_by("coder"), summary.commonest_pairs(), summary.progress()],
            report_chapters(audit, True),
            (tmp_path / "findings.csv").read_bytes(),
        )

    one, other = new_audit(), new_audit()
    drawn = sample(one, Design(100, 1))
    other.save_findings(score(sample(other, Design(100, 1)), every=1))
    assert shown(one) == shown(other)
    for audit in (one, other):
        audit.give_verdict(next(n for n in drawn if n % 5), Verdict("correct"))
    assert all(ours != theirs for ours, theirs in zip(shown(one), shown(other), strict=True))


def test_an_episode_whose_flag_was_seen_is_marked(audit, new_audit):
    shown, undone, changed, commented, *_ = drawn = sample(new_audit(), Design(10, 1))
    audit.mark_seen([shown])
    draw_sample(audit, Design(10, 1))
    for number in (changed, commented, undone):
        audit.give_verdict(number, Verdict("correct"))
    audit.undo()
    audit.give_verdict(changed, WRONG)
    audit.give_verdict(commented, Verdict("correct", comment="Agreed"))
    assert [entry.episode.number for entry in audit.entries(drawn) if entry.was_seen] == [shown, undone, changed]
    assert audit.entry(undone).finding is None


def test_after_an_export_of_findings_every_flag_counts_as_seen(audit):
    audit.mark_all_seen()
    assert all(entry.was_seen for entry in audit.entries(sample(audit, Design(10, 1))))
