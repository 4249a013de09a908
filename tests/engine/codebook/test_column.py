import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.codebook.column import CodeColumn, Numeric
from engine.codebook.tree import codebook

columns = st.lists(st.sampled_from([leaf.code for leaf in codebook().leaves]), min_size=1, max_size=40)


def read(*values):
    """A code; `!` for an invalid one; `?` where no finding is possible."""
    column = CodeColumn(values)
    readings = map(column.read, values)
    return " ".join(each.node.code if each.node else "?" if each.is_unreadable else "!" for each in readings)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ("038.9 428 250.00 486 999.99", "038.9 428 250.00 486 !"),
        ("428 486", "428 486"),
        ("0389 389 4280 311", "038.9 389 428.0 311"),
        ("38.9 42 250 428 486 V57.89", "038.9 042 250.00 428.0 486 V57.89"),
        ("389 42 4280 25000 311 845", "038.9 ? 428.0 250.00 ? ?"),
        ("38,9 428 410,71", "038.9 428.0 410.71"),
        ("42 389 486", "? ? 486"),  # nothing shows whether this column had dots
        ("42 389 4019 410.71", "? ? 401.9 410.71"),  # and this one had both
        ("389.0 4280.0 486.0 V5789", "038.9 428.0 486 V57.89"),  # pandas, undotted
        ("38.9 428.0 486.0 250.0", "038.9 428.0 486 250.00"),  # pandas, dotted
        ("38.90 428.00 486.00", "038.9 428.0 486"),  # two fixed decimals
        ("038.9 428.0 I21.4 E11.9 81.54 0DTJ4ZZ", "038.9 428.0 ? ? ? ?"),
        ("I214 J189 V5789 E8490 486", "? ? ? ? 486"),
        ("4280 486 V5789 E8490", "428.0 486 V57.89 E849.0"),
        ('="0389" NA 410-414 pneumonia', "038.9 ? ! !"),
    ],
)
def test_a_value_is_judged_by_its_column(values, codes):
    assert read(*values.split()) == codes


def test_a_restored_code_says_so_and_an_ambiguous_one_names_its_candidates():
    column = CodeColumn(["42", "389", "4280", "311"])
    assert "Read as 038.9" in column.read("389").remark
    assert "031.1 or 311" in column.read("311").remark
    assert column.read("4280").remark == ""


def test_a_workbook_number_has_lost_its_zeros_and_its_text_has_not():
    assert read("038.9", Numeric("428"), "428") == "038.9 428.0 428"


def test_a_code_that_was_once_whole_is_not_given_a_zero_unless_its_date_allows_nothing_else():
    column = CodeColumn(["38.9", "276.5"])
    assert column.read("276.5", "2014-01-01").node.code == "276.50"
    for date in ("2004-01-01", ""):
        assert "276.5 or 276.50" in column.read("276.5", date).remark


def test_codes_that_were_once_whole_are_no_sign_of_damage():
    assert read("276.5", "780.6", "518.5", "799.2", "428") == "276.5 780.6 518.5 799.2 428"


@given(columns, st.sampled_from([".", ""]))
def test_a_clean_column_is_left_alone(codes, dot):
    assert read(*(code.replace(".", dot) for code in codes)) == " ".join(codes)


@given(columns, st.sampled_from([".", ""]))
def test_damage_that_shows_never_gives_another_code(codes, dot):
    codes = ["042", *codes]
    values = [code.replace(".", dot) for code in codes]
    found = read(*(value if value[0] in "VE" else f"{float(value):g}" for value in values)).split()
    assert all(reading in (code, "?") for code, reading in zip(codes, found, strict=True))
