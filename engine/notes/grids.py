"""The cells of a delimited or XLSX file, compressed or not, a row at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from engine.errors import InputError
from engine.notes.delimited import MAX_ROW_CHARACTERS, Cells, delimited_rows
from engine.notes.text import encoding_of
from engine.notes.workbooks import MAX_WORKBOOK_BYTES, sheets

PACKINGS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".zip", *PACKINGS)
MAX_TABLE_BYTES = 20_000_000_000  # unpacked

Grid = Callable[[], Iterator[Cells]]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{path.name} mixes text encodings. Save it again as UTF-8.") from error
    except (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut short or protected by a password"
        raise InputError(f"{path.name} cannot be read: {cause}.") from error


def grids(path: Path) -> Sequence[Grid]:
    """Each way in which the file might be a table: its sheets, or its text split by each delimiter."""
    with reading(path), _open(path) as file:
        start = file.read(4)
        if start == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{path.name} is an old or password-protected workbook. Save it as XLSX or CSV.")
        file.seek(0)
        if start == b"PK\x03\x04":
            if len(data := file.read(MAX_WORKBOOK_BYTES + 1)) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path.name} is larger than 1 GB, the limit for a workbook. Save it as CSV.")
            return sheets(data, path.name)
        encoding = encoding_of(_telling_bytes(file, path.name), path.name)
    return [partial(_delimited, path, encoding, delimiter) for delimiter in ",\t;|"]


def _open(path: Path) -> IO[bytes]:
    _check_size(path.stat().st_size, path.name)
    if path.suffix.lower() != ".zip":
        return PACKINGS.get(path.suffix.lower(), open)(path, "rb")
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not (entry.is_dir() or "__MACOSX" in entry.filename)]
        if len(entries) != 1:
            raise InputError(f"{path.name} holds {len(entries)} files. Unpack it, and choose the table.")
        _check_size(entries[0].file_size, path.name)
        return archive.open(entries[0])


def _check_size(size: int, name: str) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{name} is larger than {MAX_TABLE_BYTES // 10**9} GB, the limit for a table.")


def _check_line(line: str | bytes, name: str) -> None:
    if len(line) >= MAX_ROW_CHARACTERS:
        raise InputError(f"{name} has a line of more than {MAX_ROW_CHARACTERS:,} characters, the limit for a table.")


def _telling_bytes(file: IO[bytes], name: str) -> bytes:
    """The first stretch that is not plain ASCII, which alone can show the encoding. It ends between characters."""
    while block := file.read(1 << 20):
        if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return block[:4]
        rest = file.readline(MAX_ROW_CHARACTERS)  # many lines, where they end in a bare carriage return
        _check_line(rest.partition(b"\r")[0], name)
        block += rest.rpartition(b"\r")[0] if len(rest) == MAX_ROW_CHARACTERS else rest
        if not block.isascii() or b"\0" in block:
            return block
        _check_size(file.tell(), name)
    return b""


def _delimited(path: Path, encoding: str, delimiter: str) -> Iterator[Cells]:
    def lines() -> Iterator[str]:
        size = 0
        while line := file.readline(MAX_ROW_CHARACTERS):
            _check_line(line, path.name)
            _check_size(size := size + len(line), path.name)
            yield line

    with reading(path), io.TextIOWrapper(_open(path), encoding, newline="") as file:
        yield from delimited_rows(lines(), delimiter, path.name)
