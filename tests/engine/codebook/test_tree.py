import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.codebook.icd10 import equivalents
from engine.codebook.spelling import dotted
from engine.codebook.tree import LEVELS, codebook

nodes = st.integers(0, len(codebook().nodes) - 1).map(codebook().nodes.__getitem__)


def test_counts(book):
    assert sum(not node.is_group for node in book.nodes) == 17_553
    assert len(book.leaves) == 14_567
    assert len(book.children(None)) == 19
    assert len({node.code for node in book.nodes}) == len(book.nodes)


@pytest.mark.parametrize(
    "path",
    [
        "390-459 410-414 410 410.7 410.71",
        "320-389 327-327 327",
        "140-239 209-209 209",
        "630-679 630-633 633",
        "630-679 634-639 634",
        "V01-V91 V01-V06 V06",
        "V01-V91 V07-V09 V07",
        "E000-E999 E849-E849 E849 E849.0",
        "280-289 280",
        "740-759 740",
    ],
)
def test_paths(book, path):
    assert [node.code for node in book.path(book[path.split()[-1]])] == path.split()


@pytest.mark.parametrize(
    ("code", "title"),
    [
        ("486", "Pneumonia, organism unspecified"),
        ("386.0", "Ménière's disease"),
        ("556", "Ulcerative colitis"),
        ("344.0", "Quadriplegia and quadriparesis"),
        ("646.3", "Recurrent pregnancy loss"),
        ("779.3", "Disorder of stomach function and feeding problems in newborn"),
        ("784.4", "Voice and resonance disorders"),
        ("799.2", "Signs and symptoms involving emotional state"),
        ("999.7", "Rh and other non-ABO incompatibility"),
        ("V50.4", "Prophylactic organ removal"),
        ("V90.8", "Other specified retained foreign body"),
        (
            "V36.01",
            "Other multiple birth (three or more), mates liveborn and stillborn, born in hospital, delivered by",
        ),
        ("V61.22", "Counseling for perpetrator of parental child abuse"),
    ],
)
def test_titles_that_the_source_packages_have_wrong(book, code, title):
    assert book[code].title.startswith(title)


def test_titles_are_clean(book):
    assert [node.code for node in book.nodes if not node.title or node.title != " ".join(node.title.split())] == []


def test_a_chapter_without_sub_chapters_stands_for_its_own(book):
    assert book.at_level(book["280.0"], "subchapter") == book["280-289"]
    assert book.at_level(book["410"], "terminal") is None


@given(nodes)
def test_a_node_lies_within_its_parent(book, node):
    parent = book.nodes[node.parent] if node.parent >= 0 else None
    assert node in book.children(parent)
    assert node.billable == (not book.children(node))
    if parent and not node.is_group:
        first, _, last = parent.code.partition("-")
        assert first <= node.code.partition(".")[0] <= last if last else node.code.startswith(parent.code)


@given(nodes)
def test_a_leaf_range_holds_the_leaves_under_the_node(book, node):
    def under(node):
        return [node] if node.billable else [leaf for child in book.children(node) for leaf in under(child)]

    assert book.leaves[book.leaf_range(node)] == under(node)


@given(nodes, st.integers(0, 2**32))
def test_a_node_is_the_sum_of_its_children(book, node, seed):
    leaves = np.random.default_rng(seed).random(len(book.leaves))
    totals = book.sum_up(leaves)
    assert totals[node.number] == pytest.approx(leaves[book.leaf_range(node)].sum())
    for level in LEVELS:
        assert totals[book.level_numbers[level]].sum() == pytest.approx(leaves.sum())


@pytest.mark.parametrize(
    ("other", "level"),
    [("486", "chapter"), ("428.0", "subchapter"), ("411.1", "major"), ("410.72", "terminal"), ("410.7", None)],
)
def test_where_paths_part(book, other, level):
    assert book.parting_level(book["410.71"], book[other]) == book.parting_level(book[other], book["410.71"]) == level


def test_icd10_equivalents(book):
    assert "I21.4" in [each.code for each in equivalents(book["410.71"])]
    assert equivalents(book["410"]) == []


def test_billable_codes_and_titles_are_cms(book, shared):
    lines = (shared / "reference/CMS32_DESC_LONG_DX.txt").read_text("latin-1").splitlines()
    theirs = {dotted(code): title for code, title in (line.split(None, 1) for line in lines)}
    assert {leaf.code for leaf in book.leaves} == theirs.keys()
    differing = {leaf.code for leaf in book.leaves if _letters(leaf.title) != _letters(theirs[leaf.code])}
    assert differing == {"V36.01", "V61.22"}  # CMS repeats their neighbours'


def test_groups_are_the_cdcs(book, shared):
    tabular = (shared / "reference/cdc_tabular_fy2012.txt").read_text("utf-8", "replace")
    headings = re.findall(r"^[^a-z\n]+\(([VE]?\d+)(?: ?- ?([VE]?\d+))?\) *$", tabular, re.M)
    theirs = {f"{first}-{last or first}" for first, last in headings}
    ours = {node.code for node in book.nodes if node.is_group}
    assert ours - theirs == set()
    assert theirs - ours == {"290-299", "800-829", "870-897", "E800-E848"}  # headings over several sub-chapters


def _letters(title):
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", title.lower()))
