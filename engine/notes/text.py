"""Bytes to text."""

from charset_normalizer import from_bytes

from engine.errors import InputError

# Unrestricted detection reads short clinical text such as "50 µg" as other scripts.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(data: bytes, name: str) -> str:
    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5, preemptive_behaviour=False).best()
    if best is None or 100 * str(best).count("\0") > len(str(best)):  # a database can leave a stray NUL in a note
        raise InputError(f"{name} is not a text file.")
    return best.encoding.replace("utf_8", "utf_8_sig")


def legible(text: str) -> str:
    """Without what cannot be stored: half an emoji, or a byte of a file's name that is in no encoding."""
    return text.encode("utf-8", "replace").decode()


def decode(data: bytes, name: str) -> str:
    return data.decode(encoding_of(data, name))
