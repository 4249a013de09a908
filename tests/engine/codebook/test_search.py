import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.codebook.search import search


def codes(query, limit=5):
    return [node.code for node in search(query, limit)]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("heart attack", "410"),
        ("CHF exacerbation", "428.0"),
        ("COPD exacerbation", "491.21"),
        ("UTI", "599.0"),
        ("pneumonia", "486"),
        ("hip fractures", "820"),
        ("diarrhoea", "787.91"),
        ("meniere", "386.0"),
        ("acute appendic", "540"),
        ("pneumonia zzzz", "486"),
    ],
)
def test_words(query, code):
    assert any(found.startswith(code) for found in codes(query, 3))


@pytest.mark.parametrize("query", ["0389", "038.9", "38.9", " 038,9 ", "038.9 - Septicemia"])
def test_a_code_in_any_spelling(query):
    assert codes(query) == ["038.9"]


def test_a_code_gives_what_lies_under_it():
    assert codes("410.7") == ["410.7", "410.70", "410.71", "410.72"]
    assert codes("v5", 1) == ["V50"]


@pytest.mark.parametrize("query", ["", "  ", "|", "zzzzzz", "999.99"])
def test_nothing_matches(query):
    assert codes(query) == []


@given(st.text())
def test_any_query_is_answered_within_its_limit(query):
    assert len(search(query, 7)) <= 7
