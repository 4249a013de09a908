import bz2
import csv
import datetime
import gzip
import io
import lzma
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.notes import grids, workbooks
from engine.notes.delimited import delimited_rows
from engine.notes.tables import Table, read_table

HEADER = ["id", "code", "text"]
ROWS = [["A1", "038.9", 'Fever; "awful", 50 µg\nand rigors'], ["A2", "428.0", "Café, then dyspnea"]]


def delimited(rows=(HEADER, *ROWS), **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(data := io.BytesIO())
    return data.getvalue()


def zipped(**files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def rows(data, name="table.csv", **chosen):
        (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return list(read_table(path, HEADER, chosen))

    return rows


def ids(rows):
    """A broken row shows as its number."""
    return [row.number if row.problem else row.fields["id"] for row in rows]


CLEAN = delimited()
SAME = {
    "clean.csv": CLEAN,
    "semicolons.csv": delimited(delimiter=";"),
    "excel hint.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "tabs.txt": delimited(delimiter="\t"),
    "pipes.psv": delimited(delimiter="|", quoting=csv.QUOTE_ALL),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16 big-endian.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows.csv": CLEAN.encode("cp1252"),
    "late accent.csv": (",,\n".join([delimited([HEADER]), *[" " * 9999] * 110]) + "\n" + delimited(ROWS)).encode(
        "cp1252"
    ),
    "title.csv": "Ward 4, March\nDate:,2014-03-01,Coder:,Ann,Specialty:,All,Patient:,All\n\n" + CLEAN,
    "empty rows.csv": delimited([[], HEADER, ["", "", ""], ROWS[0], [], ROWS[1], [" "]]),
    "synonyms.csv": delimited([["Episode ID", "PRINCIPAL_DX", " HoPI "], *ROWS]),
    "trailing delimiters.csv": delimited([HEADER, *([*row, "", ""] for row in ROWS)]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.csv.xz": lzma.compress(CLEAN.encode()),
    "packed.zip": zipped(table=CLEAN),
    "book.xlsx": workbook([["Read me"]], [[], [None, "Title"], *([None, *row] for row in (HEADER, *ROWS))]),
    "formatted.xlsx": workbook([HEADER, *ROWS], change=lambda sheet: setattr(sheet["XFD99999"], "number_format", "@")),
    "book.xlsx.gz": gzip.compress(workbook([HEADER, *ROWS])),
    "book.zip": zipped(book=workbook([HEADER, *ROWS])),
}
REFUSED = {
    "empty.csv": (b"", "empty"),
    "binary.csv": (bytes(range(256)), "not a text file"),
    "no header.csv": (delimited(ROWS), "--column id=HEADER"),
    "twice.csv": ("id,code,Code,text\n", "two columns"),
    "mixed.csv": (CLEAN.encode() + (b"A3,486," + b"a" * 9999 + b"\n") * 110 + b"A4,486,caf\xe9\n", "mixes"),
    "one line.csv": (b"a" * 5_100_000, "a line of more than"),
    "long line.csv": (CLEAN + "a," * 2_100_000, "a line of more than"),
    "quotes.csv": (CLEAN + 'a","b\n' * 3000, "too many unclosed"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    "two.zip": (zipped(a=CLEAN, b=CLEAN), "2 files"),
    "old.xlsx": (b"\xd0\xcf\x11\xe0" + bytes(100), "old or password-protected"),
    "cut.xlsx": (workbook([HEADER, *ROWS])[:2000], "damaged"),
    "other.xlsx": (zipped(a="b"), "not an XLSX"),
    "two sheets.xlsx": (workbook([HEADER, ROWS[0]], [HEADER, ROWS[1]]), "2 sheets"),
    "far cell.xlsx": (workbook([HEADER], change=lambda sheet: sheet.cell(99999, 9999, "x")), "30,000,000 cells"),
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_result_as_a_clean_file(read, name):
    assert [[row.fields[field] for field in HEADER] for row in read(SAME[name], name)] == ROWS


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_table_is_refused_without_quoting_it(read, name):
    with pytest.raises(InputError, match=REFUSED[name][1]) as refusal:
        read(REFUSED[name][0], name)
    assert name in str(refusal.value) and "Fever" not in str(refusal.value)


def test_size_limits_hold_for_what_an_archive_unpacks_to(read, monkeypatch):
    monkeypatch.setattr(grids, "MAX_TABLE_BYTES", 10_000)
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10_000)
    with pytest.raises(InputError, match="the limit for a table"):
        read(gzip.compress((CLEAN + "\n" * 10_000).encode()), "table.gz")
    with pytest.raises(InputError, match="the limit for a workbook"):
        read(workbook([HEADER, *ROWS]), "table.xlsx")


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ('A1,486,"open\nA2,486,b\nA3,486,c\n', [2, "A2", "A3"]),
        ('A1,486,"open\nA2,486,"b"\nA3,486,"c\nd"\n', [2, "A2", "A3"]),
        ('A1,486,"open\nA2,486,b\nA3,486,he is 70"\n', [2, "A2", "A3"]),
        ('A1,"486,open\nA2,486,b"\n', [2, "A2"]),
        ('A1,486,"open\nfever, cough, chills\nA2,486,"b"\n', [2, 3, "A2"]),
        ('A1,486,"closed\nfever, cough, chills"\nA2,486,b\n', ["A1", "A2"]),
        ('A1,486,"It hurts" he said\nA2,486,"b" \n', ["A1", "A2"]),
        ("A1,486\nA2,486,b,c\nid,code,text\nA3,486,d", [2, 3, 4, "A3"]),
    ],
)
def test_a_broken_row_is_named_and_swallows_no_other(read, body, found):
    assert ids(read("id,code,text\n" + body)) == found


def test_a_long_note_is_read_whole_up_to_the_limit(read):
    long, too_long = "pain " * 40_000, "fever, 101, chills\n" * 60_000
    rows = read(delimited([HEADER, ["A1", "486", long], ["A2", "486", too_long], ROWS[1]]))
    assert ids(rows) == ["A1", 3, "A2"]
    assert rows[0].fields["text"] == long and "1,000,000" in rows[1].problem


def test_a_row_wider_than_any_table_is_named(read):
    assert "20,000 cells" in read(CLEAN + "," * 20_000)[-1].problem


def test_a_stray_nul_does_not_make_a_table_binary(read):
    assert ids(read(CLEAN + "A3,486,pain\0 in the chest since yesterday\n")) == ["A1", "A2", "A3"]


def test_a_database_null_is_an_empty_cell(read):
    assert read("id,code,text\nNULL,\\N,#N/A\n")[0].fields == dict.fromkeys(HEADER, "")


def test_workbook_numbers_dates_and_row_numbers(read):
    sheet = [[], [], [*HEADER, "date"], [1234567890123456, 38.9, "a", datetime.date(2014, 3, 21)]]
    (row,) = read(workbook(sheet), "table.xlsx")
    assert (row.number, row.fields) == (
        4,
        {"id": "1234567890123456", "code": "38.9", "text": "a", "date": "2014-03-21"},
    )


def test_the_user_settles_the_columns(read, tmp_path):
    (row,) = read("id,code,Final,text,rank\nA1,x,486,a,3\n", code="final", sequence="")
    assert row.fields == {"id": "A1", "code": "486", "text": "a"}
    with pytest.raises(InputError, match="no column named DX9"):
        read(CLEAN, code="DX9")
    (path := tmp_path / "unknown.csv").write_text("Title\nFoo;Bar\n1;2\n")
    assert Table(path).columns.header == ("Foo", "Bar")


@given(st.lists(st.lists(st.text('ab",;\n\r'), min_size=3, max_size=3)), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_comes_back(rows, delimiter):
    text = io.StringIO(delimited(rows, delimiter=delimiter), newline="")
    assert list(delimited_rows(text, delimiter, "table")) == rows


def test_a_header_past_the_limit_of_columns_is_named_as_the_cause(tmp_path):
    (path := tmp_path / "wide.csv").write_text("id,text,code" + ",more" * 20_000 + "\n1,cough,486\n")
    with pytest.raises(InputError, match="20,000 columns"):
        Table(path)
