"""The text of a TXT, RTF, DOCX, PDF or C-CDA file."""

import base64
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from engine.errors import InputError
from engine.notes.pdf import pdf_text
from engine.notes.text import decode

SUFFIXES = (".txt", ".text", ".md", ".rtf", ".doc", ".docx", ".pdf", ".xml", ".cda", ".ccd", ".ccda")
MAX_FILE_BYTES = 50_000_000
MAX_NOTE_CHARACTERS = 1_000_000
MAX_XML_TAGS = 2_000_000

_HOPI_LOINC = "10164-2"


def read_document(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path.name} cannot be opened: {error.strerror}.") from error
    return document_text(data, path.name)


def document_text(data: bytes, name: str) -> str:
    """The content decides the kind, since hospital systems often save RTF as `.doc` or `.txt`."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than {MAX_FILE_BYTES // 1_000_000} MB, the limit for a document.")
    kind, reader = _reader(data, name)
    try:
        text = reader(data, name)
    except InputError:
        raise
    except Exception as error:  # each parser fails in ways of its own, and their messages can quote the note
        raise InputError(f"{name} is damaged, protected by a password, or not a {kind} file.") from error
    check_length(text, name)
    if not text.strip():
        raise InputError(f"{name} holds no text." + (" A scan needs text recognition first." if kind == "PDF" else ""))
    text = unicodedata.normalize("NFC", text)
    return re.sub(r"\r\n?|[\v\f\u2028\u2029]", "\n", text).replace("\0", " ")


def check_length(text: str, name: str) -> None:
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"{name} is longer than {MAX_NOTE_CHARACTERS:,} characters, the limit for a note.")


def documents_in(folder: Path) -> list[Path]:
    """Sub-folders included; hidden files and Word's `~$` lock files left out."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$")) and path.is_file()
    )


def _reader(data: bytes, name: str) -> tuple[str, Callable[[bytes, str], str]]:
    suffix, start = Path(name).suffix.lower(), data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old or password-protected Office file. Save it as a plain DOCX first.")
    if start.startswith(b"{\\rtf"):
        return "RTF", _rtf
    if start.startswith(b"%PDF") or (suffix == ".pdf" and data):
        return "PDF", _pdf
    if start.startswith(b"PK\x03\x04") or (suffix == ".docx" and data):
        return "DOCX", _docx
    if (start.startswith(b"<") and b"ClinicalDocument" in start) or (
        suffix in (".xml", ".cda", ".ccd", ".ccda") and data
    ):
        return "C-CDA", _ccda
    return "text", decode


def _rtf(data: bytes, name: str) -> str:
    from striprtf.striprtf import rtf_to_text

    # Pictures are most of a large file, and the parser reads them one character at a time.
    data = re.sub(rb"(?:[0-9a-fA-F]{64,}\s*)+", b"", data)
    try:
        source = data.decode()  # RTF should escape all but ASCII; programs that fill in a template often do not
    except UnicodeError:
        source = data.decode("cp1252", "replace")
    if len(source) > 5 * MAX_NOTE_CHARACTERS:
        check_length(source, name)
    text = rtf_to_text(source, errors="replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF writes emoji as two halves


def _pdf(data: bytes, name: str) -> str:
    return pdf_text(data, name, MAX_FILE_BYTES, MAX_NOTE_CHARACTERS)


def _xml(data: bytes, name: str) -> Element:
    if data.count(b"<") > MAX_XML_TAGS:
        raise InputError(f"{name} has more than {MAX_XML_TAGS:,} XML tags, the limit for a document.")
    return ElementTree.fromstring(data)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _docx(data: bytes, name: str) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        body = next(entry for entry in archive.infolist() if re.fullmatch(r"word/document\d*\.xml", entry.filename))
        if body.file_size > MAX_FILE_BYTES:
            raise InputError(f"{name} unpacks to more than {MAX_FILE_BYTES // 1_000_000} MB, the limit for a document.")
        return "".join(_word_text(_xml(archive.read(body), name)))


def _word_text(element: Element) -> Iterator[str]:
    """As Word shows it with changes accepted: tables and insertions in, deletions out."""
    tag = _tag(element)
    if tag in ("del", "moveFrom", "Fallback", "pPr"):
        return
    if tag == "t":
        yield element.text or ""
    for child in element:
        yield from _word_text(child)
    yield {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}.get(tag, "")


def _ccda(data: bytes, name: str) -> str:
    root = _xml(data, name)
    if _tag(root) != "ClinicalDocument":
        raise InputError(f"{name} is XML, but not a C-CDA document.")
    sections = []
    for section in root.iterfind(".//{*}section"):
        is_hopi = section.find(f"{{*}}code[@code='{_HOPI_LOINC}']") is not None
        title = "History of present illness" if is_hopi else section.findtext("{*}title", "").strip(" \n:") or "Section"
        narrative = "".join(part for text in section.iterfind("{*}text") for part in _narrative(text))
        lines = filter(None, (" ".join(line.split()) for line in narrative.split("\n")))
        sections.append("\n".join([f"{title.upper()}:", *lines]))
    for body in root.iterfind(".//{*}nonXMLBody/{*}text"):
        text = "".join(body.itertext())
        is_packed = body.get("representation") == "B64"
        sections.append(document_text(base64.b64decode(text), f"What {name} holds") if is_packed else text)
    return "\n\n".join(sections)


def _narrative(element: Element) -> Iterator[str]:
    edge = {"paragraph": "\n", "br": "\n", "item": "\n", "tr": "\n", "td": " ", "th": " "}.get(_tag(element), "")
    if element.get("revised") != "delete":
        yield edge + (element.text or "").replace("\n", " ")
        for child in element:
            yield from _narrative(child)
            yield (child.tail or "").replace("\n", " ")
        yield edge
