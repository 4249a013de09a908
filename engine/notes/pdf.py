"""The text layer of a PDF."""

import re
import threading
import zlib
from collections.abc import Iterator

from engine.errors import InputError

MAX_PAGES = 500
MAX_PAGE_BYTES = 5_000_000  # of drawing instructions, each of which takes PDFium a hundred times its size

_STREAM = re.compile(rb">>\s*stream\r?\n")
_NOT_INSTRUCTIONS = re.compile(rb"/Subtype\s*/(?:Image|Type1C|CIDFontType0C|OpenType)|/Length1|/EmbeddedFile")
_PDFIUM = threading.Lock()  # PDFium is not thread-safe


def pdf_text(data: bytes, name: str, most_bytes: int, most_characters: int) -> str:
    """It stops after the page that passes `most_characters`."""
    import pypdfium2

    unpacked = 0
    for size in _unpacked_sizes(data):
        if size > MAX_PAGE_BYTES or (unpacked := unpacked + size) > most_bytes:
            raise InputError(
                f"{name} unpacks to more than {MAX_PAGE_BYTES // 1_000_000} MB on a page or "
                f"{most_bytes // 1_000_000} MB in all, the limit for a document."
            )
    pages, length = [], 0
    with _PDFIUM, pypdfium2.PdfDocument(data) as pdf:
        if len(pdf) > MAX_PAGES:
            raise InputError(f"{name} has more than {MAX_PAGES} pages, the limit for a document.")
        for page in pdf:
            text = page.get_textpage().get_text_bounded()
            page.close()
            pages.append(text.replace("\x02", "").replace("\ufffe", ""))  # PDFium's marks for a hyphen at a line's end
            if (length := length + len(pages[-1])) > most_characters:
                break
    return "\n".join(pages)


def _unpacked_sizes(data: bytes) -> Iterator[int]:
    """Of the deflated streams other than pictures and fonts. PDFium would unpack each whole, without any limit."""
    for found in _STREAM.finditer(data):
        dictionary = data[max(0, found.start() - 2000) : found.start()].rpartition(b" obj")[2]
        if _NOT_INSTRUCTIONS.search(dictionary):
            continue
        inflater, size = zlib.decompressobj(), 0
        try:
            for at in range(found.end(), len(data), 4096):
                size += len(inflater.decompress(data[at : at + 4096]))
                if inflater.eof or size > MAX_PAGE_BYTES:
                    break
        except zlib.error:
            pass  # packed some other way, encrypted, or damaged from here on
        yield size
