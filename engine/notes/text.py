"""Bytes to text."""

from charset_normalizer import from_bytes

from engine.errors import InputError

# Unrestricted detection reads short clinical text such as "50 µg" as other scripts.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(data: bytes, name: str) -> str:
    best = from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5, preemptive_behaviour=False).best()
    if best is None or "\0" in str(best):
        raise InputError(f"{name} is not a text file.")
    return best.encoding.replace("utf_8", "utf_8_sig")


def decode(data: bytes, name: str) -> str:
    return data.decode(encoding_of(data, name))
