import pytest

from engine.notes.dates import read_dates
from engine.notes.patients import read_patient


@pytest.mark.parametrize(
    "value",
    [
        *("2014-03-21", "2014-03-21T10:30:00Z", "2014/3/21 10:30", "20140321", "20140321103000", "41719.5"),
        *("21/03/2014", "3/21/14", "21.03.2014", "21-Mar-14", "21MAR2014", "March 21st, 2014", "21st March 2014"),
    ],
)
def test_dates(value):
    assert read_dates([value, ""], None) == ({value: "2014-03-21", "": ""}, None)


@pytest.mark.parametrize("value", ["417", "2014-11", "2014", "2014-02-30", "unknown", "03212014"])
def test_what_is_no_date_is_left_out_with_a_notice(value):
    dates, notice = read_dates([value], None)
    assert dates == {value: ""} and "not dates" in notice


def test_the_column_decides_whether_day_or_month_is_first():
    assert read_dates(["01/02/2014", "13/02/2014"], None)[0]["01/02/2014"] == "2014-02-01"
    assert read_dates(["01/02/2014", "02/13/2014"], None)[0]["01/02/2014"] == "2014-01-02"
    assert read_dates(["01/02/2014"], "dmy") == ({"01/02/2014": "2014-02-01"}, None)
    dates, notice = read_dates(["01/02/2014"], None)
    assert dates == {"01/02/2014": ""} and "--dates" in notice


@pytest.mark.parametrize(
    ("cell", "age"),
    [
        ("67", 67),
        (" 67.9 ", 67),
        ("６７ y/o", 67),
        ("18 mo", 1),
        ("3 days", 0),
        ("300", 90),
        ("-1", None),
        ("999", None),
    ],
)
def test_ages(cell, age):
    assert read_patient(cell, "").age == age


@pytest.mark.parametrize(("cell", "sex"), [("F", "female"), (" male", "male"), ("1", None), ("U", None)])
def test_sexes(cell, sex):
    assert read_patient("", cell).sex == sex
