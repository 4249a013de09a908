"""Bytes to text."""

from charset_normalizer import from_bytes

from engine.errors import InputError

# Unrestricted detection reads short clinical text such as "50 µg" as other scripts.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes, name: str) -> str:
    best = from_bytes(data, cp_isolation=ENCODINGS, threshold=0.5).best()
    if best is None or "\0" in str(best):
        raise InputError(f"{name} is not a text file.")
    return str(best).removeprefix("\ufeff")
