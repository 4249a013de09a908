import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.codebook.spelling import first_difference, spell
from engine.codebook.tree import codebook

codes = st.sampled_from([node.code for node in codebook().nodes if not node.is_group])


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("0389", "038.9"),
        (" 038.9 ", "038.9"),
        ("v5789", "V57.89"),
        ("E8490", "E849.0"),
        ("428,0", "428.0"),
        ("486.", "486"),
        ("'0389", "038.9"),
        ("４２８．０", "428.0"),
        ("038.9 - Septicemia", "038.9"),
        ("038.42 E. coli septicemia", "038.42"),
        ("428.0, CHF", "428.0"),
        ("390 – 459", "390-459"),
    ],
)
def test_usual_spellings(typed, code):
    assert spell(typed) == code


@pytest.mark.parametrize("typed", ["", "38.9", "I21.4", "428.001", "486 428.0", "486,V58.61", "401.9x", "٤٨٦", "E84.9"])
def test_what_is_not_one_code(typed):
    assert spell(typed) is None


@given(codes, st.sampled_from([".", ",", ""]), st.booleans(), st.sampled_from(["{}", " {}\t", "{} - Title", '"{}"']))
def test_every_code_is_found_however_it_is_spelt(book, code, dot, is_lower, frame):
    typed = frame.format(code.replace(".", dot))
    assert book.find(typed.lower() if is_lower else typed) == book[code]


def test_no_two_codes_share_an_undotted_form(book):
    assert all(spell(node.code.replace(".", "")) == node.code for node in book.nodes)


@given(st.text("0123456789VEve.,- x") | st.text())
def test_spelling_twice_changes_nothing(typed):
    code = spell(typed)
    assert code is None or spell(code) == code


@pytest.mark.parametrize(("other", "character"), [("411.1", 3), ("410.11", 4), ("410.72", 5)])
def test_first_difference(other, character):
    assert first_difference("410.71", other) == character
