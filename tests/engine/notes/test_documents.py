import base64
import io
import random
import zipfile
import zlib

import docx
import pytest
from docx.oxml import parse_xml
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from engine.errors import InputError
from engine.notes import documents
from engine.notes.documents import document_text, documents_in, read_document
from engine.notes.section import find_hopi

HISTORY = "Chest pain in the café; took 50 µg of nitrate."
LINES = [f"HPI: {HISTORY}", "Allergies: none"]
TEXT = "\n".join(LINES)
RTF = rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\b HPI:\b0  Chest pain in the caf\'e9; took 50 \u181?g of nitrate.\par "
RTF += rb"{\pict " + b"0a" * 5000 + rb"}Allergies: none}"


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def word(lines=LINES):
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    return saved(document)


def pdf(lines=LINES, pages=1, **options):
    canvas = Canvas(data := io.BytesIO(), **options)
    for _ in range(pages):
        canvas.rect(10, 10, 100, 100, fill=1)
        for at, line in enumerate(lines):
            canvas.drawString(50, 700 - 20 * at, line)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def packed_pdf(instructions, streams=1):
    stream = b"<</Filter/FlateDecode>>stream\n%s\nendstream" % zlib.compress(instructions)
    return pdf() + b"".join(b"%d 0 obj\n%s\nendobj\n" % (900 + at, stream) for at in range(streams))


def ccda(body):
    return f'<ClinicalDocument xmlns="urn:hl7-org:v3"><component>{body}</component></ClinicalDocument>'.encode()


def zipped(name, content):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


GOOD = {
    "utf8.txt": TEXT.encode(),
    "bom.txt": TEXT.encode("utf-8-sig"),
    "utf16.txt": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "windows.txt": TEXT.encode("cp1252"),
    "mentions.txt": f"Exported from a ClinicalDocument\n{TEXT}".encode(),
    "note.rtf": RTF,
    "rtf.doc": RTF,
    "unescaped.rtf": RTF.replace(rb"\'e9", "é".encode()),
    "decomposed.txt": TEXT.replace("é", "e\u0301").encode(),
    "note.docx": word(),
    "note.pdf": pdf(),
    "structured.xml": ccda(
        f'<section><code code="10164-2"/><title>Story</title><text><paragraph>{HISTORY}'
        '<content revised="delete">Not this.</content></paragraph></text></section>'
        "<section><title>Problems</title><text>Gout</text></section>"
    ),
    "plain.xml": ccda(f"<nonXMLBody><text>{TEXT}</text></nonXMLBody>"),
    "packed.xml": ccda(f'<nonXMLBody><text representation="B64">{base64.b64encode(RTF).decode()}</text></nonXMLBody>'),
}
BAD = {
    "empty.txt": (b"", "no text"),
    "blank.txt": (b" \r\n", "no text"),
    "empty.pdf": (b"", "no text"),
    "blank.docx": (word([]), "no text"),
    "scan.pdf": (pdf([]), "A scan"),
    "binary.txt": (random.Random(0).randbytes(3000), "not a text file"),
    "picture.txt": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(100), "not a text file"),
    "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(100), "old or password-protected"),
    "cut.docx": (word()[:2000], "damaged"),
    "other.docx": (zipped("other.txt", TEXT), "damaged"),
    "cut.pdf": (pdf()[:300], "damaged"),
    "locked.pdf": (pdf(encrypt="secret"), "password"),
    "other.xml": (b"<html/>", "not a C-CDA"),
    "cut.xml": (GOOD["plain.xml"][:-20], "damaged"),
    "entities.xml": (b'<!DOCTYPE a [<!ENTITY a "Chest">]>' + ccda("<section><text>&a;</text></section>"), "damaged"),
    "deep.xml": (ccda(f"<section><text>{'<a>' * 5000}{'</a>' * 5000}</text></section>"), "damaged"),
    "long.txt": (b"pain " * 200_001, "1,000,000 characters"),
    "long.pdf": (pdf([], pages=501), "500 pages"),
    "crowded.pdf": (packed_pdf(b"(a) Tj " * 1_000_000), "5 MB on a page"),
    "swollen.pdf": (packed_pdf(b"(a) Tj " * 700_000, streams=11), "50 MB in all"),
    "tags.docx": (zipped("word/document.xml", "<a/>" * 2_000_001), "XML tags"),
}


@pytest.mark.parametrize("name", GOOD)
def test_every_kind_gives_the_same_history(name):
    text = document_text(GOOD[name], name)
    assert text[slice(*find_hopi(text).span)] == HISTORY
    assert "\r" not in text


@pytest.mark.parametrize("name", BAD)
def test_a_bad_document_gets_one_line_that_names_it_and_does_not_quote_it(name):
    with pytest.raises(InputError, match=BAD[name][1]) as refusal:
        document_text(BAD[name][0], name)
    message = str(refusal.value)
    assert name in message and "\n" not in message and "Chest" not in message


@pytest.mark.parametrize(
    "text", ["50 µg", "°", "T 38°C → 37°C, K⁺ ≤ 3 😷", "=" * 80 + "\n***\n±", "Пациент: кашель", "é"]
)
def test_short_or_odd_utf8_is_read_as_it_is(text):
    assert document_text(text.encode(), "note.txt") == text


def test_word_tables_and_insertions_are_read_and_deletions_are_not():
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "In a table."
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph = document.add_paragraph()._p
    paragraph.append(parse_xml(f"<w:ins {space}><w:r><w:t>Inserted.</w:t></w:r></w:ins>"))
    paragraph.append(parse_xml(f"<w:del {space}><w:r><w:delText>Deleted.</w:delText></w:r></w:del>"))
    assert document_text(saved(document), "note.docx") == "In a table.\nInserted.\n"


@pytest.mark.parametrize("data", [b"a" * 5001, zipped("word/document.xml", " " * 5001)], ids=["plain", "packed"])
def test_an_oversized_file(monkeypatch, data):
    monkeypatch.setattr(documents, "MAX_FILE_BYTES", 5000)
    with pytest.raises(InputError, match="the limit for a document"):
        document_text(data, "note")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        read_document(tmp_path / "none.txt")


def test_a_folder_leaves_out_hidden_and_lock_files(tmp_path):
    (tmp_path / "ward").mkdir()
    for name in ("a.TXT", "ward/b.pdf", ".c.txt", "~$d.docx", "Thumbs.db"):
        (tmp_path / name).touch()
    assert [path.name for path in documents_in(tmp_path)] == ["a.TXT", "b.pdf"]


def test_a_large_picture_does_not_count_against_a_pdf(monkeypatch):
    monkeypatch.setattr("reportlab.rl_config.useA85", 0)
    canvas = Canvas(data := io.BytesIO())
    canvas.drawString(50, 700, LINES[0])
    canvas.drawImage(ImageReader(Image.new("RGB", (2000, 2000), "grey")), 0, 0, 100, 100)
    canvas.save()
    assert document_text(data.getvalue(), "scan.pdf") == LINES[0]
